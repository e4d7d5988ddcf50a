"""Counting finished picks and shipments toward their lines."""

from collections import Counter
from collections.abc import Collection, Sequence
from copy import copy
from typing import Any, NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery

from dispatch.models import Command, Report, Task
from dispatch.states import Status, StepStatus
from dispatch.tasks.state_machine import expiry_in
from outbound.orders.models import Allocation, Order, OrderLine, OrderStatus
from outbound.orders.services import reservations
from outbound.orders.services.orders import change_statuses, orders_by_key
from outbound.stations.services import put_backs, totes
from warehouse.models import Stock
from warehouse.services.inventory import Inventory
from wes_core.db.bulk import Rows
from wes_core.db.prepared import prepared
from wes_core.events.services import Journal


class Origin(NamedTuple):
    """Where a pick was done, and by whom. A whole container at its exit has none of this."""

    start_point: str | None = None
    slot: int | None = None
    tote: str | None = None
    picker: str | None = None
    device: str | None = None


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
        "id",
        "step__status",
        "step__reported_qty",
        "task_status",
        *(f"step__{name}" for name in Origin._fields),
        named=True,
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
        self._shipped: Counter[tuple[str, str, str]] = Counter()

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
        goods = container.code, allocation.sku, allocation.batch
        if container.held or not (rows := self.inventory.lots(*goods)):
            return None
        qty = min(allocation.qty, self.inventory.units(*goods) - self._shipped[goods])
        self._shipped[goods] += qty
        for row in rows:
            row.shipped_for = order.order_id
        return qty

    def count(self, allocation: Allocation, qty: int, origin: Origin) -> None:
        """Stores an allocation of its own for each further tote that the pick went into."""
        line, order = self.lines[allocation.line_id], self.orders[allocation.order_id]
        counted = min(qty, line.qty - line.picked_qty)
        line.picked_qty += counted
        order.picked_units += counted
        order.allocation_due |= qty < allocation.qty and not order.finished_at
        for at, (tote, share) in enumerate(totes.shares(order, origin.tote or "", allocation.step_id, counted)):
            part = copy(allocation) if at else allocation
            part.picked_qty, part.tote = share, tote
            if at:
                part.pk, part.qty, allocation.qty = None, share, allocation.qty - share
            if not part.pk:
                part.save()
            if share or not qty:
                self._announce(part, origin)
            if share and part.step_id and order.status == OrderStatus.CANCELED:
                put_backs.ask_for(order, part, share, self.journal)
        if allocation.step_id:
            self.note_excess(allocation, qty - counted, origin, "order_reduced" if line.reduced_by else "picked_twice")

    def _announce(self, picked: Allocation, origin: Origin) -> None:
        line = self.lines[picked.line_id]
        self.journal.record(
            "order.picked",
            order_id=self.orders[picked.order_id].order_id,
            line_no=line.line_no,
            line_ref=line.line_ref or None,
            attributes=line.attributes or None,
            qty=picked.picked_qty,
            container_code=picked.container_id,
            sku=picked.sku,
            batch=picked.batch or None,
            station=origin.start_point,
            slot=origin.slot,
            tote=picked.tote.code if picked.tote else None,
            picker=origin.picker or origin.device,
        )

    def note_excess(self, source: Allocation, qty: int, origin: Origin, reason: str) -> None:
        """Units that the order does not need: it was reduced meanwhile, or a late pick and its repeat were done."""
        if qty:
            order, excess = self.orders[source.order_id], copy(source)
            lot = (source.container_id, source.sku, source.batch)
            self.inventory.record_adjustment(*lot, -qty, reason, order_id=order.order_id)
            excess.pk, excess.tote = None, next(totes.shares(order, origin.tote or "", None, qty))[0]
            put_backs.ask_for(order, excess, qty, self.journal)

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
            credits.count(allocation, qty, Origin(*end[4:]))
        elif credits.orders[allocation.order_id].held and not allocation.revoked:
            allocation.task_id = allocation.step_id = None
        else:
            unserved.append(allocation)
            allocations.remove(allocation)
    allocations.save()
    credits.save()
    reservations.offer({one.sku for one in unserved})
    reservations.allocate_again({one.order_id for one in unserved})


def credit_late_pick(command: Command, report: Report, lot: Stock | None) -> None:
    """The pick's allocation is gone, and its line may have been given other stock, which it no longer needs."""
    asked, qty = command.message, report.qty or 0
    order, code = Order.objects.get(order_id=asked["order_id"]), asked["container_code"]
    origin = Origin(asked["start_point"], asked.get("slot"), report.tote, report.picker, command.device_id)
    goods = {"container_id": code, "sku": asked["sku"], "batch": asked.get("batch", ""), "expires_at": expiry_in(asked)}
    lines = list(order.lines.filter(sku=goods["sku"], batch__in=["", goods["batch"]]).order_by("-batch", "line_no"))
    details = {name: getattr(lot, name) for name in ("received_at", *put_backs.DETAILS)} if lot else {}
    source = {"order": order, "task_id": command.task_id, "step_id": command.step_id, **goods, **details}
    picks = []
    for line in lines:
        if share := min(qty, line.qty - line.picked_qty):
            picks.append(Allocation(line=line, qty=share, **source))
            qty -= share
    line_keys = [pick.line_id for pick in picks]
    reservations.revoke(list(order.allocations.open().filter(line__any_of=line_keys)))
    credits = _Credits([order.id], line_keys, [code])
    order = credits.orders[order.id]
    order.destination_id = order.destination_id or origin.start_point
    for pick in picks:
        credits.count(pick, pick.qty, origin)
        pick.save()
        credits.lines[pick.line_id].missing_qty = 0
    order.allocation_due = not order.finished_at
    reason = "order_reduced" if any(line.reduced_by for line in lines) else "picked_twice"
    credits.note_excess(Allocation(**source), qty, origin, reason)
    credits.save()
