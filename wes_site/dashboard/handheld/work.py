"""What there is to do for the people who work from the handheld page."""

from collections.abc import Hashable
from datetime import datetime
from itertools import groupby
from operator import attrgetter
from typing import Any
from zoneinfo import ZoneInfo

from django.db.models import Exists, OuterRef, QuerySet

from dispatch.models import (
    STATION_WORK,
    Action,
    Command,
    Device,
    DeviceHold,
    DeviceType,
    Report,
    ReportType,
    SignOn,
    Step,
)
from outbound.receipts.models import ReceiptLine
from outbound.stations.models import PutBack, Tote
from warehouse.models import Container, Kind, Location, Stock
from warehouse.products import services as products
from warehouse.site import current_site
from wes_core.accounts.actors import name_of
from wes_core.db.prepared import prepared
from wes_site.dashboard.handheld.walls import walls

SHOWN_AT_EXITS = 100
SHOWN_RECEIPT_LINES = 200
JOB_FIELDS = (
    *("msg_id", "task_id", "action", "device_code", "container_code", "start_point"),
    *("sku", "batch", "qty", "order_id", "slot", "receipt_ref", "expires_at"),
)
Screen = dict[str, Any]


def handhelds() -> QuerySet[Device]:
    """One that has a controller is worked from there."""
    return Device.objects.filter(type=DeviceType.HANDHELD, controller=None).order_by("code")


@prepared
def _unanswered() -> QuerySet[Command, Any]:
    answers = Report.objects.filter(msg_id=OuterRef("id"), type__in=[ReportType.FINISHED, ReportType.FAILED])
    asked = Command.objects.open().filter(action__in=STATION_WORK, withdrawal="")
    return asked.filter(~Exists(answers)).values_list("id", "step", "message")


@prepared
def _paused() -> QuerySet[DeviceHold, Any]:
    return DeviceHold.objects.values_list("device", flat=True)


@prepared
def _signed_on() -> QuerySet[SignOn, Any]:
    return SignOn.objects.values_list("device", "picker", "on_break")


@prepared
def _totes_in_slots() -> QuerySet[Tote, int]:
    return Tote.objects.filter(in_slot=True).values_list("order", flat=True)


@prepared
def _at_exits() -> QuerySet[Container, Any]:
    standing = Container.objects.filter(location__in=Location.objects.filter(kind=Kind.EXIT))
    return standing.order_by("location", "code").values_list("code", "location", "held")[:SHOWN_AT_EXITS]


def revision() -> Hashable:
    """It changes with whatever a picker waits for after a scan, and is cheap to read."""
    return frozenset(row.id for row in _unanswered()), frozenset(_signed_on()), frozenset(_totes_in_slots())


def _jobs() -> list[dict[str, Any]]:
    if not (asked := sorted(_unanswered())):
        return []
    jobs = {row.step: {name: row.message.get(name) for name in JOB_FIELDS} for row in asked}
    known = products.describe(skus := {job["sku"] or "" for job in jobs.values()})
    lots = Stock.objects.filter(container__any_of={job["container_code"] for job in jobs.values()}, sku__any_of=skus)
    compartments = {row[:3]: row[3] for row in lots.values_list("container", "sku", "batch", "compartment")}
    puts = [step for step, job in jobs.items() if job["action"] == Action.PUT]
    returned = PutBack.objects.open().filter(step__in=puts).values_list("step", "tote__code", "compartment")
    sources = {step: (tote, compartment or None) for step, tote, compartment in returned}
    counts = Step.objects.filter(id__in=[step for step, job in jobs.items() if job["action"] == Action.COUNT])
    recounts = set(counts.filter(earlier_counts__isnull=False).values_list("id", flat=True))
    zone = ZoneInfo(current_site().timezone)
    for step, job in jobs.items():
        product = known[job["sku"] or ""]
        job |= {"name": product.name, "unit": product.unit, "image_url": product.image_url}
        job["needs_product"] = bool(product.barcodes) and job["action"] != Action.COUNT
        job["from_tote"], came_from = sources.get(step, (None, None))
        job["compartment"] = compartments.get((job["container_code"], job["sku"], job["batch"] or ""), came_from)
        job["is_recount"] = step in recounts
        has_batches = any(lot[:2] == (job["container_code"], job["sku"]) and lot[2] for lot in compartments)
        job["without_batch"] = has_batches and not job["batch"]
        job["expires_at"] = (
            job["expires_at"] and f"{datetime.fromisoformat(job['expires_at']).astimezone(zone):%Y-%m-%d}"
        )
    return list(jobs.values())


def _open_receipts() -> list[dict[str, Any]]:
    lines = ReceiptLine.objects.filter(is_open=True).select_related("receipt")[:SHOWN_RECEIPT_LINES]
    return [
        {
            "ref": receipt.ref,
            "station": receipt.station_id,
            "end_point": receipt.end_point_id,
            "lines": [{"sku": line.sku, "batch": line.batch, "qty": line.qty, "put_qty": line.put_qty} for line in own],
        }
        for receipt, own in groupby(lines, attrgetter("receipt"))
    ]


def screens() -> tuple[dict[str, Screen], dict[str, Screen]]:
    """By handheld, and by station for a screen that only shows it. The key "" stands for any other."""
    jobs, paused, by_station = _jobs(), set(_paused()), walls()
    pickers = {code: {"name": name_of(picker), "on_break": on_break} for code, picker, on_break in _signed_on()}
    usual: Screen = {"job": None, "sitePaused": current_site().paused, "paused": False, "picker": None, "walls": []}

    def job_by(field: str, code: str) -> dict[str, Any] | None:
        return next((job for job in jobs if job[field] == code), None)

    receipts = _open_receipts()
    of_handhelds = {
        code: usual
        | {"job": job_by("device_code", code), "paused": code in paused, "picker": pickers.get(code)}
        | {"walls": [by_station[station] for station in serves if station in by_station]}
        | {"receipts": [one for one in receipts if one["end_point"] in (None, *serves)]}
        for code, serves in handhelds().values_list("code", "serves")
    }
    of_stations = {
        code: usual | {"job": job_by("start_point", code), "walls": [wall]} for code, wall in by_station.items()
    }
    return {"": usual} | of_handhelds, {"": usual} | of_stations


def at_exits() -> dict[str, Any]:
    return {"containers": [list(row) for row in _at_exits()]}
