"""The shape of one piece of the engine's work."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Generic, TypeVar

from warehouse.site import Site

Item = TypeVar("Item")


@dataclass(frozen=True)
class Moment:
    """What every phase of one pass agrees on."""

    now: datetime
    site: Site
    # Since when the engine has been running without a break.
    awake_since: datetime
    # The keys of this phase's items that have failed. A `find` with a limit must leave them out, or they would fill it.
    set_aside: tuple[str, ...] = ()
    # By how much the wall clock was set since the last pass.
    clock_step_s: float = 0

    @property
    def set_aside_ids(self) -> list[int]:
        return [int(key) for key in self.set_aside if key.isdigit()]

    @property
    def is_just_after_a_break(self) -> bool:
        return (self.now - self.awake_since).total_seconds() < self.site.offline_after_s

    def lasting_since(self, noted_at: float | None) -> float:
        """A Unix time that a phase remembers, or now. A break, as when the clock is set, starts it anew."""
        now = self.now.timestamp()
        return noted_at if noted_at and self.awake_since.timestamp() <= noted_at <= now else now

    def has_yet_to_hear_of(self, since: datetime) -> bool:
        """After a break, devices get time to report before anything that they were given is timed out."""
        return not self.awake_since <= since <= self.now and self.is_just_after_a_break


class ItemsFailed(Exception):
    """Raised by a `find` that knows which items it fails on, so that the rest of its phase goes on."""

    def __init__(self, errors: Mapping[str, Exception]) -> None:
        super().__init__(*errors)
        self.errors = errors


@dataclass(frozen=True)
class Phase(Generic[Item]):
    """`find` reads what is due, and `act` does it for any part of that list, so that a bad item can be set aside."""

    name: str
    find: Callable[[Moment], Sequence[Item]]
    act: Callable[[Sequence[Item], Moment], object]
    key: Callable[[Any], Hashable] = str
    every_s: Callable[[Site], float] | None = None
    # It takes a limited share at a time, or makes work for a phase before it, so another pass should follow at once.
    repeats: bool = False
    # It works off history, a few milliseconds' worth at a time, once the pass has committed and its commands have left.
    is_chore: bool = False
