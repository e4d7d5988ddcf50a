"""What the delivery board shows."""

from datetime import date, datetime, time
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from django.db.models import Q
from django.utils.translation import gettext as _

from dispatch.models import Task
from dispatch.states import Status
from outbound.deliveries.models import (
    OUTBOUND,
    Handcart,
    Handover,
    LineType,
    Pace,
    Plan,
    PlannedLine,
    PlanStatus,
    Trouble,
)
from outbound.deliveries.services import bay, calls, plans, progress
from warehouse.models import Container
from warehouse.site import current_site
from wes_core.events.models import Alarm


class Tile(NamedTuple):
    """A berth or a waiting spot."""

    code: str
    state: str
    words: str
    row: PlannedLine | None = None

    @property
    def to_approve(self) -> Handover | None:
        return getattr(self.row, "handover", None) if self.can_be_handed_over else None

    @property
    def can_be_handed_over(self) -> bool:
        return bool(self.row and self.row.pace == Pace.AT_BERTH and self.row.trouble != Trouble.CART_HELD)


class ListedLine(NamedTuple):
    """A line in a plan's list."""

    row: PlannedLine
    words: str
    can_be_called: bool = False
    can_be_withdrawn: bool = False
    has_trouble: bool = False
    can_go_again: bool = False


class StartButton(NamedTuple):
    plan: Plan  # Not stored.
    withdraws: str


def read() -> dict[str, Any]:
    return _Board().context()


