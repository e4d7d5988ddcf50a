"""Holding orders, after a restore or for their source, and releasing them or marking them as shipped."""

from collections.abc import Sequence

from django.db.models import F, QuerySet
from django.dispatch import Signal
from django.utils.translation import gettext as _

from dispatch.tasks import state_machine
from dispatch.tasks.batch import Batch, open_batch
from dispatch.tasks.removal import tasks_handling
from outbound.orders.models import Allocation, HoldReason, IntakeHold, Order, OrderStatus
from outbound.orders.services import allocation, crediting, orders, reservations, supply
from warehouse.models import Stock
from warehouse.services.containers import send_off
from warehouse.site import current_site
from wes_core.db.bulk import Rows
from wes_core.db.locks import writing
from wes_core.errors import Conflict
from wes_core.events.services import Journal

released_after_restore = Signal()  # With `order_ids`.


@writing()
def hold_after_restore() -> None:
    """Holds every unfinished order, and those that arrive until the site is resumed. Pause the site first."""
    IntakeHold.objects.get_or_create(reason=HoldReason.RESTORE)
    _hold(Order.objects.all(), HoldReason.RESTORE)


@writing()
def hold(order_id: str, reason: str) -> None:
    """It takes the place of another hold, but never of the one after a restore."""
    _hold(Order.objects.filter(order_id=order_id).exclude(hold_reason=HoldReason.RESTORE), reason)


def _hold(chosen: QuerySet[Order], reason: str) -> None:
    rows, journal = Rows(chosen.filter(finished_at=None).exclude(hold_reason=reason).order_by("id")), Journal()
    orders.put_on_hold(list(rows), reason, journal)
    rows.save()
    journal.save()
    # The engine calls off the trips that this leaves without a purpose, before it sends anything.
    reservations.drop_picks(list(Allocation.objects.open().filter(order__in=chosen.filter(held=True))))


@writing()
def release(order_id: str, by: str) -> None:
    _release(Order.objects.filter(order_id=order_id, held=True), by)


@writing()
def release_all(by: str, newest: int | None = None) -> int:
    """Returns how many there were. `newest` is the key of the last order that the person was shown."""
    held = orders.held_by_restore()
    return _release(held if newest is None else held.filter(id__lte=newest), by)


def _release(held: QuerySet[Order], by: str) -> int:
    rows, journal = Rows(released := list(held.order_by("id"))), Journal()
    restored = [order.order_id for order in released if order.hold_reason == HoldReason.RESTORE]
    for order in released:
        order.allocation_due = True
        journal.record("order.released", order_id=order.order_id, by=by)
    orders.end_holds(released, journal)
    rows.save()
    journal.save()
    # Their allocations were left alone during the hold, whatever became of the containers.
    kept = Allocation.objects.open().filter(order__any_of=[order.id for order in released])
    if codes := sorted(set(kept.values_list("container", flat=True))):
        supply.review(codes, current_site())
    if restored:
        released_after_restore.send(Order, order_ids=restored)
    return len(released)


@writing()
def mark_shipped(order_id: str, by: str) -> None:
    """The whole order has left the building. The stock that was set aside for it comes off the records."""
    order = Order.objects.get(order_id=order_id)
    if order.status == OrderStatus.COMPLETED:
        return
    if not order.held:
        message = _("%(id)s is not on hold after a restore, so it cannot be marked as already shipped.")
        raise Conflict("order_not_held", message % {"id": order_id})
    crediting.credit(crediting.ended_of(order))
    allocation.allocate(list(Order.objects.filter(id=order.id, held=True).values_list("id", flat=True)), current_site())
    order.refresh_from_db()
    if order.held:  # Unless a report has just completed it.
        _complete(order, list(order.allocations.open().order_by("id")), by)


def _complete(order: Order, allocations: Sequence[Allocation], by: str) -> None:
    codes, rows = {one.container_id for one in allocations}, Rows(allocations)
    if order.whole_containers:  # Those that the backup had at the exit have left with the rest.
        at_exit = Stock.objects.filter(container__location=order.destination_id, shipped_for=order.order_id)
        codes.update(at_exit.values_list("container", flat=True))
    not_in_stock = max(0, order.units - order.picked_units - sum(one.qty for one in allocations))
    with open_batch(tasks_handling(codes), containers=codes) as batch:
        batch.journal.record("order.already_shipped", order_id=order.order_id, missing_qty=not_in_stock, by=by)
        (_remove_containers if order.whole_containers else _lower_stock)(batch, order, allocations, by)
    for one in allocations:
        one.picked_qty = one.qty
    rows.save()
    reservations.update_reserved(codes)
    order.lines.update(picked_qty=F("qty"), missing_qty=0)
    order.picked_units, journal = order.units, Journal()
    orders.change_statuses([(order, OrderStatus.COMPLETED)], journal, by=by)
    order.save()
    journal.save()


def _remove_containers(batch: Batch, order: Order, allocations: Sequence[Allocation], by: str) -> None:
    allocated = {(one.container_id, one.sku, one.batch) for one in allocations}
    for code in sorted(batch.inventory.codes):
        stock = batch.inventory.stock_in(code)  # Empty if it is recorded as gone already.
        if any(row.shipped_for == order.order_id or (code, row.sku, row.batch) in allocated for row in stock):
            send_off(batch.inventory, code, by)
    for work in batch:
        if work.container.left_at or work.load.left_at:
            state_machine.advance(work)


def _lower_stock(batch: Batch, order: Order, allocations: Sequence[Allocation], by: str) -> None:
    picks = {one.step_id for one in allocations}
    for work in batch:
        if work.command and work.step.id in picks:
            state_machine.skip_as_done(work, work.command)
    for one in allocations:
        if row := batch.inventory.stock_row(one.container_id, one.sku, one.batch):
            change = (one.container_id, one.sku, one.batch, -min(one.qty, row.qty), "already_shipped")
            batch.inventory.correct(*change, order_id=order.order_id, by=by)
