"""The shape of one piece of the engine's work."""

from collections.abc import Callable, Hashable, Sequence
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

    @property
    def is_just_after_a_break(self) -> bool:
        return (self.now - self.awake_since).total_seconds() < self.site.offline_after_s

    def has_yet_to_hear_of(self, since: datetime) -> bool:
        """After a break, devices get time to report before anything that they were given is timed out."""
        return since < self.awake_since and self.is_just_after_a_break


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
