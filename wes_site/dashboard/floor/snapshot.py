"""What the live page shows. One reading serves every socket, whatever its language."""

from collections import Counter
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from django.conf import settings
from django.db.models import Count, QuerySet
from django.utils import translation

from dispatch.assignment.rules.waits import Cause
from dispatch.fleet import steering
from dispatch.fleet.rules.devices import DeviceState, why_unfit
from dispatch.fleet.services import device_states
from dispatch.models import DeviceType, Step, Task, UnknownVehicle
from dispatch.states import UNFINISHED, StepStatus
from dispatch.tasks.waiting import explain
from outbound.orders.models import UNFINISHED_ORDER, Order
from warehouse.models import Container
from warehouse.services.floor import layout
from warehouse.site import Site, current_site
from wes_core import clock, limits
from wes_core.db.prepared import prepared
from wes_core.events.models import Alarm
from wes_site.dashboard.floor import history
from wes_site.dashboard.floor.floor_map import floor_map
from wes_site.dashboard.floor.routes import Routes, plan_of
from wes_site.dashboard.floor.rules import State

SHOWN_ALARMS = 20
SHOWN_WAITS = 5
LISTS_EVERY = timedelta(seconds=2)
CHARTS_EVERY = timedelta(seconds=5)


@prepared
def _occupied() -> QuerySet[Container, Any]:
    return Container.objects.filter(location__gt="").values_list("location", flat=True)


class SnapshotReader:
    def __init__(self) -> None:
        self.routes = Routes()
        self.history: history.ChartSeries | None = None
        self.lists: State = {}
        self.charts: State = {}
        self.listed_at: datetime | None = None
        self.charted_at: datetime | None = None

    def snapshot(self) -> State:
        site, now = current_site(), clock.now()
        if _is_due(self.listed_at, LISTS_EVERY, now):
            self.lists, self.listed_at = _lists(site), now
        if _is_due(self.charted_at, CHARTS_EVERY, now):
            self._read_history(now)
        return self._map(site, now) | self.lists | self.charts

    def _map(self, site: Site, now: datetime) -> State:
        floor, fixed, devices = layout(site), floor_map(site), device_states(site, now)
        vehicles = [one for one in devices if one.type == DeviceType.AGV]
        views = (
            {code: view for code, view in steering.views().items() if code in fixed.steered} if fixed.steered else {}
        )
        places = {one.code: one.location for one in vehicles}
        places |= {code: view.route[0] for code, view in views.items() if view.route and view.route[0] in floor}
        return {
            "paused": site.paused,
            "stopped": site.stopped,
            "steers": bool(fixed.steered),
            "layout": fixed.digest,
            "closed": fixed.closed,
            "cut": fixed.cut,
            "standing": dict(Counter(_occupied())),
            "devices": {one.code: (_condition(one, site), one.holding) for one in devices},
            "positions": {
                one.code: (round(one.x, 2), round(one.y, 2), floor[at].level if (at := places[one.code]) else 0)
                for one in vehicles
            },
            "routes": self.routes.of((one for one in vehicles if one.code not in fixed.steered), floor),
            "plans": {code: plan_of(view, floor) for code, view in views.items()},
        }

    def _read_history(self, now: datetime) -> None:
        if not self.history or _is_due(self.history.read_at, history.SHOWN, now):
            self.history = history.ChartSeries(now)
        if (buckets := self.history.read(now)) is not None:
            self.charts, self.charted_at = {"history": buckets}, now


def _is_due(last: datetime | None, every: timedelta, now: datetime) -> bool:
    return last is None or abs(now - last) >= every


def _condition(device: DeviceState, site: Site) -> str:
    return why_unfit(device, site.min_battery) or ("working" if device.commands else "idle")


def _in_each_language(say: Callable[[], str]) -> dict[str, str]:
    return {language: translation.override(language)(say)() for language, _name in settings.LANGUAGES}


def _lists(site: Site) -> State:
    alarms = Alarm.objects.open().order_by("-id")
    tasks = Task.objects.filter(status__in=UNFINISHED).values_list("status").annotate(Count("id"))
    orders = Order.objects.filter(status__in=UNFINISHED_ORDER).values_list("status")
    return {
        "counts": dict(tasks) | dict(orders.annotate(Count("id"))) | {"alarms": alarms.count()},
        "alarms": [
            {"at": alarm.raised_at.isoformat(), "message": _in_each_language(partial(str, alarm))}
            for alarm in alarms[:SHOWN_ALARMS]
        ],
        "waits": [] if site.paused else _waits(),
        "unknown": _unknown_vehicles(site),
    }


def _unknown_vehicles(site: Site) -> dict[str, tuple[str, float, float, int]]:
    """Those that are on one of the layout's maps: each one's name, x, y and level."""
    if not (heard := list(UnknownVehicle.objects.all())):
        return {}
    floor, shown = layout(site), {}
    levels = {place.map_id: place.level for place in floor.places.values()}
    for vehicle in heard:
        nodes = ((floor[code].x, floor[code].y, floor[code].map_id) for code in vehicle.nodes if code in floor)
        if (at := vehicle.position or next(nodes, None)) and at[2] in levels:
            shown[str(vehicle.pk)] = str(vehicle), round(at[0], 2), round(at[1], 2), levels[at[2]]
    return shown


def _waits() -> list[dict[str, Any]]:
    def detail(cause: str, subject: str) -> str:
        return explain(cause, subject)["detail"]

    due = Step.objects.filter(status=StepStatus.DUE).exclude(waiting_cause="")
    groups = due.values_list("waiting_cause", "waiting_for").annotate(count=Count("id"))
    counts: Counter[tuple[str, str]] = Counter()
    for cause, subject, count in groups.order_by("-count", "waiting_for")[: limits.BATCH]:
        counts[cause, "" if cause == Cause.ALL_BUSY else subject] += count  # Its text names no device.
    return [
        {"count": count, "detail": _in_each_language(partial(detail, *reason))}
        for reason, count in counts.most_common(SHOWN_WAITS)
    ]
