"""Taking receipts in, booking what was put into containers, and ending them."""

from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from dispatch.models import Step
from dispatch.tasks import ownership
from dispatch.tasks import services as tasks
from outbound.receipts import alarms
from outbound.receipts.models import Receipt, ReceiptLine, ReceiptStatus
from warehouse.layout import Layout
from warehouse.models import Container, Kind
from warehouse.services.container_types import require_taken
from warehouse.services.containers import open_inventory, require_inside
from warehouse.services.floor import layout, place_named
from warehouse.services.inventory import Inventory
from wes_core import idempotency, limits
from wes_core.audit import tracking
from wes_core.db.locks import writing
from wes_core.errors import BadInput, Conflict, TooLarge
from wes_core.events.services import Journal

# As the `reason` in the report of a PUT that took fewer than asked.
FULL, NO_MORE = "full", "no_more"


@writing()
def submit(bodies: Sequence[dict[str, Any]]) -> list[Receipt]:
    """All or none. Returns those that were new."""
    require_few(bodies)
    prints = [(body["ref"], idempotency.fingerprint(body)) for body in bodies]
    stored = Receipt.objects.filter(ref__any_of=[ref for ref, _body in prints]).values_list("ref", "fingerprint")
    new = [bodies[at] for at in idempotency.new_positions(prints, dict(stored))]
    require_sound(new)
    journal, print_of = Journal(), dict(prints)
    receipts = Receipt.objects.bulk_create(
        Receipt(
            ref=body["ref"],
            fingerprint=print_of[body["ref"]],
            end_point_id=body["end_point"] or None,
            station_id=body["end_point"] or None,
            created_at=journal.now,
        )
        for body in new
    )
    lines = []
    for receipt, body in zip(receipts, new, strict=True):
        for line_no, line in enumerate(body["lines"], 1):
            goods = {name: line.get(name) for name in ("sku", "batch", "qty", "expires_at")}
            named = line["container_code"] or None
            lines.append(ReceiptLine(receipt=receipt, line_no=line_no, container_id=named, **goods))
        journal.record("receipt.created", receipt_ref=receipt.ref, units=sum(line["qty"] for line in body["lines"]))
    ReceiptLine.objects.bulk_create(lines)
    tracking.added(receipts)
    journal.save()
    return receipts


def require_few(bodies: Sequence[dict[str, Any]]) -> None:
    if sum(len(body["lines"]) for body in bodies) > limits.LINES_PER_ORDER:
        message = _("Receipts that are sent together may have %(most)d lines in all.")
        raise TooLarge("too_many_items", message % {"most": limits.LINES_PER_ORDER})


def require_sound(bodies: Sequence[dict[str, Any]]) -> None:
    floor, codes = layout(), {line["container_code"] for body in bodies for line in body["lines"]} - {""}
    known = {container.code: container for container in Container.objects.filter(code__any_of=codes)}
    for code, origin in ownership.busy_or_owned(codes) if codes else ():
        if origin != ownership.BUSY:
            raise ownership.OWNERS[origin].refusal(code)
    for body in bodies:
        if body["end_point"]:
            _require_station(floor, body["end_point"])
        for code in filter(None, (line["container_code"] for line in body["lines"])):
            if code not in known:
                raise BadInput("unknown_container", _("There is no container %(code)s.") % {"code": code})
            require_inside(known[code])
            if body["end_point"]:
                require_taken(floor[body["end_point"]], code, known[code].type)


def _require_station(floor: Layout, code: str) -> None:
    if place_named(floor, code).kind != Kind.STATION:
        raise BadInput("bad_end_point", _("%(code)s is not a station.") % {"code": code})


def _puts_ahead(receipt: Receipt) -> QuerySet[Step]:
    return Step.objects.filter(task__in=receipt.lines.values("task"), receipt_ref=receipt.ref, ended_at=None)


def _call_off_visits(receipt: Receipt) -> None:
    if visits := set(_puts_ahead(receipt).values_list("task", flat=True)):
        tasks.call_off(visits)


