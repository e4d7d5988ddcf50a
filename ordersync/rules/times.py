"""Times as a source writes them: `iso`, `epoch_s`, `epoch_ms` or a strftime pattern."""

from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import Any

from ordersync.rules.slicing import Span

ISO = "iso"
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
UNITS = {"epoch_s": timedelta(seconds=1), "epoch_ms": timedelta(milliseconds=1)}


def write(time: datetime, form: str, zone: tzinfo) -> str:
    if form in UNITS:
        return str((time - EPOCH) // UNITS[form])
    local = time.astimezone(zone)
    return local.isoformat() if form == ISO else local.strftime(form)


def write_span(span: Span, form: str, zone: tzinfo) -> tuple[str, str]:
    """Where the clocks go back inside the span, its wall times are widened, or it could end before it starts."""
    before, after = (time.astimezone(zone).utcoffset() or timedelta() for time in span)
    if after < before and "%" in form and "%z" not in form:
        return write(span.start, form, timezone(after)), write(span.end, form, timezone(before))
    return write(span.start, form, zone), write(span.end, form, zone)


def read(value: Any, form: str, zone: tzinfo) -> datetime | None:
    """A time without an offset is in `zone`. None if it is no such time."""
    try:
        if form in UNITS:
            time = EPOCH + float(str(value)) * UNITS[form]
        elif form == ISO:
            time = datetime.fromisoformat(value.strip())
        else:
            time = datetime.strptime(str(value).strip(), form)  # noqa: DTZ007
        time = time.replace(tzinfo=time.tzinfo or zone).astimezone(UTC)
    except (ValueError, OverflowError, AttributeError):
        return None
    return time if 1900 <= time.year <= 9000 else None


def is_exact(form: str) -> bool:
    """Whether the format tells one minute from another. A coarser one would hide orders from the overlap."""
    sample = datetime(2031, 11, 23, 17, 42, tzinfo=UTC)
    return read(write(sample, form, UTC), form, UTC) == sample
