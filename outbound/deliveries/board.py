"""What the delivery board shows."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from outbound.deliveries.models import OUTBOUND, LineType, Pace, Plan, PlannedLine
from outbound.deliveries.rules import Bay
from outbound.deliveries.services import bay, plans, progress
from warehouse.site import current_site
from wes_core.events.models import Alarm


class Tile(NamedTuple):
    """A berth or a waiting spot."""

    code: str
    state: str
    words: str
    row: PlannedLine | None = None


class Entry(NamedTuple):
    """A line in a plan's list."""

    row: PlannedLine
    words: str
    can_be_called: bool
    can_be_withdrawn: bool


def read() -> dict[str, Any]:
    site, today, shown = current_site(), plans.today(), progress.current_plans()
    places = bay.read_bay(site)
    # Shorter numbers first, so that 9 comes before 10.
    rows = sorted(progress.rows_in_full().filter(plan__in=shown), key=lambda row: (len(row.line_id), row.line_id))
    outbound = sorted((row for row in rows if row.pace in OUTBOUND), key=lambda row: row.call_no or 0)
    addressed = progress.current({row.line_id for row in rows})
    started = {plan.line_type for plan in shown if plan.date == today}
    alarms = Alarm.objects.open().filter(container_code__in=[row.handcart_id for row in outbound])
    return {
        "paused": site.paused,
        "to_start": [(value, label) for value, label in LineType.choices if value not in started],
        "berths": [_tile(code, places, outbound) for code in places.berths],
        "lane": [_tile(code, places, outbound) for code in places.lane],
        "queue": [row for row in outbound if not row.place_id],
        "outbound": len(outbound),
        "limit": bay.current_settings().max_outbound,
        "alarms": alarms.order_by("id"),
        "plans": [_sheet(plan, [row for row in rows if row.plan_id == plan.id], addressed) for plan in shown],
    }


def _location(row: PlannedLine) -> str | None:
    return row.cart.container.location_id if row.cart else None


def _tile(code: str, places: Bay, outbound: Sequence[PlannedLine]) -> Tile:
    if row := next((row for row in outbound if row.place_id == code), None):
        if row.pace == Pace.AT_BERTH:
            return Tile(code, "ready", _("Ready"), row)
        if row.trouble:
            return Tile(code, "trouble", row.get_trouble_display(), row)
        if _location(row) == code:
            return Tile(code, "standing", _("Waiting"), row)
        return Tile(code, "coming", _("On its way"), row)
    if row := next((row for row in outbound if _location(row) == code), None):
        return Tile(code, "coming", _("Leaving"), row)
    if code in places.disabled:
        return Tile(code, "closed", _("Disabled"))
    return Tile(code, "closed", _("Occupied")) if code in places.taken else Tile(code, "free", _("Free"))


def _sheet(plan: Plan, rows: Sequence[PlannedLine], addressed: dict[str, PlannedLine]) -> dict[str, Any]:
    return {
        "plan": plan,
        "entries": [_entry(row, addressed.get(row.line_id, row)) for row in rows],
        "has_lines_to_call": any(row.pace == Pace.NOT_CALLED and not row.withdrawn for row in rows),
        "going": sum(not row.withdrawn for row in rows),
        "handed_over": sum(row.pace == Pace.HANDED_OVER for row in rows),
    }


def _entry(row: PlannedLine, addressed: PlannedLine) -> Entry:
    if row.finished_at:
        return Entry(row, _("Withdrawn") if row.withdrawn else _("Handed over"), False, False)
    if addressed.id != row.id:
        return Entry(row, _("Open in %(plan)s") % {"plan": addressed.plan.delivery_no}, False, False)
    if row.pace in OUTBOUND:
        return Entry(row, row.get_trouble_display() or _whereabouts(row), False, True)
    if not row.cart or row.cart.container.left_at:
        return Entry(row, _("No cart in the building"), False, True)
    if row.cart.container.held:
        return Entry(row, _("Its cart is on hold"), False, True)
    return Entry(row, _("Not called"), True, True)


def _whereabouts(row: PlannedLine) -> str:
    if not row.place_id:
        return _("In the queue")
    return (_("At %(place)s") if _location(row) == row.place_id else _("To %(place)s")) % {"place": row.place_id}
