from collections.abc import Callable, Sequence
from typing import NamedTuple

from dispatch.fleet.rules.devices import DeviceState
from warehouse.layout import Layout, Place

URGENT = 900


class Job(NamedTuple):
    """The next leg of a carry that has a route and room at its end."""

    priority: float  # Half a point more for work that risks a due time.
    start: Place
    end: Place  # Of the whole journey.
    # Never empty. All are fit and can reach the start, and some may be busy. Jobs share the list where they can.
    candidates: Sequence[DeviceState]
    queued_on: DeviceState | None = None
    leg_end: Place | None = None  # Where it leaves its device, if that is short of `end`.
    age_s: float = 0  # Of its task.
    is_overdue: bool = False  # It has been passed over for so long that it goes before any priority.

    @property
    def preferred_zone(self) -> str | None:
        return self.end.zone if self.priority >= URGENT and self.end.zone else None


class Policy(NamedTuple):
    # Takes jobs in the order of their claim, and whether more wait behind them.
    # The answer has each job's device, or None to leave it in the pool.
    choose: Callable[[Sequence[Job], Layout, bool], Sequence[DeviceState | None]]
    ages: bool  # Whether steps can become overdue.