class _Board:
    def __init__(self) -> None:
        self.site, self.today, self.plans = current_site(), plans.today(), progress.current_plans()
        self.bay = bay.read_bay(self.site)
        rows = progress.detailed_rows().filter(plan__in=self.plans)
        # Shorter numbers first, so that 9 comes before 10.
        self.rows = sorted(rows, key=lambda row: (len(row.line_id), row.line_id, row.trip_no))
        self.settings = bay.current_settings()
        self.outbound = sorted((row for row in self.rows if row.pace in OUTBOUND), key=lambda row: row.call_no or 0)
        self.queue = [row for row in self.outbound if not row.place_id]
        self.addressed = progress.current({row.line_id for row in self.rows})
        self.returning = _returning()
        returns = Task.objects.unfinished().filter(container__any_of=list(self.returning))
        failed = returns.filter(Q(status=Status.EXCEPTION) | Q(retry_count__gt=0))
        self.failed_returns = set(failed.values_list("container", flat=True))
        standing = Container.objects.filter(location__any_of=[*self.bay.berths, *self.bay.lane])
        self.standing = dict(standing.values_list("location", "code"))

    def context(self) -> dict[str, Any]:
        started = {plan.line_type for plan in self.plans if plan.date == self.today}
        carts = [*(row.handcart_id for row in self.outbound), *self.returning]
        lists = [self._plan_list(plan) for plan in self.plans]
        return {
            "paused": self.site.paused,
            "to_start": [_start_button(kind, self.today) for kind in LineType.values if kind not in started],
            "berths": [self._tile(code) for code in self.bay.berths],
            "lane": [self._tile(code) for code in self.bay.lane],
            "queue": self.queue,
            "outbound": len(self.outbound),
            "limit": self.settings.max_outbound,
            "settings": self.settings,
            "to_take_back": self._to_take_back(),
            "alarms": Alarm.objects.open().filter(container_code__any_of=carts).order_by("id"),
            "plans": [one for one in lists if one["is_open"] or one["plan"].date == self.today],
        }

    def _to_take_back(self) -> list[Handover]:
        """The carts that are out, and those that came in without the checks that the site requires."""
        due = list(Handover.objects.out().detailed())
        if self.settings.require_cart_scan or self.settings.require_crew:
            midnight = datetime.combine(self.today, time(), ZoneInfo(self.site.timezone))
            recent = Q(trip__plan__in=self.plans) | Q(returned_at__gte=midnight)
            due += Handover.objects.detailed().filter(recent, returned_by="", returned_at__isnull=False)
        return sorted(due, key=lambda handover: -handover.id)

    def _tile(self, code: str) -> Tile:
        there = self.standing.get(code)
        if row := next((row for row in self.outbound if row.place_id == code), None):
            if row.trouble:
                return Tile(code, "trouble", row.get_trouble_display(), row)
            if row.pace == Pace.AT_BERTH:
                return Tile(code, "ready", _("Awaits approval") if hasattr(row, "handover") else _("Ready"), row)
            if _location(row) == code:
                return Tile(code, "standing", _("Waiting"), row)
            return Tile(code, "coming", _("On its way"), row)
        if row := next((row for row in self.outbound if _location(row) == code), None):
            return Tile(code, "coming", _("Leaving"), row)
        if there and (row := self.returning.get(there)):
            return Tile(code, "trouble" if there in self.failed_returns else "coming", self._return_words(there), row)
        if there:
            return Tile(code, "closed", _("Occupied by %(code)s") % {"code": there})
        if code in self.bay.disabled:
            return Tile(code, "closed", _("Disabled"))
        if code in self.bay.taken:
            return Tile(code, "closed", _("Kept for another task"))
        return Tile(code, "free", _("Free"))

    def _return_words(self, cart: str) -> str:
        if cart in self.failed_returns:
            return _("Withdrawn. Its return failed")
        return _("Withdrawn. Returning to storage")

    def _plan_list(self, plan: Plan) -> dict[str, Any]:
        rows = [row for row in self.rows if row.plan_id == plan.id]
        is_open = any(not row.finished_at for row in rows)
        lines = [self._listed(row) for row in rows]
        return {
            "plan": plan,
            "lines": lines,
            "is_open": is_open,
            "is_canceled": plan.status == PlanStatus.CANCELED,
            # The plan itself completes when its last cart reaches a berth. To a crew, that is not the end.
            "is_done": plan.status == PlanStatus.COMPLETED and not (is_open or self.outbound),
            "has_lines_to_call": any(line.can_be_called for line in lines),
            "going": sum(not row.withdrawn for row in rows),
            "handed_over": sum(row.pace == Pace.HANDED_OVER for row in rows),
            "withdrew": plans.abridged(plan.withdrawn_line_nos()),
        }

    def _listed(self, row: PlannedLine) -> ListedLine:
        if self.returning.get(cart := row.handcart_id or "") == row:
            return ListedLine(row, self._return_words(cart), has_trouble=cart in self.failed_returns)
        if row.withdrawn:
            return ListedLine(row, _("Withdrawn"))
        if row.finished_at:
            is_back = hasattr(row, "handover") and row.handover.returned_at
            is_latest = self.addressed.get(row.line_id) == row and row.plan.status != PlanStatus.CANCELED
            return ListedLine(row, _("Returned") if is_back else _("Handed over"), can_go_again=is_latest)
        if row.pace in OUTBOUND:
            words = row.get_trouble_display() or self._whereabouts(row)
            return ListedLine(row, words, can_be_withdrawn=True, has_trouble=bool(row.trouble))
        obstacle = self._why_not_callable(row)
        return ListedLine(row, obstacle or _("Not called"), can_be_called=not obstacle, can_be_withdrawn=True)

    def _why_not_callable(self, row: PlannedLine) -> str:
        if (addressed := self.addressed.get(row.line_id, row)) != row:
            return _("Open in %(plan)s") % {"plan": addressed.plan.delivery_no}
        if not row.cart or row.cart.container.left_at or row.cart.container.is_lost:
            return _("No cart in the building")
        return _("Its cart is on hold") if row.cart.container.held else ""

    def _whereabouts(self, row: PlannedLine) -> str:
        if not row.place_id:
            return _("No. %(position)d in the queue") % {"position": self.queue.index(row) + 1}
        return (_("At %(place)s") if _location(row) == row.place_id else _("To %(place)s")) % {"place": row.place_id}


def _location(row: PlannedLine) -> str | None:
    return row.cart.container.location_id if row.cart else None


def _returning() -> dict[str, PlannedLine]:
    """The carts that are not back in storage yet, each with the line that was withdrawn last."""
    carts = list(Handcart.objects.filter(must_return=True).values_list("container", flat=True))
    rows = progress.detailed_rows().filter(handcart__any_of=carts, withdrawn=True).order_by("finished_at")
    return {str(row.handcart_id): row for row in rows}


def _start_button(line_type: str, today: date) -> StartButton:
    left_overs = calls.left_overs(line_type, plans.active_lines(line_type))
    return StartButton(
        Plan(date=today, line_type=line_type), plans.abridged(sorted({row.line_id for row in left_overs}))
    )
