"""Which plan a line's number stands for."""

from collections.abc import Collection
from datetime import date

from django.db.models import Q
from django.utils.translation import gettext as _

from outbound.deliveries.models import OUTBOUND, Line, Plan, PlannedLine, PlanStatus
from outbound.deliveries.models.plans import PlannedLineQuerySet
from outbound.deliveries.services.plans import naming, today
from wes_core.errors import BadInput, Conflict


def rows_in_full() -> PlannedLineQuerySet:
    return PlannedLine.objects.select_related("plan", "handcart__container", "line__handcart__container")


def current_plans() -> list[Plan]:
    """The started plans that were worked on today or have unfinished lines, oldest first."""
    open_plans = PlannedLine.objects.unfinished().values("plan")
    plans = Plan.objects.filter(Q(worked_on__gte=today()) | Q(id__in=open_plans)).exclude(status=PlanStatus.NEW)
    return list(plans.order_by("date", "id"))


def current(line_nos: Collection[str]) -> dict[str, PlannedLine]:
    """Each line in the oldest plan in which it is unfinished, or else in the newest current plan that holds it."""
    chosen: dict[str, PlannedLine] = {}
    rows = rows_in_full().filter(line__any_of=line_nos, plan__in=current_plans())
    for row in rows.order_by("plan__date", "plan_id"):
        older = chosen.get(row.line_id)
        # A line that was put back into an older plan must not hide its cart that is already on the way.
        if older is None or older.finished_at or row.pace in OUTBOUND:
            chosen[row.line_id] = row
    return chosen


def on_day(line_nos: Collection[str], day: date) -> dict[str, PlannedLine]:
    return {row.line_id: row for row in rows_in_full().filter(line__any_of=line_nos, plan__date=day).order_by("pace")}


def addressed(line_nos: Collection[str]) -> list[PlannedLine]:
    """In the order asked for. Refuses, naming them, the lines that are unknown or in no started plan."""
    known = set(Line.objects.filter(code__any_of=line_nos).values_list("code", flat=True))
    if unknown := [code for code in line_nos if code not in known]:
        raise BadInput("unknown_line", _("There is no line %(lines)s.") % {"lines": naming(unknown)})
    rows = current(line_nos)
    if outside := [code for code in line_nos if code not in rows]:
        raise not_started(outside)
    return [rows[code] for code in line_nos]


def not_started(line_nos: Collection[str]) -> Conflict:
    return Conflict("not_started", _("No started plan holds line %(lines)s.") % {"lines": naming(line_nos)})
