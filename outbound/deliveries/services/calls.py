"""Starting a plan, and calling its lines."""

from collections.abc import Callable, Iterable, Sequence
from datetime import date
from typing import Any

from django.db.models import Max, Q
from django.utils.translation import gettext as _

from outbound.deliveries import events
from outbound.deliveries.models import Handcart, Pace, Plan, PlannedLine, PlanStatus
from outbound.deliveries.services import bay, endings, loops, plans, progress
from wes_core.db.bulk import Rows
from wes_core.db.locks import writing
from wes_core.errors import Conflict
from wes_core.events.services import Journal


@writing()
def start(line_type: str, by: str, day: date | None = None) -> Plan:
    """Starts today's plan. `day` is the one that the caller takes for today."""
    if day and day != plans.today():
        raise Conflict("not_today", _("Only today's plan can be started."))
    plan = plans.plan_for(plans.today(), line_type)
    plans.require_open(plan)
    if plan.status != PlanStatus.NEW:
        return plan
    if not plan.lines.filter(withdrawn=False).exists():
        raise Conflict("no_lines", _("The plan %(plan)s has no lines.") % {"plan": plan})
    journal = Journal()
    plan.status, plan.started_at, plan.started_by, plan.worked_on = PlanStatus.IN_PROGRESS, journal.now, by, plan.date
    plan.save()
    endings.supersede(left_overs(line_type, plan.lines.values_list("line", flat=True)), plan, by)
    events.record_plan_event(journal, "delivery.started", plan, by=by, withdrawnLines=plan.withdrawn_line_nos())
    journal.save()
    loops.request_passes(loops.Loop)
    return plan


def left_overs(line_type: str, line_nos: Iterable[str]) -> list[PlannedLine]:
    """The uncalled lines of earlier days, which starting today's plan of this type and with these lines withdraws."""
    uncalled = PlannedLine.objects.unfinished().filter(pace=Pace.NOT_CALLED, plan__date__lt=plans.today())
    rivals = uncalled.filter(Q(plan__line_type=line_type) | Q(line__any_of=list(line_nos)))
    return list(rivals.exclude(plan__status=PlanStatus.NEW).select_related("plan").order_by("plan__date", "line"))


@writing()
def call(line_nos: Sequence[str], by: str, day: date | None = None) -> list[PlannedLine]:
    """All or none. A call that only repeats earlier ones is answered as they were, whatever the limit."""
    rows = progress.addressed(list(dict.fromkeys(line_nos)), day)
    _require_unfinished(rows)
    if new := [row for row in rows if row.pace == Pace.NOT_CALLED]:
        outbound = set(PlannedLine.objects.outbound().values_list("handcart", flat=True))
        _require_carts(new, outbound)
        if len(outbound) > (limit := bay.current_settings().max_outbound):
            message = _("%(count)d carts are outbound, which is more than %(limit)d. Hand some over first.")
            raise Conflict("too_many_outbound", message % {"count": len(outbound), "limit": limit})
        _join_queue(new, by)
    return rows


@writing()
def add_trip(line_no: str, by: str, day: date | None = None, after: int | None = None) -> PlannedLine:
    """The trip after the one that is named, or after the last that went. It is called like any other."""
    row = progress.trip(line_no, day, after)
    trips = progress.detailed_rows().filter(plan=row.plan, line=line_no)
    if following := trips.filter(trip_no=row.trip_no + 1).first():
        return following
    if row.trip_no > 1 and not (after or row.finished_at):
        return row
    _refuse([row], lambda row: row.withdrawn, "line_withdrawn", _("Line %(lines)s was withdrawn."))
    _refuse([row], lambda row: not row.finished_at, "not_handed_over", _("Line %(lines)s has not been handed over."))
    plans.require_open(row.plan)
    new = PlannedLine.objects.create(plan=row.plan, line=row.line, trip_no=row.trip_no + 1)
    journal = Journal()
    events.record_line_change(journal, new, by)
    journal.save()
    plans.note_work_on(row.plan)
    return new


def _refuse(rows: Sequence[PlannedLine], is_bad: Callable[[Any], object], code: str, message: str) -> None:
    if bad := [row.line_id for row in rows if is_bad(row)]:
        raise Conflict(code, message % {"lines": plans.abridged(bad)})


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
    # A cart at a berth counts too: if it is displaced, it comes before all that were called after it.
    last = PlannedLine.objects.outbound().aggregate(last=Max("call_no"))["last"] or 0
    for call_no, row in enumerate(new, last + 1):
        row.pace, row.call_no, row.handcart = Pace.CALLED, call_no, row.cart
        row.called_at, row.called_by = journal.now, by
        events.record_line_change(journal, row, by)
    for plan in dict.fromkeys(row.plan for row in new):
        events.record_plan_event(journal, "delivery.called", plan)
    changed.save()
    Handcart.objects.filter(container__any_of=[row.handcart_id for row in new]).update(must_return=False)
    journal.save()
    loops.request_passes([loops.Loop.QUEUE])
