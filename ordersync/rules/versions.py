"""What a version of an order does, given the last one that was taken."""

from datetime import datetime
from enum import Enum, auto
from typing import NamedTuple


class Version(NamedTuple):
    updated_at: datetime
    fingerprint: str  # Blank for a cancellation that has no usable lines.
    canceled: bool


class Verdict(Enum):
    IGNORE = auto()
    NOTE = auto()  # Remember it, and leave the order as it is.
    CREATE = auto()
    REVISE = auto()
    CANCEL = auto()
    REVIVE = auto()  # Upstream wants again what it had cancelled.
    AMBIGUOUS = auto()
    FOREIGN = auto()


def judge(new: Version, last: Version | None, stored: str | None, wins_ties: bool = False) -> Verdict:
    """`stored` is the fingerprint of the order with this id, if there is one."""
    if last:
        is_same = new.canceled == last.canceled and (new.canceled or new.fingerprint == last.fingerprint)
        is_tie = new.updated_at == last.updated_at
        if new.updated_at < last.updated_at or (is_tie and (is_same or last.canceled)):
            return Verdict.IGNORE
        if is_same:
            return Verdict.NOTE
        if is_tie and not new.canceled and not wins_ties:
            return Verdict.AMBIGUOUS
    if stored is None:
        return Verdict.NOTE if new.canceled else Verdict.CREATE
    if not last and new.fingerprint != stored:
        return Verdict.FOREIGN
    if new.canceled:
        return Verdict.CANCEL
    if not last:
        return Verdict.NOTE
    return Verdict.REVIVE if last.canceled else Verdict.REVISE
