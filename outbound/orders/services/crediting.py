"""Counting finished picks and shipments toward their lines."""

from collections.abc import Collection, Sequence
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from dispatch.states import Status, StepStatus
from outbound.orders.models import Allocation, Order, OrderLine, OrderStatus
from outbound.orders.services import reservations
from outbound.orders.services.orders import change_statuses, orders_by_key
from wes_core.db.bulk import Rows
from wes_core.db.prepared import prepared
from wes_core.events.services import Journal


def _ended() -> QuerySet[Allocation, Any]:
    """Open allocations whose step or task is over."""
    assigned = Allocation.objects.open().filter(task__isnull=False)
    over = assigned.filter(Q(step__ended_at__isnull=False) | Q(task__finished_at__isnull=False))
    return over.values_list("id", "step__status", "step__reported_qty", "task__status", named=True)


ended = prepared(_ended)


def ended_of(order: Order) -> list[Any]:
    return list(_ended().filter(order=order))


@prepared
def _lines(keys: Collection[int]) -> QuerySet[OrderLine]:
    return OrderLine.objects.filter(id__any_of=keys)


@prepared
def _with_nothing_allocated(keys: Collection[int]) -> QuerySet[Order, int]:
    allocated = Allocation.objects.open().filter(order=OuterRef("id"))
    return Order.objects.filter(~Exists(allocated), id__any_of=keys, finished_at=None).values_list("id", flat=True)


def _delivered(allocation: Allocation, end: Any) -> int | None:
    if allocation.step_id:
        return end.step__reported_qty if end.step__status == StepStatus.FINISHED else None
    return allocation.qty if end.task__status == Status.COMPLETED else None


def credit(ends: Sequence[Any]) -> None:
    journal, allocations = Journal(), Rows(reservations.allocations_by_key([end.id for end in ends]))
    lines = Rows(_lines({allocation.line_id for allocation in allocations}))
    orders = Rows(orders_by_key(keys := {allocation.order_id for allocation in allocations}))
    unserved = []
    for end in ends:
        allocation = allocations[end.id]
        if (qty := _delivered(allocation, end)) is not None:
            _count(allocation, qty, lines[allocation.line_id], orders[allocation.order_id], journal)
        elif orders[allocation.order_id].held and not allocation.revoked:
            allocation.task_id = allocation.step_id = None
        else:
            unserved.append(allocation)
    allocations.save()
    lines.save()
    reservations.update_reserved({allocation.container_id for allocation in allocations})
    finished = []
    for order in map(orders.__getitem__, _with_nothing_allocated(keys)):
        if order.picked_units == order.units:
            finished.append((order, OrderStatus.COMPLETED))
        else:
            order.allocation_due = True
    change_statuses(finished, journal)
    orders.save()
    journal.save()
    reservations.discard(unserved)


def _count(allocation: Allocation, qty: int, line: OrderLine, order: Order, journal: Journal) -> None:
    allocation.picked_qty = qty
    line.picked_qty += qty
    order.picked_units += qty
    order.allocation_due |= qty < allocation.qty and not order.finished_at
    source = {"container_code": allocation.container_id, "sku": allocation.sku, "batch": allocation.batch or None}
    journal.record("order.picked", order_id=order.order_id, line_no=line.line_no, qty=qty, **source)
