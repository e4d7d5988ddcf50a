"""Cutting time into slices and parts, and deciding what a trigger does."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from enum import StrEnum
from itertools import pairwise
from typing import NamedTuple

SECOND = timedelta(seconds=1)


class Outcome(StrEnum):
    FIRST_RUN = "first_run"
    RUNNING = "running"
    RERUN = "rerun"
    NEXT_PERIOD = "next_period"
    UP_TO_DATE = "up_to_date"


class Span(NamedTuple):
    """The start is inside it, and the end is not."""

    start: datetime
    end: datetime


class Schedule(NamedTuple):
    start_at: datetime
    slice_s: int
    lag_s: int
    overlap_s: int
    resolution: timedelta = SECOND  # Of the times in a request.


class PartState(NamedTuple):
    key: int
    is_done: bool
    has_failed: bool
    lost_at: datetime | None  # When its worker, if not heard from, has died.


class Latest(NamedTuple):
    end: datetime
    parts: Sequence[PartState]


class Decision(NamedTuple):
    outcome: Outcome
    new_slice: Span | None = None
    parts_to_rerun: Sequence[int] = ()


def decide(plan: Schedule, latest: Latest | None, now: datetime) -> Decision:
    if latest and (unfinished := [part for part in latest.parts if not part.is_done]):
        stopped = stopped_parts(unfinished, now)
        return Decision(Outcome.RERUN, None, stopped) if len(stopped) == len(unfinished) else Decision(Outcome.RUNNING)
    span = slice_from(latest.end if latest else plan.start_at, plan)
    if span.end > horizon(plan, now):
        return Decision(Outcome.UP_TO_DATE)
    return Decision(Outcome.NEXT_PERIOD if latest else Outcome.FIRST_RUN, span)


def stopped_parts(parts: Sequence[PartState], now: datetime) -> list[int]:
    return [part.key for part in parts if part.has_failed or (part.lost_at and part.lost_at <= now)]


def horizon(plan: Schedule, now: datetime) -> datetime:
    """What is later than this may still be changing upstream."""
    return now - plan.lag_s * SECOND


def slice_from(start: datetime, plan: Schedule) -> Span:
    return Span(start, start + plan.slice_s * SECOND)


def slices_due(plan: Schedule, synced_until: datetime, now: datetime) -> int:
    return max(0, (horizon(plan, now) - synced_until) // (plan.slice_s * SECOND))


def split(span: Span, count: int) -> list[Span]:
    """On whole seconds where the span is long enough, since many sources know no finer time."""
    length = span.end - span.start
    unit = SECOND if length >= count * SECOND else timedelta.resolution
    cuts = {span.start + length // unit * number // count * unit for number in range(count)}
    return [Span(*pair) for pair in pairwise([*sorted(cuts), span.end])]


def margin(plan: Schedule) -> timedelta:
    """Every part reads this much before its start, since a source may leave out both of its bounds."""
    return plan.resolution if plan.overlap_s else timedelta()


def overlap_start(start: datetime, plan: Schedule) -> datetime:
    """Only the margin reaches before `start_at`: those orders were left out on purpose."""
    return min(start - margin(plan), max(plan.start_at - margin(plan), start - plan.overlap_s * SECOND))


def is_only_in_margin(updated_at: datetime | None, first_wanted: datetime, plan: Schedule) -> bool:
    """Twice the margin, because the request rounds its start down."""
    return updated_at is not None and first_wanted - 2 * margin(plan) < updated_at < first_wanted


def is_far_behind(plan: Schedule, lag: timedelta, every_s: float | None, alarm_after_s: int) -> bool:
    """A sound source lags too: a slice must end, settle, and meet its trigger."""
    return lag.total_seconds() > plan.slice_s + plan.lag_s + (every_s or 0) + alarm_after_s
