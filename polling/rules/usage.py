"""Following a counter that the carrier sets back to zero each month."""

from datetime import datetime, timedelta
from typing import NamedTuple

LONGEST_MONTH = timedelta(days=31)


class Usage(NamedTuple):
    used_mb: float
    last_month_used_mb: float
    total_used_mb: float


def after_reading(usage: Usage, reading: float, read_before: datetime | None, now: datetime) -> Usage:
    """Both times are in the site's zone."""
    if _was_reset(usage.used_mb, reading, read_before, now):
        return Usage(reading, usage.used_mb, round(usage.total_used_mb + reading, 6))
    return Usage(reading, usage.last_month_used_mb, round(usage.total_used_mb + reading - usage.used_mb, 6))


def _was_reset(before: float, reading: float, read_before: datetime | None, now: datetime) -> bool:
    """The calendar proves nothing, since a carrier's month may start on any day. A slight fall is a correction."""
    if read_before and now - read_before > LONGEST_MONTH:
        return reading != before
    is_new_month = read_before and (read_before.year, read_before.month) != (now.year, now.month)
    return reading < before * (0.95 if is_new_month else 0.5)
