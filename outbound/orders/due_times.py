"""When an order is due, and which orders risk that."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, time, timedelta, tzinfo
from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple

# Work is at risk when it would not be on time at this many times the present pace per line, and stays so up to the
# second. The room is for faults, for work of a higher priority, and for the cheap orders being picked first.
MARGIN, MARGIN_TO_STAY = 2, 3
# It is out of reach when it would take this many times the time left, even at the best recent pace.
HOPELESS = 1.5
LEAD_S = 300  # From taking a slot to the last pick.
# Orders are batched together if they are due within this time of each other, or this share of the time left.
BAND_S, BAND_SHARE = 300, 0.25
# A band that goes on beyond what was read is taken to be this many times as large.
UNSEEN = 4
# The pace is guessed at first, and that guess weighs as much as so many picks.
GUESSED_S, GUESS_WEIGHT = 30, 10
RECENT_PICKS = 50
LONGEST_GAP_S = 180  # A longer one between two commands is idleness, and says nothing of the pace.


class Urgency(IntEnum):
    """Within a priority, the highest goes first."""

    UNJUDGED = -1
    NONE = 0
    LATE = 1
    OUT_OF_REACH = 2  # With the orders that are due before it or with it, so not all of them can make it.
    AT_RISK_LATER = 3
    AT_RISK_NEXT = 4
    AT_RISK_FIRST = 5

    @property
    def is_at_risk(self) -> bool:
        return self > Urgency.LATE


def next_cut_off(cut_off: time, after: datetime, zone: tzinfo) -> datetime:
    """One that the clocks pass twice counts the first time. One that they skip is late by as much as they skip."""
    today = after.astimezone(zone).date()
    days = (today + timedelta(days=days) for days in (-1, 0, 1, 2))
    return next(at for day in days if (at := datetime.combine(day, cut_off, zone).astimezone(UTC)) > after)


def moved_cut_off(cut_off: time, was_due: datetime, began: datetime, now: datetime, zone: tzinfo) -> datetime:
    """An order stays with its day's truck if it was in time for that, unless it can now catch an earlier one."""
    same_day = datetime.combine(was_due.astimezone(zone).date(), cut_off, zone).astimezone(UTC)
    upcoming = next_cut_off(cut_off, max(now, began), zone)
    return min(same_day, upcoming) if same_day > began else upcoming


class Pace(NamedTuple):
    """Seconds for each line, for the site as a whole."""

    usual_s: float
    best_s: float  # 0 until enough has been picked to tell.


def pace_of(commands: Sequence[tuple[datetime, bool]]) -> Pace:
    """From the latest commands, newest first, each with whether it was a pick."""
    busy_s, picks, recent_s = 0.0, 0, 0.0
    for (later, is_pick), (earlier, _) in pairwise(commands):
        busy_s += min(max(0, (later - earlier).total_seconds()), LONGEST_GAP_S)
        picks += is_pick
        if is_pick and picks == RECENT_PICKS:
            recent_s = busy_s / picks
    usual_s = (busy_s + GUESSED_S * GUESS_WEIGHT) / (picks + GUESS_WEIGHT)
    return Pace(usual_s, min(usual_s, recent_s))


class DueOrder(NamedTuple):
    key: int
    left_s: float
    lines: int
    was_at_risk: bool = False


def _bands(orders: Sequence[DueOrder]) -> Iterator[list[DueOrder]]:
    band: list[DueOrder] = []
    for order in orders:
        if band and order.left_s - band[0].left_s > max(BAND_S, BAND_SHARE * band[0].left_s):
            yield band
            band = []
        band.append(order)
    if band:
        yield band


def urgencies(orders: Sequence[DueOrder], pace: Pace, more_follow: bool = False) -> dict[int, Urgency]:
    """Takes orders that are not yet late, the earliest first. A band is at risk if it or a later one is tight."""
    judged, within_reach, tight, lines = dict[int, Urgency](), list[list[DueOrder]](), 0, 0
    for band in _bands(orders):
        own = sum(order.lines for order in band)
        is_hopeless = (lines + own) * pace.best_s > HOPELESS * band[-1].left_s
        judged |= {order.key: Urgency.OUT_OF_REACH if is_hopeless else Urgency.NONE for order in band}
        if not is_hopeless:
            within_reach.append(band)
            lines += own * (UNSEEN if more_follow and band[-1] is orders[-1] else 1)
            margin = MARGIN_TO_STAY if band[0].was_at_risk else MARGIN
            if LEAD_S + margin * lines * pace.usual_s > band[0].left_s:
                tight = len(within_reach)
    for place, band in enumerate(within_reach[:tight]):
        judged |= {order.key: Urgency(max(Urgency.AT_RISK_FIRST - place, Urgency.AT_RISK_LATER)) for order in band}
    return judged
