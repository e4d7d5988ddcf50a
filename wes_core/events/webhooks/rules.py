"""Which events a subscription gets, and when a delivery is tried again."""

from collections.abc import Sequence
from datetime import datetime, timedelta

QUICK_RETRIES_S = (2, 5, 10)
LATER_RETRIES_S = tuple(60 * minutes for minutes in (1, 5, 30, 60, 120, 240, 480, 720))
# Short enough that the quick retries fit into 30 s even when the receiver never answers.
QUICK_TIMEOUT_S = 8
TIMEOUT_S = 15


def is_wanted(event_type: str, types: Sequence[str]) -> bool:
    """No types means all. `order.*` means all that start with `order.`."""
    return not types or any(
        event_type.startswith(wanted[:-1]) if wanted.endswith("*") else event_type == wanted for wanted in types
    )


def timeout_s(attempts_made: int) -> float:
    return QUICK_TIMEOUT_S if attempts_made < len(QUICK_RETRIES_S) else TIMEOUT_S


def retry_at(attempts_made: int, last_began: datetime) -> datetime | None:
    """None when it is time to give up."""
    waits = QUICK_RETRIES_S + LATER_RETRIES_S
    return last_began + timedelta(seconds=waits[attempts_made - 1]) if attempts_made <= len(waits) else None
