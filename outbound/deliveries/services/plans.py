"""Which lines a plan holds, and when it is complete or cancelled."""

from collections.abc import Collection
from datetime import date
from zoneinfo import ZoneInfo

from django.db.models import Q
from django.utils.translation import gettext as _

from outbound.deliveries import events
from outbound.deliveries.models import Line, Pace, Plan, PlannedLine, PlanStatus
from warehouse.site import current_site
from wes_core import clock
from wes_core.db.locks import writing
from wes_core.errors import BadInput, Conflict
from wes_core.events.services import Journal

MOST_LISTED = 20


def today() -> date:
    return clock.now().astimezone(ZoneInfo(current_site().timezone)).date()


def abridged(codes: Collection[str]) -> str:
    return ", ".join(list(codes)[:MOST_LISTED]) + (", …" if len(codes) > MOST_LISTED else "")


def active_lines(line_type: str) -> set[str]:
    return set(Line.objects.filter(line_type=line_type, active=True).values_list("code", flat=True))


@writing()
def plan_for(day: date, line_type: str) -> Plan:
    plan, is_new = Plan.objects.get_or_create(date=day, line_type=line_type)
    if is_new:
        _set_lines(plan, active_lines(line_type))
    return plan


def started(day: date, line_type: str) -> Plan:
    if plan := Plan.objects.filter(date=day, line_type=line_type).exclude(status=PlanStatus.NEW).first():
        return plan
    message = _("The plan %(plan)s has not been started.")
    raise Conflict("not_started", message % {"plan": Plan(date=day, line_type=line_type)})


@writing()
def edit(plan: Plan, line_nos: Collection[str], by: str) -> None:
    """A supervisor's choice of lines. From now on the plan no longer follows the list of active lines."""
    require_open(Plan.objects.get(id=plan.id))
    others = Line.objects.filter(code__any_of=line_nos).exclude(line_type=plan.line_type)
    if strangers := sorted(others.exclude(code__in=plan.lines.values("line")).values_list("code", flat=True)):
        raise BadInput(
            "wrong_line_type", _("These lines are of another type: %(lines)s.") % {"lines": abridged(strangers)}
        )
    touched = plan.lines.exclude(line__any_of=line_nos).exclude(pace=Pace.NOT_CALLED)
    if called := sorted(set(touched.values_list("line", flat=True))):
        message = _("These lines were called, so they stay in the plan: %(lines)s. Withdraw one that will not go.")
        raise Conflict("line_called", message % {"lines": abridged(called)})
    Plan.objects.filter(id=plan.id).update(edited=True)
    journal = Journal()
    events.record_plan_event(journal, "delivery.edited", plan, by=by)
    journal.save()
    _set_lines(plan, line_nos)


def require_not_superseded(plan: Plan) -> None:
    """A line that came back into an old plan would take the call that is meant for the new one."""
    later = Plan.objects.filter(line_type=plan.line_type, date__gt=plan.date).exclude(status=PlanStatus.NEW)
    if newest := later.order_by("date").last():
        message = _("The plan %(plan)s is over, because %(newest)s has been started.")
        raise Conflict("plan_superseded", message % {"plan": plan, "newest": newest})


def require_open(plan: Plan) -> None:
    require_not_superseded(plan)
    if plan.status == PlanStatus.CANCELED:
        message = _("The plan %(plan)s is cancelled. A supervisor can reopen it.")
        raise Conflict("plan_canceled", message % {"plan": plan})


@writing()
def delete(plan_ids: Collection[int]) -> None:
    chosen = Plan.objects.filter(id__any_of=plan_ids)
    if plan := chosen.exclude(status=PlanStatus.NEW).first():
        raise Conflict("plan_started", _("The plan %(plan)s has been started. Cancel it instead.") % {"plan": plan})
    chosen.delete()


def follow_lines() -> None:
    """Call after lines have changed. It leaves alone every line that was called or withdrawn, and the days past."""
    following = Plan.objects.filter(edited=False, status__in=[PlanStatus.NEW, PlanStatus.IN_PROGRESS])
    for plan in following.filter(date__gte=today()):
        touched = plan.lines.filter(~Q(pace=Pace.NOT_CALLED) | Q(withdrawn=True)).values_list("line", flat=True)
        _set_lines(plan, active_lines(plan.line_type) | set(touched))


def _set_lines(plan: Plan, line_nos: Collection[str]) -> None:
    plan.lines.exclude(line__any_of=line_nos).delete()
    missing = set(line_nos) - set(plan.lines.values_list("line", flat=True))
    PlannedLine.objects.bulk_create(PlannedLine(plan=plan, line_id=code) for code in sorted(missing))
    update_status([plan.id])


def update_status(plan_ids: Collection[int]) -> None:
    """Call under the write lock. A plan completes once, whatever is added to it later, and only if a cart goes."""
    journal = Journal()
    running = Plan.objects.filter(id__in=plan_ids, status__in=[PlanStatus.IN_PROGRESS, PlanStatus.COMPLETED])
    for plan in running.order_by("id"):
        rows = list(plan.lines.values_list("pace", "withdrawn"))
        going = [pace for pace, withdrawn in rows if not withdrawn]
        if rows and not going:
            mark_canceled(journal, plan, None)
        elif going and min(going) >= Pace.AT_BERTH and plan.status == PlanStatus.IN_PROGRESS:
            plan.status, plan.completed_at = PlanStatus.COMPLETED, journal.now
            plan.save()
            events.record_plan_event(journal, "delivery.completed", plan)
    journal.save()


def note_work_on(plan: Plan) -> None:
    Plan.objects.filter(id=plan.id).update(worked_on=today())


def mark_canceled(journal: Journal, plan: Plan, by: str | None) -> None:
    plan.status = PlanStatus.CANCELED
    plan.save(update_fields=["status"])
    events.record_plan_event(journal, "delivery.canceled", plan, by=by)
