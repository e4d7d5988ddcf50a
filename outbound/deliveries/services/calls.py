"""Starting a plan, and calling its lines."""

from collections.abc import Callable, Sequence
from typing import Any

from django.db.models import Max
from django.utils.translation import gettext as _

from outbound.deliveries import events
from outbound.deliveries.models import Handcart, Pace, Plan, PlannedLine, PlanStatus
from outbound.deliveries.services import bay, loops, plans, progress
from wes_core.db.bulk import Rows
from wes_core.db.locks import writing
from wes_core.errors import Conflict
from wes_core.events.services import Journal


@writing()
def start(line_type: str, by: str) -> Plan:
    plan = plans.plan_for(plans.today(), line_type)
    if plan.status != PlanStatus.NEW:
        return plan
    if not plan.lines.exists():
        raise Conflict("no_lines", _("The plan %(plan)s has no lines.") % {"plan": plan})
    journal = Journal()
    plan.status, plan.started_at, plan.started_by, plan.worked_on = PlanStatus.IN_PROGRESS, journal.now, by, plan.date
    plan.save()
    events.tell_of_plan(journal, "delivery.started", plan, by=by)
    journal.save()
    plans.complete_if_done([plan.id])
    loops.ask_for(loops.Loop)
    return Plan.objects.get(id=plan.id)


@writing()
def call(line_nos: Sequence[str], by: str) -> list[PlannedLine]:
    """All or none. A call that only repeats earlier ones is answered as they were, whatever the limit."""
    rows = progress.addressed(list(dict.fromkeys(line_nos)))
    _require_unfinished(rows)
    if new := [row for row in rows if row.pace == Pace.NOT_CALLED]:
        outbound = set(PlannedLine.objects.outbound().values_list("handcart", flat=True))
        _require_carts(new, outbound)
        if len(outbound) > (limit := bay.current_settings().max_outbound):
            message = _("%(count)d carts are outbound, which is more than %(limit)d. Hand some over first.")
            raise Conflict("too_many_outbound", message % {"count": len(outbound), "limit": limit})
        _join_queue(new, by)
    return rows


def _refuse(rows: Sequence[PlannedLine], is_bad: Callable[[Any], object], code: str, message: str) -> None:
    if bad := [row.line_id for row in rows if is_bad(row)]:
        raise Conflict(code, message % {"lines": plans.naming(bad)})


def _require_unfinished(rows: Sequence[PlannedLine]) -> None:
    today = plans.today()
    if over := [row.line_id for row in rows if row.finished_at and row.plan.date < today]:
        raise progress.not_started(over)
    _refuse(rows, lambda row: row.withdrawn, "line_withdrawn", _("Line %(lines)s was withdrawn."))
    _refuse(rows, lambda row: row.finished_at, "already_handed_over", _("Line %(lines)s was handed over already."))


def _require_carts(rows: Sequence[PlannedLine], outbound: set[str]) -> None:
    def is_absent(row: PlannedLine) -> bool:
        return not row.cart or bool(row.cart.container.left_at) or row.cart.container.is_lost

    _refuse(rows, is_absent, "no_cart", _("Line %(lines)s has no cart in the building."))
    _refuse(rows, lambda row: row.cart.container.held, "cart_held", _("The cart of line %(lines)s is on hold."))
    in_use = _("The cart of line %(lines)s is outbound for another line.")
    _refuse(rows, lambda row: row.cart.pk in outbound, "cart_in_use", in_use)


def _join_queue(new: Sequence[PlannedLine], by: str) -> None:
    journal, changed = Journal(), Rows(new)
    last = PlannedLine.objects.filter(pace=Pace.CALLED).aggregate(last=Max("call_no"))["last"] or 0
    for call_no, row in enumerate(new, last + 1):
        row.pace, row.call_no, row.handcart = Pace.CALLED, call_no, row.cart
        row.called_at, row.called_by = journal.now, by
        events.tell_of_line(journal, row, by)
    for plan in dict.fromkeys(row.plan for row in new):
        events.tell_of_plan(journal, "delivery.called", plan)
    changed.save()
    Handcart.objects.filter(container__any_of=[row.handcart_id for row in new]).update(must_return=False)
    journal.save()
    loops.ask_for([loops.Loop.QUEUE])
