"""How a trip ends: it is handed over, or withdrawn, alone or with its whole plan."""

from collections.abc import Sequence
from datetime import date

from django.utils.translation import gettext as _

from dispatch.models import Task
from dispatch.tasks import control
from dispatch.tasks import services as tasks
from outbound.deliveries import events
from outbound.deliveries.models import OUTBOUND, Handcart, Handover, Pace, Plan, PlannedLine, PlanStatus
from outbound.deliveries.services import lines, loops, plans, progress, returns
from warehouse.services import containers
from wes_core.db.locks import writing
from wes_core.errors import Conflict
from wes_core.events.services import Journal


def hand_over(row: PlannedLine, by: str) -> None:
    """Call under the write lock, with the cart at its berth. It leaves the building."""
    with containers.open_inventory([code := str(row.handcart_id)]) as inventory:
        if not inventory[code].left_at:
            containers.send_off(inventory, code, by)
    row.pace = Pace.HANDED_OVER
    _finish([row], by)
    plans.note_work_on(row.plan)


@writing()
def withdraw_line(
    line_no: str, by: str, day: date | None = None, seen_pace: int | None = None, trip_no: int | None = None
) -> PlannedLine:
    """`seen_pace` is the progress that the caller knows of."""
    row = progress.trip(line_no, day, trip_no)
    if seen_pace and seen_pace != row.pace and not row.finished_at:
        message = _("Line %(line)s has moved on, and is now: %(pace)s. Look again before you withdraw it.")
        raise Conflict("line_changed", message % {"line": line_no, "pace": row.get_pace_display()})
    return withdraw(row.id, by)


@writing()
def withdraw(row_id: int, by: str) -> PlannedLine:
    """The line will not go with this plan. Its cart returns to storage from wherever it is."""
    row = progress.detailed_rows().get(id=row_id)
    if row.pace == Pace.HANDED_OVER:
        raise Conflict("already_handed_over", _("Line %(lines)s was handed over already.") % {"lines": row.line_id})
    if not row.withdrawn:
        _withdraw([row], by)
        plans.note_work_on(row.plan)
        plans.update_status([row.plan_id])
    return row


def supersede(rows: Sequence[PlannedLine], new_plan: Plan, by: str) -> None:
    """Call under the write lock. Left in their old plans, these lines would take the calls meant for the new one."""
    for row in rows:
        row.superseded_by = new_plan
    _withdraw(rows, by)
    plans.update_status({row.plan_id for row in rows})


@writing()
def cancel_plan(plan_id: int, by: str) -> Plan:
    """Withdraws every line that has not been handed over. A repeat changes nothing."""
    plan = Plan.objects.get(id=plan_id)
    if plan.status == PlanStatus.CANCELED:
        return plan
    if plan.status == PlanStatus.NEW:
        raise Conflict("not_started", _("The plan %(plan)s has not been started. Delete it instead.") % {"plan": plan})
    rows = list(progress.detailed_rows().unfinished().filter(plan=plan).order_by("line"))
    if plan.status == PlanStatus.COMPLETED and not rows:
        raise Conflict("already_handed_over", _("Every cart of %(plan)s has been handed over.") % {"plan": plan})
    _withdraw(rows, by)
    plans.note_work_on(plan)
    journal = Journal()
    plans.mark_canceled(journal, plan, by)
    journal.save()
    return plan


def _withdraw(rows: Sequence[PlannedLine], by: str) -> None:
    outbound = {row.handcart_id: row.task_id for row in rows if row.pace in OUTBOUND}
    for row in rows:
        row.pace, row.withdrawn = Pace.NOT_CALLED, True
    _finish(rows, by)
    Handover.objects.awaiting_approval().filter(trip__any_of=[row.id for row in rows]).delete()
    for task_id in outbound.values():
        _cancel_task(task_id, by)
    if outbound:
        Handcart.objects.filter(container__any_of=outbound).update(must_return=True)
        returns.act(returns.due())


def _cancel_task(task_id: int | None, by: str) -> None:
    if task := Task.objects.unfinished().filter(id=task_id or 0).select_related("container").first():
        if task.container.is_lost:
            tasks.call_off([task.id])  # It ends once somebody has said where the cart is.
        else:
            control.cancel(task.id, by)


def _finish(rows: Sequence[PlannedLine], by: str) -> None:
    journal = Journal()
    for row in rows:
        events.set_trouble(journal, row, "")
        row.place, row.task_id, row.finished_at, row.finished_by = None, None, journal.now, by
        row.save()
        events.record_line_change(journal, row, by)
    journal.save()
    # A cart that its line no longer has is free for orders again.
    lines.review_stock_of([row.handcart_id for row in rows if row.handcart_id])
    loops.request_passes(loops.Loop)


@writing()
def put_back(row_id: int, by: str) -> None:
    """Undoes a withdrawal. The line can be called again, and then joins the end of the queue."""
    row = PlannedLine.objects.get(id=row_id)
    if not row.withdrawn:
        raise Conflict("not_withdrawn", _("Line %(line)s is not withdrawn.") % {"line": row.line_id})
    _put_back(row.plan, [row], by)


@writing()
def reopen_plan(plan_id: int, by: str) -> None:
    """Undoes a cancellation, and puts every withdrawn line back. A repeat changes nothing."""
    plan = Plan.objects.get(id=plan_id)
    if plan.status == PlanStatus.CANCELED:
        _put_back(plan, list(plan.lines.filter(withdrawn=True).order_by("line")), by)


def _put_back(plan: Plan, rows: Sequence[PlannedLine], by: str) -> None:
    plans.require_not_superseded(plan)
    journal, reopens = Journal(), plan.status == PlanStatus.CANCELED
    if reopens:
        plan.status = PlanStatus.COMPLETED if plan.completed_at else PlanStatus.IN_PROGRESS
        plan.save()
        events.record_plan_event(journal, "delivery.reopened", plan, by=by)
    for old in rows:
        row = PlannedLine(id=old.id, plan=plan, line_id=old.line_id, trip_no=old.trip_no)
        row.save()
        events.record_line_change(journal, row, by)
    journal.save()
    if reopens:
        plans.follow_lines()
