"""Times as a source writes them: `iso`, `epoch_s`, `epoch_ms` or a strftime pattern."""

from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache
from typing import Any

from ordersync.rules.slicing import SECOND, Span

ISO = "iso"
MINUTE = timedelta(minutes=1)
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
UNITS = {"epoch_s": timedelta(seconds=1), "epoch_ms": timedelta(milliseconds=1)}


def write(time: datetime, form: str, zone: tzinfo) -> str:
    if form in UNITS:
        return str((time - EPOCH) // UNITS[form])
    local = time.astimezone(zone)
    return local.isoformat() if form == ISO else local.strftime(form)


def write_span(span: Span, form: str, zone: tzinfo) -> tuple[str, str]:
    """Where the clocks go back in or at the span, its wall times are widened to cover either reading of them."""
    start, end = (time.astimezone(zone) for time in span)
    offsets = [time.replace(fold=fold).utcoffset() or timedelta() for time in (start, end) for fold in (0, 1)]
    if "%" in form and "%z" not in form:
        return write(start, form, timezone(min(offsets))), write(end, form, timezone(max(offsets)))
    return write(span.start, form, zone), write(span.end, form, zone)


def read(value: Any, form: str, zone: tzinfo, fold: int = 0) -> datetime | None:
    """A time without an offset is in `zone`, and `fold` says which, if it comes twice. None if it is no time."""
    try:
        if form in UNITS:
            time = EPOCH + float(str(value)) * UNITS[form]
        elif form == ISO:
            time = datetime.fromisoformat(value.strip())
        else:
            time = datetime.strptime(str(value).strip(), form)  # noqa: DTZ007
        time = time.replace(tzinfo=time.tzinfo or zone, fold=fold).astimezone(UTC)
    except (ValueError, OverflowError, AttributeError):
        return None
    return time if 1900 <= time.year <= 9000 else None


def end_of_repeat(time: datetime, zone: tzinfo) -> datetime:
    """For a time in the second round of the hour that comes twice: the first full minute after that round."""
    time = time.replace(second=0, microsecond=0)
    while time.astimezone(zone).fold:
        time += MINUTE
    return time


@cache
def resolution(form: str) -> timedelta:
    """A second, or a minute for a format that has no seconds."""
    sample = datetime(2031, 11, 23, 17, 42, 1, tzinfo=UTC)
    return SECOND if read(write(sample, form, UTC), form, UTC) == sample else MINUTE


def is_exact(form: str) -> bool:
    """Whether the format tells one minute from another. A coarser one would hide orders from the overlap."""
    sample = datetime(2031, 11, 23, 17, 42, tzinfo=UTC)
    return read(write(sample, form, UTC), form, UTC) == sample
