"""What both back ends do. Times are Unix seconds."""

from collections.abc import Collection, Mapping
from typing import NamedTuple, Protocol

from polling.rules.checks import Check

# Longer than a batch can take, and short enough to make up for a dead worker within 30 s.
LEASE_S = 25
# A lease with more than this left was taken before the clock was set back.
IMPOSSIBLE_LEASE_S = 2 * LEASE_S


class LeasedCards(NamedTuple):
    """Claimed cards stay queued, due at `until`. If the worker dies, they simply fall due again."""

    check: Check
    until: float
    cards: dict[str, float]  # When each was due, earliest first.


class Depth(NamedTuple):
    queued: int
    due: int


class Queues(Protocol):
    def add(self, check: Check, due: Mapping[str, float]) -> None:
        """A card that is queued already keeps the earlier of its two times."""

    def remove(self, checks: Collection[Check], iccids: Collection[str]) -> None: ...

    def claim(self, check: Check, now: float, most: int) -> LeasedCards: ...

    def requeue(self, claim: LeasedCards, due: Mapping[str, float]) -> None:
        """Leaves alone a card that has meanwhile been removed, moved forward or claimed by another."""

    def earliest(self) -> dict[Check, float]:
        """The first due time in each queue that is not empty."""

    def depth(self, check: Check, now: float) -> Depth: ...

    def is_intact(self) -> bool:
        """False if entries may have been lost since `mark_intact`."""

    def is_partly_lost(self) -> bool:
        """True if some queues are gone and others are not, which no restart explains."""

    def mark_intact(self) -> None: ...


class Slots(Protocol):
    def take(self, holder: str, wanted: int, limit: int, now: float) -> int:
        """Returns how many were free, up to `wanted`. They are the holder's for `LEASE_S` at most."""

    def give_back(self, holder: str) -> None: ...
