"""Holding and releasing orders, and marking them as shipped. An order may have several holds, and each ends alone."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime

from django.db.models import F, Q, QuerySet
from django.dispatch import Signal
from django.utils.timezone import now
from django.utils.translation import gettext as _

from dispatch.tasks import state_machine
from dispatch.tasks.batch import Batch, open_batch
from dispatch.tasks.removal import tasks_handling
from outbound.orders.models import IN_DOUBT, Allocation, HoldReason, IntakeHold, Order, OrderStatus
from outbound.orders.services import allocation, crediting, orders, reservations, supply
from warehouse.models import Stock
from warehouse.services.containers import send_off
from warehouse.site import current_site
from wes_core.db.bulk import Rows
from wes_core.db.locks import writing
from wes_core.db.prepared import prepared
from wes_core.errors import Conflict
from wes_core.events.services import Journal

BY_PEOPLE = (HoldReason.MANUAL, HoldReason.GROUP)
RELEASED_PER_PASS = 500

released_after_restore = Signal()  # With `order_ids`.


@writing()
def hold_after_restore() -> None:
    """Holds every unfinished order, and those that arrive until the site is resumed. Pause the site first."""
    IntakeHold.objects.get_or_create(reason=HoldReason.RESTORE)
    _hold(Order.objects.all(), HoldReason.RESTORE)


@writing()
def hold(order_id: str, reason: str) -> None:
    """For its source. It takes the place of another such hold, but never of the one after a restore."""
    _hold(Order.objects.filter(order_id=order_id).exclude(hold_reason=HoldReason.RESTORE), reason)


def _hold(chosen: QuerySet[Order], reason: str) -> None:
    rows, journal = Rows(chosen.filter(finished_at=None).exclude(hold_reason=reason).order_by("id")), Journal()
    orders.put_in_doubt(list(rows), reason, journal)
    rows.save()
    journal.save()
    # The engine calls off the trips that this leaves without a purpose, before it sends anything.
    reservations.drop_picks(list(Allocation.objects.open().filter(order__in=chosen.filter(held=True))))


@contextmanager
def changing(chosen: QuerySet[Order], by: str) -> Iterator[tuple[Rows[Order], Journal]]:
    """Yields the unfinished among these orders to be changed. Then their work stops or goes on, as their holds say."""
    with writing():
        rows, journal = Rows(chosen.filter(finished_at=None).order_by("id")), Journal()
        before = {order.id: order.hold_reason for order in rows}
        yield rows, journal
        for order in rows:
            orders.update_hold(order, journal, by)
        changed = [order for order in rows if order.hold_reason != before[order.id]]
        restored = [order for order in changed if before[order.id] == HoldReason.RESTORE]
        orders.end_restore_alarm(restored, journal)
        rows.save()
        journal.save()
        if stopped := [order.id for order in changed if not before[order.id]]:
            reservations.drop_picks(list(Allocation.objects.open().filter(order__any_of=stopped)))
        # Their allocations were left alone during the doubt, whatever became of the containers.
        cleared = [order.id for order in changed if before[order.id] in IN_DOUBT]
        kept = Allocation.objects.open().filter(order__any_of=cleared).values_list("container", flat=True)
        if cleared and (codes := sorted(set(kept))):
            supply.review(codes, current_site())
        if restored:
            released_after_restore.send(Order, order_ids=[order.order_id for order in restored])


@writing()
def hold_manually(order_id: str, by: str) -> None:
    if (chosen := Order.objects.filter(order_id=order_id)).exclude(finished_at=None).exists():
        raise Conflict("order_finished", _("%(id)s is already completed or cancelled.") % {"id": order_id})
    with changing(chosen.filter(held_manually=False), by) as (rows, journal):
        for order in rows:
            order.held_manually = True
            if order.hold_reason in IN_DOUBT:  # Otherwise the change of `hold_reason` tells of it.
                journal.record("order.held", order_id=order.order_id, reason=HoldReason.MANUAL.value, by=by)


def lift(chosen: QuerySet[Order], reasons: Collection[str], by: str) -> int:
    """Ends these holds and no others. Returns how many orders had one."""
    with changing(chosen.filter(held=True), by) as (rows, journal):
        lifted = [order for order in rows if set(reasons) & {order.hold_reason, *order.holds(journal.now)}]
        for order in lifted:
            had = order.holds(journal.now)
            order.held_manually &= HoldReason.MANUAL not in reasons
            order.held_with_group &= HoldReason.GROUP not in reasons
            if HoldReason.RELEASE_TIME in reasons and order.release_at:
                order.release_at = min(order.release_at, journal.now)
            if order.hold_reason in reasons:
                order.hold_reason = ""
            if left := order.holds(journal.now):
                order.hold_reason = left[0]
                for reason in (reason for reason in had if reason not in left):
                    journal.record("order.hold_ended", order_id=order.order_id, reason=reason, by=by)
        return len(lifted)


@writing()
def release(order_id: str, by: str, reason: str = "") -> None:
    """Without a reason: the hold that people or a doubt put on it. If both did, a repeat would lift the other."""
    chosen = Order.objects.filter(order_id=order_id)
    if not reason and chosen.filter(Q(held_manually=True) | Q(held_with_group=True), hold_reason__in=IN_DOUBT):
        message = _("%(id)s has several holds. Give the reason of the one to end: %(reasons)s.")
        raise Conflict("several_holds", message % {"id": order_id, "reasons": ", ".join(chosen.get().holds(now()))})
    lift(chosen, [reason] if reason else [*IN_DOUBT, *BY_PEOPLE], by)


def release_all(by: str, newest: int | None = None) -> int:
    """Ends the holds after a restore. `newest` is the key of the last order that the person was shown."""
    held = orders.held_by_restore()
    return lift(held if newest is None else held.filter(id__lte=newest), [HoldReason.RESTORE], by)


@prepared
def due_for_release(now: datetime, set_aside: Collection[int]) -> QuerySet[Order, int]:
    due = Order.objects.filter(hold_reason=HoldReason.RELEASE_TIME, release_at__lte=now).exclude(id__any_of=set_aside)
    return due.order_by("release_at").values_list("id", flat=True)[:RELEASED_PER_PASS]


def release_on_time(keys: Sequence[int]) -> None:
    with changing(Order.objects.filter(id__any_of=keys), by="") as (rows, _journal):
        for order in rows:
            order.hold_reason = ""


@writing()
def mark_shipped(order_id: str, by: str) -> None:
    """The whole order has left the building. The stock that was set aside for it comes off the records."""
    order = Order.objects.get(order_id=order_id)
    if order.status == OrderStatus.COMPLETED:
        return
    if order.hold_reason not in IN_DOUBT:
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
        goods, dates = (one.container_id, one.sku, one.batch), {"expires_at": one.expires_at}
        if there := batch.inventory.units(*goods, expires_at=one.expires_at):
            batch.inventory.correct(
                *goods, -min(one.qty, there), "already_shipped", dates, order_id=order.order_id, by=by
            )
