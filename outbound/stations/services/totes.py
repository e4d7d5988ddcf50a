"""Scanning totes into slots and out again, and recording which goods went into which."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from django.utils.translation import gettext as _

from outbound.orders.models import SHIPPED, Order, OrderStatus
from outbound.stations.models import Tote, ToteStatus
from outbound.stations.services import slots
from outbound.stations.services.contents import tote_contents
from warehouse.models import Container, Location
from warehouse.products import services as products
from wes_core import clock
from wes_core.db.locks import writing
from wes_core.errors import BadInput, Conflict
from wes_core.events.services import record

# A tote that is scanned again so soon after it was cleared cannot have been to packing and back.
STILL_AT_THE_WALL = timedelta(seconds=60)


@writing()
def put_in(order_id: str, code: str, by: str) -> None:
    """Into the order's slot. A tote that it had set aside goes on with what is in it."""
    order = Order.objects.get(order_id=order_id)
    if not order.slot or order.finished_at:
        raise Conflict("no_slot", _("%(id)s has no slot now.") % {"id": order_id})
    if standing := order.totes.filter(in_slot=True).first():
        if standing.code == code:
            return
        message = _("Slot %(slot)d has tote %(tote)s. If that is full, say so first.")
        raise Conflict("slot_has_tote", message % {"slot": order.slot, "tote": standing.code})
    tote = _free_tote(order, code)
    tote.in_slot, tote.leaving, tote.left_at = True, False, None
    tote.save()
    record("tote.opened", tote=code, order_id=order_id, station=order.destination_id, slot=order.slot, by=by)


def _free_tote(order: Order, code: str) -> Tote:
    is_other_label = any(model.objects.filter(code__iexact=code).exists() for model in (Container, Location))
    if is_other_label or products.identify(code) or order.lines.filter(sku__iexact=code).exists():
        raise BadInput("not_a_tote", _("%(code)s is a container, a place or a product. Scan a tote.") % {"code": code})
    last = Tote.objects.filter(code=code).order_by("id").last()
    if last and last.order_id == order.id:
        return last
    if last:
        status = status_of(last)
        is_just_out = status == ToteStatus.READY and last.left_at and clock.now() - last.left_at < STILL_AT_THE_WALL
        if is_just_out or status not in (ToteStatus.READY, ToteStatus.EMPTY):
            message = _("Tote %(tote)s is in use for order %(order)s. Take an empty one.")
            raise Conflict("tote_in_use", message % {"tote": code, "order": last.order.order_id})
    return Tote(code=code, order=order, created_at=clock.now())


@writing()
def full(code: str, by: str, step_id: int | None = None, qty: int = 0) -> None:
    """It leaves its slot, and the order goes on in another. It took `qty` units of the pick that is in hand."""
    if tote := Tote.objects.filter(code=code, in_slot=True).first():
        if qty:
            tote.last_step_id, tote.last_qty = step_id, qty
        _take_out(tote, "full", by)


@writing()
def clear(code: str, by: str) -> Order:
    """The tote of an order that is done with its slot is taken out. Returns that order."""
    if not (tote := Tote.objects.filter(code=code).order_by("id").last()):
        raise BadInput("unknown_tote", _("There is no tote %(code)s.") % {"code": code})
    order = tote.order
    if tote.in_slot:
        has_pick_out = order.allocations.open().filter(step__isnull=False).exists()
        if has_pick_out or (order.status == OrderStatus.OPEN and not order.held and not tote.leaving):
            message = _("Order %(order)s is still being picked. Leave %(tote)s in slot %(slot)d.")
            raise Conflict("order_in_slot", message % {"order": order.order_id, "tote": code, "slot": order.slot})
        _take_out(tote, "finished" if order.status in SHIPPED else "set_aside", by)
        slots.free([order.id])
    return order


def _take_out(tote: Tote, reason: str, by: str) -> None:
    tote.in_slot, tote.leaving, tote.left_at = False, False, clock.now()
    tote.save()
    order = tote.order
    place = {"station": order.destination_id, "slot": order.slot}
    record("tote.closed", tote=tote.code, order_id=order.order_id, **place, reason=reason, by=by)


def shares(order: Order, code: str, step_id: int | None, qty: int) -> Iterator[tuple[Tote | None, int]]:
    """Where a pick's units went: into the totes that became full during it, and the rest into the one it names."""
    totes = list(order.totes.order_by("id")) if code and qty else []
    for tote in totes:
        if step_id and tote.last_step_id == step_id and (share := min(tote.last_qty, qty)):
            qty -= share
            yield tote, share
    if not totes and not (code and qty):
        yield None, qty
    elif qty:
        known = next((tote for tote in reversed(totes) if tote.code == code), None)
        yield known or Tote.objects.create(code=code, order=order, created_at=clock.now()), qty


def status_of(tote: Tote) -> ToteStatus:
    if tote.in_slot:
        return ToteStatus.IN_SLOT
    if tote.order.put_backs.open().filter(tote=tote).exists():
        return ToteStatus.PUT_BACK
    if not tote.order.finished_at:
        return ToteStatus.WAITING
    return ToteStatus.READY if tote_contents([tote.order_id]).get(tote.id) else ToteStatus.EMPTY


def describe(tote: Tote) -> dict[str, Any]:
    order = tote.order
    contents = tote_contents([order.id])
    return {
        "code": tote.code,
        "status": status_of(tote),
        "order_id": order.order_id,
        "station": order.destination_id,
        "slot": order.slot if tote.in_slot else None,
        "lines": contents.get(tote.id, []),
        "other_totes": [one.code for one in order.totes.order_by("id") if one != tote and contents.get(one.id)],
        "put_backs": order.put_backs.open().filter(tote=tote).order_by("id"),
    }
