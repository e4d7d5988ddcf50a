"""Telling a gateway that answers no card properly, as under a wrong path, from a few cards that it does not know."""

from collections.abc import Collection
from typing import TypedDict

ALARM_AFTER_S = 30
NEW_FAILURES_FOR_ALARM = 3
MOST_CARDS = 50


class Streak(TypedDict):
    """The failures of one type of check since its last success."""

    since: float
    cards: list[str]
    new_failures: int  # Of cards that had not failed in this way before.
    error: str
    is_alarming: bool


def extended(streak: Streak | None, cards: Collection[str], new: int, error: str, queued: int, now: float) -> Streak:
    """Unknown cards are retried more often than sound ones are checked. So they count only if there is no other."""
    streak = streak or Streak(since=now, cards=[], new_failures=0, error=error, is_alarming=False)
    since, failed = min(streak["since"], now), list(dict.fromkeys([*streak["cards"], *cards]))[:MOST_CARDS]
    new = min(streak["new_failures"] + new, NEW_FAILURES_FOR_ALARM)
    is_general = new == NEW_FAILURES_FOR_ALARM or len(failed) >= min(queued, MOST_CARDS)
    is_alarming = streak["is_alarming"] or (is_general and now - since >= ALARM_AFTER_S)
    return Streak(since=since, cards=failed, new_failures=new, error=error, is_alarming=is_alarming)
