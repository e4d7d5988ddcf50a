"""The report's figures as people read them."""

from collections.abc import Callable
from typing import Any, NamedTuple

from django.utils.translation import gettext_lazy as _


def _count(value: float) -> str:
    return f"{value:,.0f}"


def _decimal(value: float) -> str:
    return f"{value:,.1f}"


def _percent(value: float) -> str:
    """Only all of them are 100%."""
    return f"{min(100 * value, 100 if value == 1 else 99.9):.1f}%"


def duration(seconds: float) -> str:
    minutes, second = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}"


class Measure(NamedTuple):
    label: Any
    format: Callable[[float], str]
    has_chart: bool = False

    def shown(self, value: float | None) -> str:
        return "–" if value is None else self.format(value)


MEASURES = {
    "orders_shipped": Measure(_("Orders shipped"), _count, True),
    "lines_shipped": Measure(_("Lines shipped"), _count),
    "orders_late": Measure(_("Shipped late"), _count),
    "on_time_share": Measure(_("On time"), _percent, True),
    "order_time_mean_s": Measure(_("Lead time, mean"), duration, True),
    "order_time_p50_s": Measure(_("Lead time, median"), duration),
    "order_time_p99_s": Measure(_("Lead time, p99"), duration),
    "picks": Measure(_("Lines picked"), _count, True),
    "visits": Measure(_("Visits"), _count),
    "station_hours": Measure(_("Station-hours"), _decimal),
    "lines_per_station_hour": Measure(_("Lines per station-hour"), _decimal, True),
    "picker_wait_s": Measure(_("Pickers waited"), duration, True),
    "picker_wait_share": Measure(_("Share of time waited"), _percent),
    "lines_per_visit": Measure(_("Lines per visit"), _decimal, True),
    "fleet_use": Measure(_("Fleet use"), _percent, True),
    "alarms": Measure(_("Alarms"), _count, True),
}
