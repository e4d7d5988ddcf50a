"""What there is to do for the people who work from the handheld page."""

from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from dispatch.models import STATION_WORK, Command, Device, DeviceHold, DeviceType, Report, ReportType
from warehouse.models import Container, Kind, Location
from warehouse.site import current_site
from wes_core.db.prepared import prepared

SHOWN_AT_EXITS = 100
JOB_FIELDS = ("msg_id", "action", "container_code", "start_point", "sku", "batch", "qty", "order_id")


def handhelds() -> QuerySet[Device]:
    """One that has a controller is worked from there."""
    return Device.objects.filter(type=DeviceType.HANDHELD, controller=None).order_by("code")


@prepared
def _unanswered() -> QuerySet[Command, Any]:
    answers = Report.objects.filter(msg_id=OuterRef("id"), type__in=[ReportType.FINISHED, ReportType.FAILED])
    asked = Command.objects.open().filter(action__in=STATION_WORK, device__in=handhelds(), withdrawal="")
    return asked.filter(~Exists(answers)).values_list("device", "message")


@prepared
def _paused() -> QuerySet[DeviceHold, Any]:
    return DeviceHold.objects.values_list("device", flat=True)


@prepared
def _at_exits() -> QuerySet[Container, Any]:
    standing = Container.objects.filter(location__in=Location.objects.filter(kind=Kind.EXIT))
    return standing.order_by("location", "code").values_list("code", "location", "held")[:SHOWN_AT_EXITS]


def at_stations() -> dict[str, dict[str, Any]]:
    """By handheld, its pick or count and whether it is paused. The key "" stands for any other handheld."""
    usual = {"job": None, "sitePaused": current_site().paused, "paused": False}
    screens: dict[str, dict[str, Any]] = {"": usual} | {code: usual | {"paused": True} for code in _paused()}
    for code, message in _unanswered():
        screens[code] = screens.get(code, usual) | {"job": {name: message.get(name) for name in JOB_FIELDS}}
    return screens


def at_exits() -> dict[str, Any]:
    return {"containers": [list(row) for row in _at_exits()]}
