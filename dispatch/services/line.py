"""Reading the steps that are due, a page at a time, at a cost that does not grow with their number."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from datetime import datetime, timedelta
from itertools import chain
from typing import Any

from django.db.models import QuerySet

from dispatch.models import Command, Step, Task
from dispatch.rules.ageing import PASSED_OVER_TIMES, Ages
from dispatch.rules.waits import Cause
from dispatch.states import UNFINISHED, StepStatus
from wes_site.core import ids, limits
from wes_site.core.queries import prepared

PAGE = 100
OLDEST_OF_EACH_PRIORITY = 5
COLUMNS = (
    *("id", "task", "priority", "container", "container__location", "container__device_code", "container__held"),
    *("action", "start_point", "goal", "any_slot", "is_aside", "task__exit_rule_id"),
    *("device", "failed_on", "waiting_cause", "waiting_for"),
)
HINDRANCES = ["", *(cause.value for cause in Cause if cause not in (Cause.FULL, Cause.ALL_BUSY))]


def _due(**filters: Any) -> QuerySet[Step, Any]:
    return Step.objects.filter(status=StepStatus.DUE, **filters).order_by("-priority", "task_id").values_list(*COLUMNS)


class _Line:
    """Some of the steps that are in line, by priority and then age."""

    def __init__(self, steps: Callable[[str], QuerySet[Step, Any]]) -> None:
        # Two reads, because each can then enter the index at its first row.
        self._equal = prepared(
            lambda place, priority, task: steps(place).filter(priority=priority, task__gt=task)[:PAGE]
        )
        self._lower = prepared(lambda place, priority: steps(place).filter(priority__lt=priority)[:PAGE])

    def below(self, priority: int, place: str = "") -> list[Any]:
        return self._lower(place, priority)

    def after(self, row: Any, place: str = "") -> list[Any]:
        rest = self._equal(place, row.priority, row.task)
        return rest if len(rest) == PAGE else (rest + self.below(row.priority, place))[:PAGE]


# `in_line__in` keeps the equality that SQLite needs to use the index `pool`, and a bare `in_line` keeps it from that.
_whole = _Line(lambda place: _due(in_line__in=[True]))
_for_a_vehicle = _Line(lambda place: _due(in_line=True, waiting_cause=Cause.ALL_BUSY, waiting_for=""))
_for_room = _Line(lambda place: _due(in_line=True, waiting_cause=Cause.FULL, waiting_for=place))
_for_anything_else = _Line(lambda place: _due(in_line=True, waiting_cause__in=HINDRANCES))


@prepared
def out_of_line() -> QuerySet[Step, Any]:
    return _due(in_line__in=[False])


@prepared
def unexplained() -> QuerySet[Step, Any]:
    return _due(waiting_cause="").order_by()[: limits.BATCH]


@prepared
def last_served() -> QuerySet[Command, Any]:
    commands = Command.objects.filter(step__isnull=False).order_by("-id")
    return commands.values_list("task", flat=True)[:PASSED_OVER_TIMES]


@prepared
def _next_full_place(after: str) -> QuerySet[Step, str]:
    waiting = Step.objects.filter(status=StepStatus.DUE, waiting_cause=Cause.FULL, waiting_for__gt=after)
    return waiting.order_by("waiting_for").values_list("waiting_for", flat=True)[:1]


@prepared
def _first_for_a_vehicle(priority: int) -> QuerySet[Step, Any]:
    return _due(in_line=True, waiting_cause=Cause.ALL_BUSY, waiting_for="", priority=priority)[:1]


@prepared
def _first_below(priority: int) -> QuerySet[Step, Any]:
    return _due(in_line__in=[True], priority__lt=priority)[:OLDEST_OF_EACH_PRIORITY]


@prepared
def _unfinished_up_to(task_id: int) -> QuerySet[Task, int]:
    return Task.objects.filter(status__in=UNFINISHED, id__lte=task_id).values_list("id", flat=True)[:1]


def is_full(page: Sequence[Any]) -> bool:
    return len(page) == PAGE


def first_page() -> list[Any]:
    return _whole.below(limits.PRIORITY + 1)


def next_page(last: Any, still_full: Collection[str]) -> list[Any]:
    """Leaves out the steps that wait for a place which is still full, without reading past them one by one."""
    if not still_full:
        return _whole.after(last)
    pages, place = [_for_a_vehicle.after(last), _for_anything_else.after(last)], ""
    while place := next(iter(_next_full_place(place)), ""):
        if place not in still_full:
            pages.append(_for_room.after(last, place))
    return sorted(chain(*pages), key=lambda row: (-row.priority, row.task))[:PAGE]


def overdue_behind(page: Sequence[Any], ages: Ages, now: datetime) -> Iterator[Any]:
    """The oldest overdue steps of each priority that the page does not reach."""
    if ages.overdue_above_s == math.inf or not _unfinished_up_to(
        ids.first_at(now - timedelta(seconds=ages.overdue_above_s))
    ):
        return
    below = page[-1].priority
    while heads := _first_below(below):
        below = heads[0].priority
        if ages.of_task(heads[0].task) > ages.overdue_above_s:
            # The very oldest may be stuck for good, so the first that waits only for a vehicle is added.
            oldest = {row.id: row for row in (*heads, *_first_for_a_vehicle(below)) if row.priority == below}
            yield from (row for row in oldest.values() if ages.of_task(row.task) > ages.overdue_above_s)
