"""Why a steered vehicle can get no work."""

from enum import Enum
from typing import NamedTuple

from django.utils.translation import gettext_noop

from dispatch.adapters.vda5050.incoming import TAKING_ORDERS, State
from wes_core import limits
from wes_core.messages import StoredMessage, stored_message


class Cause(Enum):
    EMERGENCY_STOP = gettext_noop("under an emergency stop")
    NOT_AUTOMATIC = gettext_noop("not in automatic mode")
    FATAL_ERROR = gettext_noop("stopped by an error")
    PAUSED = gettext_noop("paused at the vehicle")
    LOST = gettext_noop("unsure of its position")
    UNKNOWN_MAP = gettext_noop("on a map that the layout does not have")
    OFF_THE_PATHS = gettext_noop("off the paths")
    HEMMED_IN = gettext_noop("too near another vehicle")
    FOREIGN_ORDER = gettext_noop("on an order that it was not given here")
    REFUSING = gettext_noop("refusing its orders")
    STALLED = gettext_noop("standing still though its way is free")


def sentence(what: str, detail: str) -> str:
    return ": ".join(filter(None, [what, detail]))[: limits.TEXT_LENGTH]


class Trouble(NamedTuple):
    cause: Cause
    detail: str = ""

    @property
    def text(self) -> str:
        return sentence(self.cause.value, self.detail)

    @property
    def phrase(self) -> StoredMessage:
        cause = stored_message(self.cause.value)
        return (
            stored_message(gettext_noop("%(cause)s: %(detail)s"), cause=cause, detail=self.detail)
            if self.detail
            else cause
        )


def trouble_in(state: State, is_paused_by_us: bool) -> Trouble | None:
    if state.emergency_stop:
        return Trouble(Cause.EMERGENCY_STOP, state.text_of())
    if state.mode not in TAKING_ORDERS:
        mode = "".join(filter(str.isprintable, state.mode[: limits.CODE_LENGTH]))
        return Trouble(Cause.NOT_AUTOMATIC, "; ".join(filter(None, [mode, state.text_of()])))
    if any(error.level == "FATAL" for error in state.errors):
        return Trouble(Cause.FATAL_ERROR, state.text_of("FATAL"))
    if state.is_lost:
        return Trouble(Cause.LOST, state.text_of())
    return Trouble(Cause.PAUSED) if state.paused and not is_paused_by_us else None
