"""Following a counter that the carrier sets back to zero each month."""

from datetime import datetime
from typing import NamedTuple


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
    if read_before and (read_before.year, read_before.month) != (now.year, now.month):
        # On the first, the carrier may not have got round to it yet.
        return reading < before or now.day > 1
    # A slight fall is the carrier correcting its count. A deep one is a billing month that starts on another day.
    return reading < before / 2
