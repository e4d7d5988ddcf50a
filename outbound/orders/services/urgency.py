"""Keeping each order's `urgency` true to its due time, at a cost that does not grow with the pool."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.db.models import Count, OuterRef, QuerySet, Subquery

from dispatch.engine_pass import Moment
from dispatch.models import Action, Command
from outbound.orders.due_times import DueOrder, Urgency, pace_of, urgencies
from outbound.orders.models import TO_BE_ON_TIME, Allocation, Order
from outbound.orders.services import trips
from wes_core import clock
from wes_core.db.prepared import prepared

WINDOW = 1000  # So many orders are judged, the earliest due first.
COMMANDS_FOR_PACE = 600
LOOK_AGAIN_AFTER = timedelta(seconds=1)
JUDGE_AGAIN_AFTER = timedelta(seconds=20)
AT_RISK = [one.value for one in Urgency if one.is_at_risk]


class Change(NamedTuple):
    order: int
    urgency: Urgency


def _dated() -> QuerySet[Order]:
    return Order.objects.filter(TO_BE_ON_TIME)


@prepared
def _unjudged(set_aside: Collection[int]) -> QuerySet[Order, Any]:
    return (
        _dated()
        .filter(urgency=Urgency.UNJUDGED.value)
        .exclude(id__any_of=set_aside)
        .values_list("id", "due_at")[:WINDOW]
    )


@prepared
def _newly_late(now: datetime, set_aside: Collection[int]) -> QuerySet[Order, int]:
    late = _dated().filter(urgency=Urgency.NONE.value, due_at__lte=now).exclude(id__any_of=set_aside)
    return late.values_list("id", flat=True)[:WINDOW]


@prepared
def _at_risk() -> QuerySet[Order, Any]:
    return _dated().filter(urgency__in=AT_RISK).values_list("id", "due_at")


@prepared
def _next_due(now: datetime) -> QuerySet[Order, Any]:
    lines = Allocation.objects.open().filter(order=OuterRef("id")).values("order").annotate(count=Count("*"))
    upcoming = _dated().filter(due_at__gt=now).annotate(to_pick=Subquery(lines.values("count")))
    return upcoming.order_by("due_at", "id").values_list("id", "due_at", "urgency", "to_pick")[:WINDOW]


@prepared
def _latest_commands() -> QuerySet[Command, Any]:
    return Command.objects.order_by("-id").values_list("created_at", "action")[:COMMANDS_FOR_PACE]


class Judge:
    def __init__(self) -> None:
        self._looked_at: datetime | None = None
        self._judged_at: datetime | None = None

    def look_again(self) -> None:
        """At once, so that new orders are judged before any of them takes a slot."""
        self._looked_at = None

    def changes(self, moment: Moment) -> list[Change]:
        if clock.is_within(LOOK_AGAIN_AFTER, self._looked_at, now := moment.now):
            return []
        self._looked_at, unjudged = now, _unjudged(moment.set_aside_ids)
        if not unjudged and clock.is_within(JUDGE_AGAIN_AFTER, self._judged_at, now):
            return []
        # Each of these has no risk, unless it is among the next that are due.
        new = {key: Urgency.LATE if due_at <= now else Urgency.NONE for key, due_at in (*unjudged, *_at_risk())}
        new |= dict.fromkeys(_newly_late(now, moment.set_aside_ids), Urgency.LATE)
        if rows := _next_due(now):
            pace = pace_of([(at, action == Action.PICK) for at, action in _latest_commands()])
            due = [
                DueOrder(row.id, (row.due_at - now).total_seconds(), row.to_pick or 1, row.urgency in AT_RISK)
                for row in rows
            ]
            new |= urgencies(due, pace, more_follow=len(rows) == WINDOW)
        settled = {row.id for row in rows if row.urgency == new[row.id]}.union(moment.set_aside_ids)
        self._judged_at = now
        return [Change(key, urgency) for key, urgency in new.items() if key not in settled]


def store(changes: Sequence[Change], moment: Moment) -> None:
    by_urgency = defaultdict(list)
    for key, urgency in changes:
        by_urgency[urgency].append(key)
    for urgency, keys in by_urgency.items():
        Order.objects.filter(id__any_of=keys).update(urgency=urgency.value)
    trips.follow([change.order for change in changes], moment.site)
