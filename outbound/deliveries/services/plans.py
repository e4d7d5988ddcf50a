"""Which lines a plan holds, and when it is complete."""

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

NAMED = 20


def today() -> date:
    return clock.now().astimezone(ZoneInfo(current_site().timezone)).date()


def naming(codes: Collection[str]) -> str:
    return ", ".join(list(codes)[:NAMED]) + (", …" if len(codes) > NAMED else "")


def active_lines(line_type: str) -> set[str]:
    return set(Line.objects.filter(line_type=line_type, active=True).values_list("code", flat=True))


@writing()
def plan_for(day: date, line_type: str) -> Plan:
    plan, is_new = Plan.objects.get_or_create(date=day, line_type=line_type)
    if is_new:
        _hold(plan, active_lines(line_type))
    return plan


@writing()
def edit(plan: Plan, line_nos: Collection[str], by: str) -> None:
    """A supervisor's choice of lines. From now on the plan no longer follows the list of active lines."""
    others = Line.objects.filter(code__any_of=line_nos).exclude(line_type=plan.line_type)
    if strangers := sorted(others.exclude(code__in=plan.lines.values("line")).values_list("code", flat=True)):
        raise BadInput(
            "wrong_line_type", _("These lines are of another type: %(lines)s.") % {"lines": naming(strangers)}
        )
    touched = plan.lines.exclude(line__any_of=line_nos).exclude(pace=Pace.NOT_CALLED)
    if called := sorted(touched.values_list("line", flat=True)):
        message = _("These lines were called, so they stay in the plan: %(lines)s. Withdraw one that will not go.")
        raise Conflict("line_called", message % {"lines": naming(called)})
    Plan.objects.filter(id=plan.id).update(edited=True)
    journal = Journal()
    events.tell_of_plan(journal, "delivery.edited", plan, by=by)
    journal.save()
    _hold(plan, line_nos)


def follow_lines() -> None:
    """Call after lines have changed. It leaves alone every line that was called or withdrawn, and the days past."""
    for plan in Plan.objects.filter(date__gte=today(), edited=False).exclude(status=PlanStatus.COMPLETED):
        touched = plan.lines.filter(~Q(pace=Pace.NOT_CALLED) | Q(withdrawn=True)).values_list("line", flat=True)
        _hold(plan, active_lines(plan.line_type) | set(touched))


def _hold(plan: Plan, line_nos: Collection[str]) -> None:
    plan.lines.exclude(line__any_of=line_nos).delete()
    missing = set(line_nos) - set(plan.lines.values_list("line", flat=True))
    PlannedLine.objects.bulk_create(PlannedLine(plan=plan, line_id=code) for code in sorted(missing))
    complete_if_done([plan.id])


def complete_if_done(plan_ids: Collection[int]) -> None:
    """Call under the write lock. A plan completes once, whatever is added to it later."""
    journal = Journal()
    for plan in Plan.objects.filter(id__in=plan_ids, status=PlanStatus.IN_PROGRESS).order_by("id"):
        if not plan.lines.filter(withdrawn=False, pace__lt=Pace.AT_BERTH).exists():
            plan.status, plan.completed_at = PlanStatus.COMPLETED, journal.now
            plan.save()
            events.tell_of_plan(journal, "delivery.completed", plan)
    journal.save()
