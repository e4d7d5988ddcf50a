"""Counting finished picks and shipments toward their lines."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery

from dispatch.models import Command, Task
from dispatch.states import Status, StepStatus
from outbound.orders.models import Allocation, Order, OrderLine, OrderStatus
from outbound.orders.services import reservations
from outbound.orders.services.orders import change_statuses, orders_by_key
from warehouse.models import Stock
from warehouse.services.inventory import Inventory
from wes_core.db.bulk import Rows
from wes_core.db.prepared import prepared
from wes_core.events.services import Journal


def _ended() -> QuerySet[Allocation, Any]:
    """Open allocations whose step or task is over. A held container at its exit waits for a person's decision."""
    task = Task.objects.filter(id=OuterRef("task_id"))
    kept_back = Order.objects.filter(
        id=OuterRef("order_id"), destination=OuterRef("container__location"), whole_containers=True, finished_at=None
    )
    assigned = Allocation.objects.open().filter(task__isnull=False)
    over = assigned.filter(Q(step__ended_at__isnull=False) | ~Exists(task.filter(finished_at=None)))
    decided = over.filter(Q(container__held=False) | ~Exists(kept_back))
    # Not a join: the task may be archived while its container waits.
    return decided.annotate(task_status=Subquery(task.values("status"))).values_list(
        "id", "step__status", "step__reported_qty", "task_status", named=True
    )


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


@prepared
def _exit_orders_short_of_contents(codes: Collection[str]) -> QuerySet[OrderLine, int]:
    """After a pick, a container may no longer hold more than such an order needs."""
    skus = Stock.objects.filter(container__any_of=codes, reserved=0).values("sku")
    short = OrderLine.objects.filter(sku__in=skus, missing_qty__gt=0, order__whole_containers=True)
    return short.values_list("order", flat=True)


class _Credits:
    """Changes to some orders and their lines, stored together."""

    def __init__(self, order_keys: Collection[int], line_keys: Collection[int], codes: Collection[str]) -> None:
        self.orders, self.lines = Rows(orders_by_key(order_keys)), Rows(_lines(line_keys))
        self.journal = Journal()
        self.inventory = Inventory(codes, self.journal)
        self._shipped: Counter[int] = Counter()

    def delivered(self, allocation: Allocation, end: Any) -> int | None:
        """None: the step or task ended without serving it."""
        if allocation.step_id:
            return end.step__reported_qty if end.step__status == StepStatus.FINISHED else None
        return None if end.task_status == Status.CANCELED else self._ship(allocation)

    def _ship(self, allocation: Allocation) -> int | None:
        container, order = self.inventory[allocation.container_id], self.orders[allocation.order_id]
        if container.location_id != order.destination_id:
            stock = self.inventory.stock_in(container.code)
            has_arrived_again = stock and not any(row.reserved for row in stock)
            return allocation.qty if container.left_at or has_arrived_again else None
        if container.held or not (row := self.inventory.stock_row(container.code, allocation.sku, allocation.batch)):
            return None
        qty = min(allocation.qty, row.qty - self._shipped[row.id])
        self._shipped[row.id] += qty
        row.shipped_for = order.order_id
        return qty

    def count(self, allocation: Allocation, qty: int) -> None:
        line, order = self.lines[allocation.line_id], self.orders[allocation.order_id]
        allocation.picked_qty = counted = min(qty, line.qty - line.picked_qty)
        line.picked_qty += counted
        order.picked_units += counted
        order.allocation_due |= qty < allocation.qty and not order.finished_at
        source = {"container_code": allocation.container_id, "sku": allocation.sku, "batch": allocation.batch or None}
        if counted or not qty:
            self.journal.record("order.picked", order_id=order.order_id, line_no=line.line_no, qty=counted, **source)
        if allocation.step_id:
            self.note_excess(order, allocation.container_id, allocation.sku, allocation.batch, qty - counted)

    def note_excess(self, order: Order, code: str, sku: str, batch: str, qty: int) -> None:
        """Units that the order does not need, because both a late pick and its repeat were done."""
        if qty:
            self.inventory.record_adjustment(code, sku, batch, -qty, "picked_twice", order_id=order.order_id)

    def save(self) -> None:
        """Call once the allocations are stored."""
        self.lines.save()
        self.inventory.save()
        reservations.update_reserved(self.inventory.codes)
        finished = []
        for order in map(self.orders.__getitem__, _with_nothing_allocated([order.id for order in self.orders])):
            if order.picked_units == order.units:
                finished.append((order, OrderStatus.COMPLETED))
            else:
                order.allocation_due = True
        change_statuses(finished, self.journal)
        self.orders.save()
        self.journal.save()
        reservations.allocate_again(_exit_orders_short_of_contents(self.inventory.codes))


def credit(ends: Sequence[Any]) -> None:
    allocations, unserved = Rows(reservations.allocations_by_key([end.id for end in ends])), []
    credits = _Credits(
        {one.order_id for one in allocations},
        {one.line_id for one in allocations},
        {one.container_id for one in allocations},
    )
    for end in ends:
        allocation = allocations[end.id]
        if (qty := credits.delivered(allocation, end)) is not None:
            credits.count(allocation, qty)
        elif credits.orders[allocation.order_id].held and not allocation.revoked:
            allocation.task_id = allocation.step_id = None
        else:
            unserved.append(allocation)
            allocations.remove(allocation)
    allocations.save()
    credits.save()
    reservations.offer({one.sku for one in unserved})
    reservations.allocate_again({one.order_id for one in unserved})


def credit_late_pick(command: Command, qty: int) -> None:
    """The pick's allocation is gone, and its line may have been given other stock, which it no longer needs."""
    asked = command.message
    order, code = Order.objects.get(order_id=asked["order_id"]), asked["container_code"]
    lot = {"sku": asked["sku"], "batch": asked.get("batch", "")}
    lines = order.lines.filter(sku=lot["sku"], batch__in=["", lot["batch"]]).order_by("-batch", "line_no")
    source = {"order": order, "container_id": code, "task_id": command.task_id, "step_id": command.step_id, **lot}
    picks = []
    for line in lines:
        if share := min(qty, line.qty - line.picked_qty):
            picks.append(Allocation(line=line, qty=share, **source))
            qty -= share
    line_keys = [pick.line_id for pick in picks]
    reservations.revoke(list(order.allocations.open().filter(line__any_of=line_keys)))
    credits = _Credits([order.id], line_keys, [code])
    for pick in picks:
        credits.count(pick, pick.qty)
        credits.lines[pick.line_id].missing_qty = 0
    credits.orders[order.id].allocation_due = not order.finished_at
    credits.note_excess(order, code, **lot, qty=qty)
    Allocation.objects.bulk_create(picks)
    credits.save()
