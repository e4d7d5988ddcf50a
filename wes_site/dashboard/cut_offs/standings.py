"""How each group stands today: its counts as they are now, and its finish as the latest forecast has it."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Count, F, Min, Q
from django.urls import reverse
from django.utils.timezone import localtime
from django.utils.translation import gettext_lazy as _

from outbound.orders.models import SHIPPED, UNFINISHED_ORDER, Order, OrderGroup, OrderStatus
from wes_site.dashboard.waiting.fixes.offers import Fix
from wes_site.forecast.models import Forecast, GroupOutlook

# An order that is due today may have been picked this long before the day began.
PICKED_AHEAD = timedelta(days=3)
OUTDATED_AFTER = timedelta(minutes=10)
# In the order in which they are shown.
STATES = {
    "at_risk": _("At risk"),
    "late": _("Late"),
    "held": _("On hold"),
    "unknown": _("No forecast yet"),
    "on_time": _("On schedule"),
    "undated": _("No due time"),
    "done": _("Done"),
}


@dataclass
class Standing:
    name: str  # Blank for the orders that have a due time and no group.
    now: datetime
    is_held: bool = False
    due_at: datetime | None = None  # The earliest among its unfinished orders.
    open: int = 0
    short: int = 0
    held: int = 0
    overdue: int = 0
    due_later: int = 0  # After today.
    done: int = 0
    done_short: int = 0
    done_late: int = 0
    outlook: GroupOutlook | None = None

    @property
    def unfinished(self) -> int:
        return self.open + self.short

    @property
    def total(self) -> int:
        return self.unfinished + self.done

    @property
    def state(self) -> str:
        if self.overdue:
            return "late"
        if self.outlook and self.outlook.orders_late:
            return "at_risk"
        if self.is_held:
            return "held"
        if not self.unfinished:
            return "done"
        if not self.due_at:
            return "undated"
        return "on_time" if self.outlook and self.outlook.due_at else "unknown"

    @property
    def label(self) -> Any:
        return STATES[self.state]

    @property
    def is_in_trouble(self) -> bool:
        return self.state in ("late", "at_risk")

    @property
    def minutes_left(self) -> int:
        return int((self.due_at - self.now).total_seconds() // 60) if self.due_at else 0

    @property
    def minutes_off(self) -> int | None:
        """To spare, or too late. Rounded towards the bad side."""
        return None if not self.outlook or self.outlook.spare_s is None else abs(int(self.outlook.spare_s // 60))

    @property
    def fixes(self) -> list[Fix]:
        if not self.name:
            return []
        changes = ["hurry-group", "group-priority", "group-due-time"] if self.unfinished else []
        actions = ["release-group", *changes] if self.is_held else [*changes, "hold-group"] if changes else []
        return [Fix(action, self.name) for action in actions]

    @property
    def orders_url(self) -> str:
        query = {"group": self.name} if self.name else {"group__isnull": "True", "due_at__isnull": "False"}
        return reverse("admin:outbound_order_changelist", query=query)


def of_today(now: datetime, forecast: Forecast | None) -> list[Standing]:
    """The groups that have work, are held, or have had orders finished today. Those in trouble come first."""
    today = localtime(now).replace(hour=0, minute=0, second=0, microsecond=0)
    held = set(OrderGroup.objects.filter(held=True).values_list("name", flat=True))
    counts: dict[str, dict[str, Any]] = {name: {} for name in held}
    for row in (*_unfinished(now, today + timedelta(days=1)), *_finished(today)):
        counts.setdefault(row.pop("group") or "", {}).update({name.rstrip("_"): value for name, value in row.items()})
    standings = [Standing(name, now, name in held, **values) for name, values in counts.items()]
    if forecast and forecast.taken_at and now - forecast.taken_at < OUTDATED_AFTER:
        for one in standings:
            one.outlook = forecast.groups.get(one.name) if one.unfinished else None
    places = list(STATES)
    return sorted(standings, key=lambda one: (places.index(one.state), one.due_at or now, one.name))


def _counts(**conditions: Q) -> dict[str, Count]:
    return {name: Count("id", filter=condition) for name, condition in conditions.items()}


def _shown() -> Any:
    return Order.objects.exclude(group=None, due_at=None).values("group")


def _unfinished(now: datetime, tomorrow: datetime) -> Any:
    """A name ends in _ where the order has a field of that name."""
    is_open, is_short = Q(status=OrderStatus.OPEN), Q(status=OrderStatus.SHORT)
    counts = _counts(
        open=is_open, short=is_short, held_=Q(held=True), overdue=Q(due_at__lt=now), due_later=Q(due_at__gte=tomorrow)
    )
    return _shown().filter(status__in=UNFINISHED_ORDER).annotate(due_at_=Min("due_at"), **counts)


def _finished(today: datetime) -> Any:
    recent = _shown().filter(status__in=SHIPPED, finished_at__gte=today - PICKED_AHEAD)
    counts = _counts(done_short=Q(status=OrderStatus.CLOSED), done_late=Q(finished_at__gt=F("due_at")))
    return recent.filter(Q(finished_at__gte=today) | Q(due_at__gte=today)).annotate(done=Count("id"), **counts)
