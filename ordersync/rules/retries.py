"""When a source that did not answer is asked again."""

from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime

QUICK_RETRIES_S = (0.5, 1, 2)
LONGEST_PAUSE = timedelta(hours=24)


def is_passing(status: int) -> bool:
    """A 202 says that the answer is not ready yet."""
    return status in (202, 408, 425, 429) or status >= 500


def retry_at(retries_made: int, now: datetime) -> datetime | None:
    """None when the part counts as failed."""
    return now + timedelta(seconds=QUICK_RETRIES_S[retries_made]) if retries_made < len(QUICK_RETRIES_S) else None


def quiet_until(retry_after: str, now: datetime) -> datetime | None:
    """Reads a Retry-After header, which is seconds or an HTTP date."""
    try:
        if retry_after.replace(".", "", 1).isdecimal():
            return now + timedelta(seconds=min(float(retry_after), LONGEST_PAUSE.total_seconds()))
        until = parsedate_to_datetime(retry_after)
        return min(until.replace(tzinfo=until.tzinfo or UTC), now + LONGEST_PAUSE)
    except (ValueError, OverflowError):
        return None
