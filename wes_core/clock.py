"""The one source of time, so that the simulator can replace it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import UTC, datetime


@dataclass
class VirtualClock:
    time: datetime


_virtual: VirtualClock | None = None
_frozen: ContextVar[datetime | None] = ContextVar("frozen", default=None)


def now() -> datetime:
    return _frozen.get() or (_virtual.time if _virtual else datetime.now(UTC))


@contextmanager
def frozen() -> Iterator[datetime]:
    """All that this thread does inside happens at one instant."""
    token = _frozen.set(instant := now())
    try:
        yield instant
    finally:
        _frozen.reset(token)


@contextmanager
def virtual(start: datetime) -> Iterator[VirtualClock]:
    """Time stands still for the whole process until the caller moves it."""
    global _virtual
    _virtual = VirtualClock(start)
    try:
        yield _virtual
    finally:
        _virtual = None
