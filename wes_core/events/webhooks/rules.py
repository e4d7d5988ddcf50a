"""Which events a subscription gets, when a delivery is tried again, and when a receiver is left alone."""

import random
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from http import HTTPStatus
from typing import NamedTuple

from wes_core.labels import EVENT_TYPES

QUICK_RETRIES_S = (2, 5, 10)
LATER_RETRIES_S = tuple(60 * minutes for minutes in (1, 5, 30, 60, 120, 240, 480, 720))
JITTER = 0.1  # It only shortens a wait, so no retry comes later than documented.
# Short enough that the quick retries fit into 30 s even when the receiver never answers.
QUICK_TIMEOUT_S = 8
TIMEOUT_S = 15

OVERLOADED = (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.BAD_GATEWAY, HTTPStatus.GATEWAY_TIMEOUT)
SHORTEST_PAUSE, LONGEST_PAUSE = timedelta(seconds=2), timedelta(minutes=1)
LONGEST_ASKED_S = 86_400
DOWN_AFTER = timedelta(minutes=1)
ALARMING_PAUSE = timedelta(minutes=5)


class Reply(NamedTuple):
    error: str = ""  # Empty when the receiver accepted.
    status: int | None = None
    retry_after_s: float = 0

    @property
    def asked_wait(self) -> timedelta:
        return timedelta(seconds=min(self.retry_after_s, LONGEST_ASKED_S))


def is_wanted(event_type: str, types: Sequence[str]) -> bool:
    """No types means all. `order.*` means all that start with `order.`."""
    return not types or any(
        event_type.startswith(wanted[:-1]) if wanted.endswith("*") else event_type == wanted for wanted in types
    )


def unknown_among(types: Iterable[str]) -> list[str]:
    return [wanted for wanted in types if not any(is_wanted(known, [wanted]) for known in EVENT_TYPES)]


def timeout_s(attempts_made: int) -> float:
    return QUICK_TIMEOUT_S if attempts_made < len(QUICK_RETRIES_S) else TIMEOUT_S


def retry_at(attempts_made: int, last_began: datetime, reply: Reply, now: datetime) -> datetime | None:
    """None when it is time to give up."""
    waits = QUICK_RETRIES_S + LATER_RETRIES_S
    if attempts_made > len(waits):
        return None
    wait = timedelta(seconds=waits[attempts_made - 1] * random.uniform(1 - JITTER, 1))
    return max(last_began + wait, now + reply.asked_wait)


def pause_after(reply: Reply, failing_for: timedelta) -> timedelta:
    """How long the receiver gets nothing at all. A pause as long as the trouble has lasted doubles each time."""
    if reply.asked_wait or reply.status not in OVERLOADED:
        return reply.asked_wait
    return min(max(failing_for, SHORTEST_PAUSE), LONGEST_PAUSE)


def is_down(failing_since: datetime | None, paused_until: datetime | None, now: datetime) -> bool:
    """A long pause counts at once, since no attempt will come to show that the trouble lasts."""
    if failing_since is None:
        return False
    return now - failing_since >= DOWN_AFTER or (paused_until or now) - now > ALARMING_PAUSE
