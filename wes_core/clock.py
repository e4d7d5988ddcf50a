"""The one source of time, so that the simulator can replace it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

SMALLEST_STEP_S = 1


@dataclass
class VirtualClock:
    time: datetime
    stepped_s: float = 0

    def step(self, seconds: float) -> None:
        """Sets the wall clock, as a person or NTP would. No time passes."""
        self.time, self.stepped_s = self.time + timedelta(seconds=seconds), self.stepped_s + seconds


_virtual: VirtualClock | None = None
_frozen: ContextVar[datetime | None] = ContextVar("frozen", default=None)


def now() -> datetime:
    return _frozen.get() or (_virtual.time if _virtual else datetime.now(UTC))


def monotonic() -> float:
    """Seconds for measuring a duration within this process. Setting the wall clock does not change them."""
    return _virtual.time.timestamp() - _virtual.stepped_s if _virtual else time.monotonic()


def is_within(span: timedelta, since: datetime | None, at: datetime) -> bool:
    """False if `since` lies ahead: it was stamped before the clock was set back, and must hold nothing up."""
    return since is not None and since <= at < since + span


class StepDetector:
    """Notices when the wall clock is set."""

    def __init__(self) -> None:
        self.step_s, self._last = 0.0, self._read()

    def look(self) -> bool:
        """Returns whether it was set since the last look. Steps add up in `step_s`."""
        (wall, steady), (last_wall, last_steady) = (reading := self._read()), self._last
        step_s, self._last = wall - last_wall - max(0, steady - last_steady), reading
        if is_step := abs(step_s) >= SMALLEST_STEP_S:
            self.step_s += step_s
        return is_step

    def forget_step(self) -> None:
        self.step_s = 0

    def _read(self) -> tuple[float, float]:
        return now().timestamp(), monotonic()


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
