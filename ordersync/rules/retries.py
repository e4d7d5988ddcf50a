"""When a source that did not answer is asked again."""

from datetime import datetime, timedelta

QUICK_RETRIES_S = (0.5, 1, 2)
LONGEST_PAUSE = timedelta(hours=24)


def is_passing(status: int) -> bool:
    """A 202 says that the answer is not ready yet."""
    return status in (202, 408, 425, 429) or status >= 500


def retry_at(retries_made: int, now: datetime) -> datetime | None:
    """None when the part counts as failed."""
    return now + timedelta(seconds=QUICK_RETRIES_S[retries_made]) if retries_made < len(QUICK_RETRIES_S) else None


def quiet_until(seconds_asked: float, now: datetime) -> datetime | None:
    return now + timedelta(seconds=min(seconds_asked, LONGEST_PAUSE.total_seconds())) if seconds_asked else None
