"""What the live page shows."""

from datetime import datetime, timedelta
from typing import Any

from django.contrib.admin.utils import quote
from django.db.models import Count
from django.urls import reverse

from dispatch.models import Step, Task
from dispatch.rules.fleet import why_unfit
from dispatch.services.fleet import device_states
from dispatch.states import UNFINISHED, Status, StepStatus
from dispatch.waiting import device_condition, tell
from outbound.orders.models import Order, OrderStatus
from wes_site.core import clock, ids
from wes_site.core.models import Site
from wes_site.core.services import current_site
from wes_site.events.models import Alarm
from wes_site.warehouse.models import Container
from wes_site.warehouse.services.floor import layout

SHOWN_ALARMS = 20
SHOWN_WAITS = 5


def floor_plan() -> dict[str, Any]:
    floor = layout()
    places = [
        [place.code, place.kind, place.x, place.y, place.level, place.capacity, place.blocked]
        for place in floor.places.values()
    ]
    return {"places": places, "paths": [[link.start, link.end] for link in floor.links]}


def snapshot() -> dict[str, Any]:
    site, now = current_site(), clock.now()
    alarms = Alarm.objects.open().order_by("-id")
    standing = Container.objects.filter(location__isnull=False).values_list("location").annotate(Count("code"))
    return {
        "paused": site.paused,
        "layout": site.layout_stamp,
        "standing": dict(standing),
        "devices": _devices(site, now),
        "counts": _counts(now) | {"alarms": alarms.count()},
        "alarms": [_alarm(alarm) for alarm in alarms[:SHOWN_ALARMS]],
        "waits": _waits(site),
    }


def _devices(site: Site, now: datetime) -> list[dict[str, Any]]:
    floor, devices = layout(site), []
    for one in device_states(site, now):
        unfit = why_unfit(one, site.min_battery)
        devices.append(
            {
                "code": one.code,
                "drives": one.type == "agv",
                "x": round(one.x, 2),
                "y": round(one.y, 2),
                "level": floor[one.location].level if one.location else 0,
                "holding": one.holding,
                "unfit": bool(unfit),
                "condition": device_condition(one, unfit),
                "link": reverse("admin:dispatch_device_change", args=[quote(one.code)]),
            }
        )
    return devices


def _counts(now: datetime) -> dict[str, int]:
    tasks = Task.objects.filter(status__in=UNFINISHED).values_list("status").annotate(Count("id"))
    orders = (
        Order.objects.filter(status__in=[OrderStatus.OPEN, OrderStatus.SHORT])
        .values_list("status")
        .annotate(Count("id"))
    )
    recent = Task.objects.filter(status=Status.COMPLETED, id__gte=ids.first_at(now - timedelta(days=1)))
    return dict(tasks) | dict(orders) | {Status.COMPLETED: recent.count()}


def _alarm(alarm: Alarm) -> dict[str, Any]:
    about_task = alarm.task_id and not alarm.is_notice
    page = ("admin:dispatch_task_change", alarm.task_id) if about_task else ("admin:events_alarm_change", alarm.id)
    return {"message": alarm.message, "at": alarm.raised_at.isoformat(), "link": reverse(page[0], args=[page[1]])}


def _waits(site: Site) -> list[dict[str, Any]]:
    if site.paused:
        return []
    due = Step.objects.filter(status=StepStatus.DUE).exclude(waiting_cause="")
    groups = (
        due.values_list("waiting_cause", "waiting_for").annotate(count=Count("id")).order_by("-count", "waiting_for")
    )
    return [
        {"count": count, "detail": tell(cause, subject)["detail"]} for cause, subject, count in groups[:SHOWN_WAITS]
    ]
