"""The states of tasks and steps, and the one table of a task's legal changes."""

from collections import deque
from functools import cache

from django.db import models
from django.utils.translation import gettext_lazy as _


class Status(models.TextChoices):
    CREATED = "CREATED", _("Created")
    POOLED = "POOLED", _("In the pool")
    DISPATCHED = "DISPATCHED", _("Dispatched")
    EXECUTING = "EXECUTING", _("Executing")
    COMPLETED = "COMPLETED", _("Completed")
    SUSPENDED = "SUSPENDED", _("Suspended")
    EXCEPTION = "EXCEPTION", _("Exception")
    CANCELED = "CANCELED", _("Cancelled")


TRANSITIONS: dict[str, tuple[str, ...]] = {
    Status.CREATED: (Status.POOLED, Status.CANCELED),
    Status.POOLED: (Status.DISPATCHED, Status.EXCEPTION, Status.CANCELED),
    Status.DISPATCHED: (Status.EXECUTING, Status.EXCEPTION),
    Status.EXECUTING: (Status.COMPLETED, Status.SUSPENDED, Status.EXCEPTION),
    Status.SUSPENDED: (Status.EXECUTING, Status.EXCEPTION),
    Status.EXCEPTION: (Status.POOLED, Status.CANCELED),
    Status.COMPLETED: (),
    Status.CANCELED: (),
}
FINISHED = (Status.COMPLETED, Status.CANCELED)
UNFINISHED = tuple(status for status in Status if status not in FINISHED)


@cache
def legal_path(start: str, goal: str) -> tuple[str, ...] | None:
    """The fewest changes that lead from one state to another."""
    ways: deque[tuple[str, tuple[str, ...]]] = deque([(start, ())])
    while ways:
        state, way = ways.popleft()
        if state == goal:
            return way
        ways.extend((following, (*way, following)) for following in TRANSITIONS[state] if following not in way)
    return None


class Request(models.TextChoices):
    """What someone asked of a task, kept until it is safe to do."""

    CANCEL = "cancel", _("Cancel")
    SUSPEND = "suspend", _("Suspend")
    RETRY = "retry", _("Retry")
    HOLD = "hold", _("Hold")


class StepStatus(models.TextChoices):
    PENDING = "PENDING", _("Later")
    DUE = "DUE", _("Due")
    SENT = "SENT", _("Sent")
    RUNNING = "RUNNING", _("Running")
    FAILED = "FAILED", _("Needs a person")
    FINISHED = "FINISHED", _("Finished")
    SKIPPED = "SKIPPED", _("Skipped")


ACTIVE_STEP = (StepStatus.SENT, StepStatus.RUNNING)
ENDED_STEP = (StepStatus.FINISHED, StepStatus.SKIPPED)


class Outcome(models.TextChoices):
    """How a command ended."""

    FINISHED = "finished", _("Finished")
    FAILED = "failed", _("Failed")
    CANCELED = "canceled", _("Given up")
    DONE_BY_HAND = "done_by_hand", _("Finished, says a person")
    FAILED_BY_HAND = "failed_by_hand", _("Not done, says a person")


class Withdrawal(models.TextChoices):
    """Why a command is being taken back."""

    UNACKNOWLEDGED = "unacknowledged", _("It was not acknowledged")
    OVERRUN = "overrun", _("It took too long")
    FORGOTTEN = "forgotten", _("The device no longer knows of it")
    REQUESTED = "requested", _("It is no longer wanted")
