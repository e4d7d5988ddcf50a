"""Comparing what a device says with the records."""

import re
from enum import Enum, auto

from dispatch.fleet.rules.devices import Heartbeat


class Finding(Enum):
    AGREES = auto()
    HAS_STARTED = auto()
    HAS_LOADED = auto()
    HAS_FORGOTTEN = auto()


def compare(beat: Heartbeat, msg_id: int, container: str | None, started: bool, loaded: bool) -> Finding:
    """`container` is what the open command carries, if it carries."""
    if beat.working_on != str(msg_id):
        return Finding.HAS_FORGOTTEN if beat.is_full_account or beat.tells_its_command else Finding.AGREES
    if container and beat.holding == container and not loaded:
        return Finding.HAS_LOADED
    return Finding.AGREES if started else Finding.HAS_STARTED


def says_source_is_empty(reason: str) -> bool:
    words = _words(reason)
    return "empty" in words and words <= {"empty", "source", "slot", "start", "location"}


def says_destination_is_occupied(reason: str) -> bool:
    words = _words(reason)
    return bool(words & {"occupied", "full"}) and words <= {
        "occupied",
        "full",
        "destination",
        "slot",
        "end",
        "location",
    }


def _words(reason: str) -> set[str]:
    """Controllers spell one reason as source_empty, EMPTY_SOURCE or "the slot is empty"."""
    return set(re.findall("[a-z]+", reason.lower())) - {"the", "is", "point"}
