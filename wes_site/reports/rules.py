"""A shift's figures, from sums that can be added up over any span."""

import math
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, timedelta, tzinfo
from itertools import accumulate
from typing import NamedTuple

QUARTER = timedelta(minutes=15)
# Lead times are counted in bins that are each this much wider than the last.
BIN_RATIO = 1.02
HOURS_UP_TO, DAYS_UP_TO = timedelta(hours=50), timedelta(days=93)


class Sums(dict[str, float]):
    """A key is a name, or a name and a subject: "picks ST1"."""

    def __missing__(self, key: str) -> float:
        return 0

    def add(self, other: Mapping[str, float]) -> None:
        for key, amount in other.items():
            self[key] += amount


def quarter_of(moment: datetime) -> datetime:
    moment = moment.astimezone(UTC)
    return moment.replace(minute=moment.minute // 15 * 15, second=0, microsecond=0)


def shares(start: datetime, end: datetime) -> Iterator[tuple[datetime, float]]:
    """The seconds of this span in each quarter."""
    while start < end:
        quarter = quarter_of(start)
        yield quarter, (min(end, quarter + QUARTER) - start).total_seconds()
        start = quarter + QUARTER


def lead_time_bin(seconds: float) -> str:
    return f"lead {round(math.log(max(1, seconds), BIN_RATIO))}"


def by_subject(sums: Sums, name: str) -> dict[str, float]:
    prefix = f"{name} "
    return {key.removeprefix(prefix): value for key, value in sums.items() if key.startswith(prefix)}


def _ratio(part: float, whole: float, digits: int = 2) -> float | None:
    return round(part / whole, digits) if whole else None


class StationFigures(NamedTuple):
    picks: int
    visits: int
    station_hours: float
    lines_per_station_hour: float | None
    picker_wait_s: float
    picker_wait_share: float | None
    lines_per_visit: float | None


def station_figures(sums: Sums, station: str | None = None) -> StationFigures:
    """Of one station, or of all together."""
    picks, visits, work_s, wait_s = (
        sums[f"{name} {station}"] if station else sum(by_subject(sums, name).values())
        for name in ("picks", "visits", "work_s", "wait_s")
    )
    return StationFigures(
        picks=int(picks),
        visits=int(visits),
        station_hours=round((work_s + wait_s) / 3600, 2),
        lines_per_station_hour=_ratio(3600 * picks, work_s + wait_s, 1),
        picker_wait_s=round(wait_s, 1),
        picker_wait_share=_ratio(wait_s, work_s + wait_s, 3),
        lines_per_visit=_ratio(picks, visits),
    )


def stations_in(sums: Sums) -> list[str]:
    return sorted({station for name in ("picks", "visits", "work_s") for station in by_subject(sums, name)})


def _lead_time_s(sums: Sums, share: float) -> float | None:
    bins = sorted((int(number), count) for number, count in by_subject(sums, "lead").items())
    reached = zip(bins, accumulate(count for _number, count in bins), strict=True)
    return next(
        (round(BIN_RATIO**number) for (number, _count), done in reached if done >= share * sums["orders"]), None
    )


def figures(sums: Sums) -> dict[str, float | None]:
    """None where there is nothing to divide by."""
    return {
        "orders_shipped": sums["orders"],
        "lines_shipped": sums["lines"],
        "orders_late": sums["late"],
        "on_time_share": _ratio(sums["with_due"] - sums["late"], sums["with_due"], 4),
        "order_time_mean_s": _ratio(sums["lead_s"], sums["orders"], 1),
        "order_time_p50_s": _lead_time_s(sums, 0.5),
        "order_time_p99_s": _lead_time_s(sums, 0.99),
        **station_figures(sums)._asdict(),
        "fleet_use": _ratio(min(sums["driving_s"], sums["fleet_s"]), sums["fleet_s"], 3),
        "alarms": sum(by_subject(sums, "alarms").values()),
    }


def period_label(quarter: datetime, span: timedelta, zone: tzinfo) -> str:
    """An hour has its offset, so that the one which comes twice in autumn is two periods."""
    local = quarter.astimezone(zone)
    if span <= HOURS_UP_TO:
        return local.replace(minute=0).isoformat(" ", "minutes")
    return f"{local:%Y-%m-%d}" if span <= DAYS_UP_TO else f"{local:%Y-%m}"
