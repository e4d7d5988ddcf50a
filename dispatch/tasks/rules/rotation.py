"""Exits taking turns."""

from collections.abc import Sequence
from typing import Protocol, TypeVar


class Weighted(Protocol):
    weight: int
    credit: int


Share = TypeVar("Share", bound=Weighted)


def take_turn(shares: Sequence[Share]) -> Share:
    """Smooth weighted round robin: weights of 2 and 1 give A B A, not A A B."""
    for share in shares:
        share.credit += share.weight
    chosen = max(shares, key=lambda share: share.credit)
    chosen.credit -= sum(share.weight for share in shares)
    return chosen
