"""A task's steps on a time axis. It reads the task as the API gives it, which is also how the archive keeps it."""

from datetime import datetime, timedelta
from typing import Any, NamedTuple

from dispatch.models import Action
from dispatch.states import StepStatus

TICKS = 4


class Bar(NamedTuple):
    """In percent of the axis."""

    left: float
    width: float
    seconds: int

    @property
    def style(self) -> str:
        return f"left:{self.left:.2f}%;width:{self.width:.2f}%"

    @property
    def duration(self) -> timedelta:
        return timedelta(seconds=self.seconds)


class StepRow(NamedTuple):
    step: dict[str, Any]
    action: Any
    status: Any
    waited: Bar | None
    worked: Bar | None


class Axis(NamedTuple):
    ticks: list[datetime]
    rows: list[StepRow]


def moment(text: str | None) -> datetime | None:
    return datetime.fromisoformat(text) if text else None


def axis_of(task: dict[str, Any], now: datetime) -> Axis:
    """A step waits from the end of the one before it until it starts."""
    start, end = datetime.fromisoformat(task["created_at"]), moment(task["finished_at"]) or now
    span = max(end - start, timedelta(seconds=TICKS))

    def bar(since: datetime, until: datetime) -> Bar:
        length = max(until - since, timedelta())
        return Bar(100 * ((since - start) / span), 100 * (length / span), round(length.total_seconds()))

    rows, free = [], start
    for step in sorted(task["steps"], key=lambda step: step["seq_no"]):
        began, ended = moment(step["started_at"]), moment(step["ended_at"])
        is_later = step["status"] == StepStatus.PENDING and not began
        began = None if step["status"] == StepStatus.DUE else began  # It has been given up, and waits again.
        waited = None if is_later else bar(free, began or ended or end)
        worked = bar(began, ended or end) if began else None
        rows.append(StepRow(step, Action(step["action"]).label, StepStatus(step["status"]).label, waited, worked))
        free = ended or end
    return Axis([start + span * tick / TICKS for tick in range(TICKS + 1)], rows)
