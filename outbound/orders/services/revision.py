"""Changing an order that is not being picked yet."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from django.db.models import Q
from django.utils.translation import gettext as _

from dispatch.models import Task
from dispatch.states import Status
from outbound.orders.models import TASK_ORIGIN, Order, OrderLine
from outbound.orders.services import orders, reservations
from warehouse.models import Kind
from warehouse.services.floor import layout
from wes_core.db.locks import writing
from wes_core.errors import Conflict
from wes_core.events.services import record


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


@writing()
def revise(body: dict[str, Any], by: str) -> None:
    """Gives the order the contents of `body`, an `OrderInput`. It keeps its age, and is allocated anew."""
    order, floor, fingerprint = Order.objects.get(order_id=body["order_id"]), layout(), orders.fingerprint(body)
    if order.fingerprint == fingerprint:
        return
    orders.check_end_point(floor, body["end_point"])
    if order.finished_at:
        raise Conflict("order_finished", _("%(id)s is already completed or cancelled.") % {"id": order.order_id})
    # A trip under way is given up only to avoid picking what is no longer wanted.
    if has_started(order) and (_is_in_hand(order) or not takes_away(order, body)):
        raise Conflict("order_started", _("Work on %(id)s has already started.") % {"id": order.order_id})
    # The engine calls off the trips that this leaves without a purpose, before it assigns any.
    reservations.discard(list(order.allocations.all()))
    order.lines.all().delete()
    OrderLine.objects.bulk_create(
        [OrderLine(order_id=order.id, line_no=number, **line) for number, line in enumerate(body["lines"], 1)]
    )
    end = body["end_point"] or None
    order.end_point_id = order.destination_id = end
    order.whole_containers = bool(end and floor[end].kind == Kind.EXIT)
    order.units = sum(line["qty"] for line in body["lines"])
    order.fingerprint, order.priority, order.allocation_due = fingerprint, body["priority"], True
    order.save()
    record("order.revised", order_id=order.order_id, priority=order.priority, units=order.units, by=by)
