"""Changing an order: in any way before it is being picked, and to less afterwards."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from django.db.models import Q
from django.utils.translation import gettext as _

from dispatch.models import Task
from dispatch.states import Status
from outbound.orders.models import TASK_ORIGIN, OnShort, Order, OrderLine, OrderStatus
from outbound.orders.services import orders, reservations, scheduling
from outbound.stations.services import put_backs, slots
from warehouse.models import Kind
from warehouse.services.floor import layout
from wes_core.db.locks import writing
from wes_core.errors import BadInput, Conflict
from wes_core.events.services import Journal, record


def has_started(order: Order) -> bool:
    """A device has been sent for it, or a picker has been given a line of it. Reserving stock is no start."""
    trips = Task.objects.unfinished().filter(origin=TASK_ORIGIN, source_order_no=order.order_id)
    under_way = trips.exclude(status__in=[Status.CREATED, Status.POOLED], retry_count=0)
    picks = order.allocations.filter(Q(picked_qty__isnull=False) | Q(step__isnull=False))
    return under_way.exists() or picks.exists()


def quantities(lines: Iterable[Mapping[str, Any]]) -> Counter[tuple[str, str]]:
    totals: Counter[tuple[str, str]] = Counter()
    for line in lines:
        totals[line["sku"], line["batch"]] += line["qty"]
    return totals


def takes_away(order: Order, body: dict[str, Any]) -> bool:
    return bool(quantities(order.lines.values()) - quantities(body["lines"]))


def _is_in_hand(order: Order) -> bool:
    """A picker has been given a line of it, or a whole container is bound for its exit."""
    return order.allocations.filter(
        Q(picked_qty__isnull=False) | Q(step__isnull=False) | Q(task__isnull=False)
    ).exists()


def _require_unfinished(order: Order) -> None:
    if order.finished_at:
        raise Conflict("order_finished", _("%(id)s is already completed or cancelled.") % {"id": order.order_id})


@writing()
def revise(body: dict[str, Any], by: str) -> None:
    """Gives the order the contents of `body`, an `OrderInput`. It keeps its age, and is allocated anew."""
    order, floor, fingerprint = Order.objects.get(order_id=body["order_id"]), layout(), orders.fingerprint(body)
    if order.fingerprint == fingerprint:
        amend(body, by)  # A version in between may have been taken by `amend` alone.
        return
    orders.check_end_point(floor, body["end_point"])
    _require_unfinished(order)
    # A trip under way is given up only to avoid picking what is no longer wanted.
    if has_started(order) and (_is_in_hand(order) or not takes_away(order, body)):
        raise Conflict("order_started", _("Work on %(id)s has already started.") % {"id": order.order_id})
    # The engine calls off the trips that this leaves without a purpose, before it assigns any.
    reservations.discard(list(order.allocations.all()))
    slots.free([order.id])
    order.refresh_from_db()
    order.lines.all().delete()
    OrderLine.objects.bulk_create(
        [OrderLine(order_id=order.id, line_no=number, **line) for number, line in enumerate(body["lines"], 1)]
    )
    end = body["end_point"] or None
    order.end_point_id = order.destination_id = end
    order.whole_containers = bool(end and floor[end].kind == Kind.EXIT)
    order.units = sum(line["qty"] for line in body["lines"])
    order.fingerprint, order.allocation_due = fingerprint, True
    order.on_short, order.attributes = body.get("on_short") or OnShort.WAIT, body.get("attributes") or None
    order.save()
    scheduling.follow_source(body, by)
    order.refresh_from_db()
    record("order.revised", order_id=order.order_id, priority=order.priority, units=order.units, by=by)


@writing()
def reduce(order_id: str, wanted: Mapping[int, int], by: str) -> None:
    """`wanted` has new quantities by line number. What has been picked beyond them is put back."""
    order, journal = Order.objects.get(order_id=order_id), Journal()
    if not (lines := _lines_to_reduce(order, wanted)):
        return
    _require_unfinished(order)
    excess = {line.id: max(0, line.picked_qty - wanted[line.line_no]) for line in lines}
    if order.whole_containers and any(excess.values()):
        raise Conflict("order_started", _("Work on %(id)s has already started.") % {"id": order_id})
    for line in lines:
        less = line.qty - wanted[line.line_no]
        line.qty, line.reduced_by = line.qty - less, line.reduced_by + less
        line.picked_qty, line.missing_qty = line.picked_qty - excess[line.id], 0
        line.save()
        order.units, order.picked_units = order.units - less, order.picked_units - excess[line.id]
    order.allocation_due = True
    told = [
        {"line_no": line.line_no, "line_ref": line.line_ref or None, "sku": line.sku, "qty": line.qty} for line in lines
    ]
    journal.record("order.reduced", order_id=order_id, units=order.units, lines=told, by=by)
    put_backs.ask_for_lines(order, excess, journal)
    # A whole container goes with all that is in it, so such an order is allocated anew as a whole.
    allocated = order.allocations.open()
    reservations.revoke(list(allocated if order.whole_containers else allocated.filter(line__in=lines)))
    if order.picked_units == order.units and not allocated.exists():
        orders.change_statuses([(order, OrderStatus.COMPLETED)], journal, by=by)
    order.save()
    journal.save()


def _lines_to_reduce(order: Order, wanted: Mapping[int, int]) -> list[OrderLine]:
    lines = {line.line_no: line for line in order.lines.order_by("line_no")}
    for number, qty in wanted.items():
        if number not in lines:
            message = _("%(id)s has no line %(line)d.")
            raise BadInput("unknown_line", message % {"id": order.order_id, "line": number})
        if qty > lines[number].qty:
            message = _("Line %(line)d has %(qty)d, and can only be lowered.")
            raise BadInput("bad_qty", message % {"line": number, "qty": lines[number].qty})
    if not any(wanted.get(number, line.qty) for number, line in lines.items()):
        raise BadInput("bad_qty", _("That would leave nothing of the order. Cancel it instead."))
    return [line for number, line in lines.items() if wanted.get(number, line.qty) < line.qty]


@writing()
def reduce_to(body: dict[str, Any], by: str) -> bool:
    """Gives an order that is being picked the contents of `body`, if that only takes away. Returns whether it did."""
    order = Order.objects.get(order_id=body["order_id"])
    lines, left = list(order.lines.order_by("line_no").values()), quantities(body["lines"])
    if order.whole_containers or (order.end_point_id or "") != body["end_point"] or left - quantities(lines):
        return False
    by_ref = {line.get("line_ref"): line["qty"] for line in body["lines"]}
    wanted = Counter[int]()
    # Where a SKU stands twice, its line's own reference says which is meant, or else the first keeps its units.
    for is_by_ref in (True, False):
        for line in lines:
            most = (
                by_ref.get(line["line_ref"], 0) if is_by_ref and line["line_ref"] else 0 if is_by_ref else line["qty"]
            )
            share = min(most, line["qty"] - wanted[line["line_no"]], left[line["sku"], line["batch"]])
            wanted[line["line_no"]] += share
            left[line["sku"], line["batch"]] -= share
    Order.objects.filter(id=order.id).update(fingerprint=orders.fingerprint(body))
    amend(body, by)
    reduce(order.order_id, wanted, by)
    return True


def amend(body: dict[str, Any], by: str) -> None:
    """What may change at any time before the order ends."""
    unfinished = Order.objects.filter(order_id=body["order_id"], finished_at=None)
    values = {"on_short": body.get("on_short") or OnShort.WAIT, "attributes": body.get("attributes") or None}
    unfinished.update(allocation_due=True, **values)
    scheduling.follow_source(body, by)
