"""When an order is due."""

from datetime import UTC, datetime, time, timedelta, tzinfo


def next_cut_off(cut_off: time, after: datetime, zone: tzinfo) -> datetime:
    """One that the clocks pass twice counts the first time. One that they skip is late by as much as they skip."""
    today = after.astimezone(zone).date()
    days = (today + timedelta(days=days) for days in (-1, 0, 1, 2))
    return next(at for day in days if (at := datetime.combine(day, cut_off, zone).astimezone(UTC)) > after)
