"""The figures of a span: in all, for each period and station, and the alarms by kind."""

from datetime import UTC, datetime, tzinfo
from functools import cached_property

from wes_core import clock
from wes_site.reports import rules
from wes_site.reports.rules import QUARTER, StationFigures, Sums, quarter_of
from wes_site.reports.services import quarters_between


class Report:
    def __init__(self, start: datetime, end: datetime, zone: tzinfo) -> None:
        """The span is widened to whole quarters of an hour."""
        self.start, self.end = quarter_of(start), quarter_of(end.astimezone(UTC) + QUARTER - datetime.resolution)
        span, self._total = self.end - self.start, Sums()
        shown = rules.shares(self.start, min(self.end, quarter_of(clock.now()) + QUARTER))
        self._periods = {rules.period_label(quarter, span, zone): Sums() for quarter, _seconds in shown}
        for quarter, sums in quarters_between(self.start, self.end):
            self._periods.setdefault(rules.period_label(quarter, span, zone), Sums()).add(sums)
        for period in self._periods.values():
            self._total.add(period)

    @cached_property
    def total(self) -> dict[str, float | None]:
        return rules.figures(self._total)

    @cached_property
    def periods(self) -> dict[str, dict[str, float | None]]:
        return {label: rules.figures(sums) for label, sums in self._periods.items()}

    @cached_property
    def stations(self) -> dict[str, StationFigures]:
        return {code: rules.station_figures(self._total, code) for code in rules.stations_in(self._total)}

    @cached_property
    def alarms(self) -> dict[str, int]:
        counts = rules.by_subject(self._total, "alarms")
        return {kind: int(counts[kind]) for kind in sorted(counts, key=lambda kind: (-counts[kind], kind))}
