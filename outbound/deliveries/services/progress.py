"""Which plan a line's number stands for."""

from collections.abc import Collection, Iterable
from datetime import date

from django.db.models import Q
from django.utils.translation import gettext as _

from outbound.deliveries.models import OUTBOUND, Line, Plan, PlannedLine, PlanStatus
from outbound.deliveries.models.plans import PlannedLineQuerySet
from outbound.deliveries.services.plans import abridged, today
from wes_core.errors import BadInput, Conflict


def detailed_rows() -> PlannedLineQuerySet:
    return PlannedLine.objects.select_related("plan", "handcart__container", "line__handcart__container", "handover")


def current_plans() -> list[Plan]:
    """The started plans that were worked on today or have unfinished lines, oldest first."""
    open_plans = PlannedLine.objects.unfinished().values("plan")
    plans = Plan.objects.filter(Q(worked_on__gte=today()) | Q(id__in=open_plans)).exclude(status=PlanStatus.NEW)
    return list(plans.order_by("date", "id"))


def current(line_nos: Collection[str]) -> dict[str, PlannedLine]:
    """Each line in the plan for which its cart is outbound, or else in the newest current plan that holds it."""
    return _foremost(detailed_rows().filter(line__any_of=line_nos, plan__in=current_plans()))


def _foremost(rows: Iterable[PlannedLine]) -> dict[str, PlannedLine]:
    ranked = sorted(
        rows, key=lambda row: (row.pace in OUTBOUND, row.plan.date, not row.finished_at, row.plan_id, row.trip_no)
    )
    return {row.line_id: row for row in ranked}


def on_day(line_nos: Collection[str], day: date) -> dict[str, PlannedLine]:
    rows = detailed_rows().filter(line__any_of=line_nos, plan__date=day).order_by("trip_no", "pace")
    return {row.line_id: row for row in rows}


def addressed(line_nos: Collection[str], day: date | None = None) -> list[PlannedLine]:
    """In the order asked for, and in the plans of `day` if that is given. Refuses lines that no started plan holds."""
    known = set(Line.objects.filter(code__any_of=line_nos).values_list("code", flat=True))
    if unknown := [code for code in line_nos if code not in known]:
        raise BadInput("unknown_line", _("There is no line %(lines)s.") % {"lines": abridged(unknown)})
    started = detailed_rows().filter(line__any_of=line_nos).exclude(plan__status=PlanStatus.NEW)
    rows = _foremost(started.filter(plan__date=day)) if day else current(line_nos)
    if outside := [code for code in line_nos if code not in rows]:
        raise not_started(outside)
    return [rows[code] for code in line_nos]


def trip(line_no: str, day: date | None = None, trip_no: int | None = None) -> PlannedLine:
    """The line's latest, unless another is named."""
    [row] = addressed([line_no], day)
    if trip_no in (None, row.trip_no):
        return row
    if named := detailed_rows().filter(plan=row.plan, line=line_no, trip_no=trip_no).first():
        return named
    raise Conflict("no_such_trip", _("Line %(line)s has no trip %(trip)d.") % {"line": line_no, "trip": trip_no})


def not_started(line_nos: Collection[str]) -> Conflict:
    return Conflict("not_started", _("No started plan holds line %(lines)s.") % {"lines": abridged(line_nos)})