@writing()
def book(step: Step, qty: int, by: str, reason: str) -> None:
    """A PUT has ended, on time or late. The goods are in the container, whatever has become of their receipt."""
    line = ReceiptLine.objects.select_related("receipt").get(
        receipt__ref=step.receipt_ref, line_no=step.receipt_line or 0
    )
    receipt, code = line.receipt, step.container_id
    with open_inventory([code]) as inventory:
        if qty and not inventory[code].left_at:
            _add_lot(inventory, step, qty, by)
        line.put_qty += qty
        if line.put_qty >= line.qty or reason == NO_MORE or not (qty or reason == FULL):
            line.is_open = False
        elif qty < (step.qty or 0):
            line.full_containers = [*line.full_containers, code]
        line.save()
        if not receipt.lines.filter(is_open=True).exists():
            _conclude(receipt, inventory.journal, by)
    # After a late report, a PUT that was planned in its place asks for too much.
    if repeat := _puts_ahead(receipt).filter(receipt_line=line.line_no).first():
        tasks.drop_steps({repeat.task_id: [repeat.id]})


def _add_lot(inventory: Inventory, step: Step, qty: int, by: str) -> None:
    code, now = step.container_id, inventory.journal.now
    compartment = next((row.compartment for row in inventory.lots(code, step.sku, None) if row.compartment), "")
    goods = {"sku": step.sku, "qty": qty}
    inventory.fill(code, [goods | {"batch": step.batch, "expires_at": step.expires_at, "compartment": compartment}])
    inventory[code].review_due = True  # Short orders try again.
    inventory.journal.record(
        "stock.received",
        receipt_ref=step.receipt_ref,
        line_no=step.receipt_line,
        container_code=code,
        **goods,
        batch=step.batch or None,
        received_at=now.isoformat(),
        expires_at=step.expires_at and step.expires_at.isoformat(),
        station=step.start_point_id,
        by=by or None,
    )


def _conclude(receipt: Receipt, journal: Journal, by: str, is_canceled: bool = False) -> None:
    lines = list(receipt.lines.values("line_no", "sku", "batch", "qty", "put_qty"))
    if not any(line["put_qty"] for line in lines) and (is_canceled or receipt.status == ReceiptStatus.CANCELED):
        status = ReceiptStatus.CANCELED
    else:
        is_whole = all(line["put_qty"] >= line["qty"] for line in lines)
        status = ReceiptStatus.COMPLETED if is_whole else ReceiptStatus.CLOSED
    if status != receipt.status:
        receipt.status, receipt.finished_at = status, journal.now
        receipt.save()
        told = [{**line, "batch": line["batch"] or None} for line in lines]
        journal.record(f"receipt.{status.lower()}", receipt_ref=receipt.ref, lines=told, by=by or None)
        journal.close_alarm(alarms.subject(receipt.id))


@writing()
def close(ref: str, by: str) -> None:
    """With what has been put in so far."""
    receipt = Receipt.objects.get(ref=ref)
    if receipt.status != ReceiptStatus.CLOSED:
        _end(receipt, by)


@writing()
def cancel(ref: str, by: str) -> None:
    receipt = Receipt.objects.get(ref=ref)
    if receipt.status == ReceiptStatus.OPEN and receipt.lines.filter(put_qty__gt=0).exists():
        message = _("Goods of %(ref)s are in stock already. Close it instead.")
        raise Conflict("receipt_begun", message % {"ref": ref})
    if receipt.status != ReceiptStatus.CANCELED:
        _end(receipt, by, is_canceled=True)


def _end(receipt: Receipt, by: str, is_canceled: bool = False) -> None:
    _require_open(receipt)
    receipt.lines.update(is_open=False)
    journal = Journal()
    _conclude(receipt, journal, by, is_canceled)
    journal.save()
    _call_off_visits(receipt)


def _require_open(receipt: Receipt) -> None:
    if receipt.finished_at:
        message = _("Receipt %(ref)s has ended: %(status)s.")
        raise Conflict("receipt_finished", message % {"ref": receipt.ref, "status": receipt.get_status_display()})


@writing()
def move_to(ref: str, station: str, by: str) -> None:
    """Its goods are at this station. Containers that were sent to another for them go back."""
    receipt = Receipt.objects.get(ref=ref)
    _require_open(receipt)
    _require_station(layout(), station)
    if receipt.end_point_id not in (None, station):
        message = _("Receipt %(ref)s is for %(station)s.")
        raise Conflict("wrong_station", message % {"ref": ref, "station": receipt.end_point_id})
    if receipt.station_id != station:
        _call_off_visits(receipt)
        Receipt.objects.filter(id=receipt.id).update(station=station)
        journal = Journal()
        journal.record("receipt.moved", receipt_ref=ref, station=station, by=by)
        journal.save()
