"""Reading the steps that are due, a page at a time, at a cost that does not grow with their number."""

import heapq
import math
from collections.abc import Callable, Container, Iterator, Sequence
from datetime import datetime, timedelta
from itertools import dropwhile, islice
from typing import Any

from django.db.models import QuerySet

from dispatch.assignment.rules.ageing import PASSED_OVER_TIMES, Ages
from dispatch.assignment.rules.waits import Cause
from dispatch.models import Command, Step, Task
from dispatch.states import UNFINISHED, StepStatus
from wes_core import ids, limits
from wes_core.db.prepared import prepared

Reason = tuple[str, str]  # A stored cause and its subject.

UNEXPLAINED = ("", "")
PAGE = 100
OLDEST_OF_EACH_PRIORITY = 5
COLUMNS = (
    *("id", "task", "priority", "container", "container__location", "container__device_code", "container__held"),
    *("action", "start_point", "goal", "any_slot", "is_aside", "task__exit_rule_id"),
    *("device", "failed_on", "waiting_cause", "waiting_for"),
)


def _due(**filters: Any) -> QuerySet[Step, Any]:
    return Step.objects.filter(status=StepStatus.DUE, **filters).order_by("-priority", "task_id").values_list(*COLUMNS)


class _Queue:
    """Some of the due steps, by priority and then age."""

    def __init__(self, steps: Callable[[str, str], QuerySet[Step, Any]]) -> None:
        # Two reads, because each can then enter the index at its first row.
        self._equal = prepared(
            lambda cause, subject, priority, task: steps(cause, subject).filter(priority=priority, task__gt=task)[:PAGE]
        )
        self._lower = prepared(
            lambda cause, subject, priority: steps(cause, subject).filter(priority__lt=priority)[:PAGE]
        )

    def first(self, reason: Reason = UNEXPLAINED) -> list[Any]:
        return self._lower(*reason, limits.PRIORITY + 1)

    def after(self, row: Any, reason: Reason = UNEXPLAINED) -> list[Any]:
        rest = self._equal(*reason, row.priority, row.task)
        return rest if len(rest) == PAGE else (rest + self._lower(*reason, row.priority))[:PAGE]


# `in_line__in` keeps the equality that SQLite needs to use the index `pool`, and a bare `in_line` keeps it from that.
whole = _Queue(lambda cause, subject: _due(in_line__in=[True]))
_for_one_reason = _Queue(lambda cause, subject: _due(waiting_cause=cause, waiting_for=subject))


@prepared
def _for_later_subjects(cause: str, subject: str) -> QuerySet[Step, Any]:
    return _due(waiting_cause=cause, waiting_for__gt=subject).order_by("waiting_for")[:PAGE]


@prepared
def _for_later_causes(cause: str) -> QuerySet[Step, Any]:
    return _due(waiting_cause__gt=cause).order_by("waiting_cause", "waiting_for")[:PAGE]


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
def _next_busy_fleet(after: str) -> QuerySet[Step, str]:
    waiting = Step.objects.filter(status=StepStatus.DUE, waiting_cause=Cause.ALL_BUSY, waiting_for__gt=after)
    return waiting.order_by("waiting_for").values_list("waiting_for", flat=True)[:1]


@prepared
def _first_for(fleet: str, priority: float) -> QuerySet[Step, Any]:
    return _due(in_line=True, waiting_cause=Cause.ALL_BUSY, waiting_for=fleet, priority=priority)[:1]


@prepared
def _first_below(priority: float) -> QuerySet[Step, Any]:
    return _due(in_line__in=[True], priority__lt=priority)[:OLDEST_OF_EACH_PRIORITY]


@prepared
def _unfinished_up_to(task_id: int) -> QuerySet[Task, int]:
    return Task.objects.filter(status__in=UNFINISHED, id__lte=task_id).values_list("id", flat=True)[:1]


def is_full(page: Sequence[Any]) -> bool:
    return len(page) == PAGE


def pages_behind(page: Sequence[Any], lasting: Container[Reason]) -> Iterator[list[Any]]:
    """The queue after its first page. Of the steps that share a reason which is `lasting`, only a page is read."""
    few, by_reason, reason = [], [_sharing(UNEXPLAINED, ())], UNEXPLAINED
    while rows := _for_later_subjects(*reason) or _for_later_causes(reason[0]):
        reason = stored_reason(rows[-1])
        if is_full(rows):
            by_reason.append(_sharing(reason, lasting))
            rows = [row for row in rows if stored_reason(row) != reason]
        few += rows
    merged = heapq.merge(sorted(few, key=_place), *by_reason, key=_place)
    unread = dropwhile(lambda row: _place(row) <= _place(page[-1]), merged)
    while rows := list(islice(unread, PAGE)):
        yield rows


def _sharing(reason: Reason, lasting: Container[Reason]) -> Iterator[Any]:
    yield from (rows := _for_one_reason.first(reason))
    while is_full(rows) and reason not in lasting:
        yield from (rows := _for_one_reason.after(rows[-1], reason))


def stored_reason(row: Any) -> Reason:
    return row.waiting_cause, row.waiting_for


def _place(row: Any) -> tuple[int, int]:
    return -row.priority, row.task


def _first_for_each_fleet(priority: float) -> Iterator[Any]:
    fleet = ""
    while fleet := next(iter(_next_busy_fleet(fleet)), ""):
        yield from _first_for(fleet, priority)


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
            oldest = {row.id: row for row in (*heads, *_first_for_each_fleet(below)) if row.priority == below}
            yield from (row for row in oldest.values() if ages.of_task(row.task) > ages.overdue_above_s)
