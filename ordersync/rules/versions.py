"""What a version of an order does, given the last one that was taken."""

from datetime import datetime
from enum import Enum, auto
from typing import NamedTuple


class Version(NamedTuple):
    updated_at: datetime
    fingerprint: str  # Blank for a cancellation that has no usable lines.
    canceled: bool
    hold: str = ""  # Why it is not to be picked, if it is not cancelled.


class Verdict(Enum):
    IGNORE = auto()
    NOTE = auto()  # Remember it, and leave the order as it is.
    CREATE = auto()
    REVISE = auto()
    CANCEL = auto()
    HOLD = auto()
    REVIVE = auto()  # Upstream wants again what it had cancelled.
    AMBIGUOUS = auto()
    FOREIGN = auto()


def judge(new: Version, last: Version | None, stored: str | None, wins_ties: bool = False) -> Verdict:
    """`stored` is the fingerprint of the order with this id, if there is one."""
    if last:
        is_stop = new.canceled or bool(new.hold)
        is_same = (new.canceled, new.hold) == (last.canceled, last.hold) and (
            is_stop or new.fingerprint == last.fingerprint
        )
        is_tie = new.updated_at == last.updated_at
        if new.updated_at < last.updated_at or (is_tie and is_same) or (last.canceled and (is_tie or new.hold)):
            return Verdict.IGNORE
        if is_same:
            return Verdict.NOTE
        if is_tie and not is_stop and not wins_ties:
            return Verdict.AMBIGUOUS
    if stored is None:
        return Verdict.NOTE if new.canceled or new.hold else Verdict.CREATE
    # An order that has been on hold from the start was never created, so the stored one came another way.
    is_ours = last is not None and bool(last.fingerprint or not last.hold)
    if not is_ours and new.fingerprint != stored:
        return Verdict.FOREIGN
    if new.canceled:
        return Verdict.CANCEL
    if new.hold:
        return Verdict.HOLD
    if not last:
        return Verdict.NOTE
    return Verdict.REVIVE if last.canceled else Verdict.REVISE


def placed(new: Version, last: Version | None, repeated_until: datetime | None) -> Version:
    """Of two wall times in the hour that comes twice, either may be the later. So neither is older: they tie."""
    if last and repeated_until and new.updated_at < last.updated_at < repeated_until:
        return new._replace(updated_at=last.updated_at)
    return new
