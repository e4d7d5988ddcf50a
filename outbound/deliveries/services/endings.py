"""How a line's day ends: it is handed over, or withdrawn."""

from django.utils.translation import gettext as _

from dispatch.models import Task
from dispatch.tasks import control
from dispatch.tasks import services as tasks
from outbound.deliveries import events
from outbound.deliveries.models import OUTBOUND, Handcart, Pace, Plan, PlannedLine
from outbound.deliveries.services import loops, plans, progress, returns
from warehouse.services import containers
from wes_core.db.locks import writing
from wes_core.errors import Conflict
from wes_core.events.services import Journal


@writing()
def hand_over(line_no: str, by: str, scanned: str = "") -> PlannedLine:
    """Cart and crew are clear of the berth. A repeat changes nothing."""
    [row] = progress.addressed([line_no])
    if row.pace < Pace.AT_BERTH:
        raise Conflict("not_at_berth", _("Line %(line)s is not at a berth.") % {"line": line_no})
    if scanned and scanned != row.handcart_id:
        message = _("%(scanned)s is not the cart of line %(line)s, which is %(cart)s.")
        raise Conflict("wrong_cart", message % {"scanned": scanned, "line": line_no, "cart": row.handcart_id})
    if row.pace == Pace.AT_BERTH:
        _send_off(row, by)
        row.pace = Pace.HANDED_OVER
        _finish(row, by)
    return progress.rows_in_full().get(id=row.id)


def _send_off(row: PlannedLine, by: str) -> None:
    code = str(row.handcart_id)
    names = {"cart": code, "line": row.line_id, "berth": row.berth}
    with containers.open_inventory([code]) as inventory:
        cart = inventory[code]
        if cart.left_at:
            return
        if cart.held:
            raise Conflict("cart_held", _("The cart %(cart)s of line %(line)s is on hold.") % names)
        if cart.location_id != row.place_id or tasks.busy_containers([code]):
            message = _("Another task moves or has moved %(cart)s. Bring it back to %(berth)s, or withdraw %(line)s.")
            raise Conflict("not_at_berth", message % names)
        containers.send_off(inventory, code, by)


@writing()
def withdraw_line(line_no: str, by: str) -> PlannedLine:
    [row] = progress.addressed([line_no])
    return withdraw(row.id, by)


@writing()
def withdraw(row_id: int, by: str) -> PlannedLine:
    """The line will not go with this plan. Its cart returns to storage from wherever it is."""
    row = progress.rows_in_full().get(id=row_id)
    if row.pace == Pace.HANDED_OVER:
        raise Conflict("already_handed_over", _("Line %(lines)s was handed over already.") % {"lines": row.line_id})
    if not row.withdrawn:
        was_outbound, task_id = row.pace in OUTBOUND, row.task_id
        row.pace, row.withdrawn = Pace.NOT_CALLED, True
        _finish(row, by)
        if was_outbound:
            _cancel(task_id, by)
            Handcart.objects.filter(pk=row.handcart_id).update(must_return=True)
            returns.act(returns.due())
        plans.complete_if_done([row.plan_id])
    return row


def _cancel(task_id: int | None, by: str) -> None:
    if task := Task.objects.unfinished().filter(id=task_id or 0).select_related("container").first():
        if task.container.is_lost:
            tasks.call_off([task.id])  # It ends once somebody has said where the cart is.
        else:
            control.cancel(task.id, by)


def _finish(row: PlannedLine, by: str) -> None:
    journal = Journal()
    events.set_trouble(journal, row, "")
    row.place, row.task_id, row.finished_at, row.finished_by = None, None, journal.now, by
    row.save()
    Plan.objects.filter(id=row.plan_id).update(worked_on=plans.today())
    events.tell_of_line(journal, row, by)
    journal.save()
    loops.ask_for(loops.Loop)


@writing()
def put_back(row_id: int, by: str) -> None:
    """Undoes a withdrawal. The line can be called again, and then joins the end of the queue."""
    old = PlannedLine.objects.get(id=row_id)
    if not old.withdrawn:
        raise Conflict("not_withdrawn", _("Line %(line)s is not withdrawn.") % {"line": old.line_id})
    row, journal = PlannedLine(id=old.id, plan=old.plan, line_id=old.line_id), Journal()
    row.save()
    events.tell_of_line(journal, row, by)
    journal.save()
