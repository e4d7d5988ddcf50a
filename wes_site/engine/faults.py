"""What the engine has failed at and set aside: single items, or a whole phase. Each has an alarm until it works."""

import logging
from collections import Counter
from collections.abc import Collection
from typing import Any

from django.utils.translation import gettext_noop

from wes_core import clock
from wes_core.db.locks import writing
from wes_core.events.models import Alarm
from wes_core.events.services import Journal, open_alarms_of
from wes_core.messages import stored_message
from wes_site.engine.event_logging import ids_of

logger = logging.getLogger(__name__)

KIND = "engine_fault"
ITEM_TEXT = gettext_noop(
    "Berthline failed at %(subject)s (%(error)s). Other work goes on, and this is tried again every 30 s. "
    "The log has the details."
)
PHASE_TEXT = gettext_noop(
    "Berthline fails at %(subject)s as a whole (%(error)s), so none of that work is being done. It is tried again "
    "every 5 s. The log has the details."
)
RETRY_ITEM_S, RETRY_PHASE_S = 30, 5
WHOLE_PHASE = ""  # In place of an item's key.
# With so many new faults and no success between them, it is the phase that is broken and not its items.
FAULTS_IN_A_ROW = 3


class Faults:
    def __init__(self, phases: Collection[str]) -> None:
        """What an earlier engine set aside is tried again at once."""
        self._phases, self._in_a_row = phases, Counter[str]()
        self._retry_at: dict[str, dict[str, float]] = {}
        for alarm in open_alarms_of([KIND]):
            phase, _colon, key = alarm.subject.partition(": ")
            self._retry_at.setdefault(phase, {})[key] = clock.monotonic()

    def set_aside(self, phase: str) -> tuple[str, ...]:
        if phase not in self._retry_at:
            return ()
        now = clock.monotonic()
        return tuple(key for key, retry_at in self._retry_at[phase].items() if now < retry_at)

    @property
    def failing_phases(self) -> list[str]:
        return [
            phase
            for phase, keys in self._retry_at.items()
            if WHOLE_PHASE in keys or self._in_a_row[phase] >= FAULTS_IN_A_ROW
        ]

    def note_success(self, phase: str) -> None:
        self._in_a_row.pop(phase, None)

    @writing()
    def note_fault(self, phase: str, key: str, error: Exception, item: Any = None) -> None:
        subject, keys = _subject(phase, key), self._retry_at.setdefault(phase, {})
        logger.error("The engine failed at %s", subject, exc_info=error, extra=ids_of(item))
        self._in_a_row[phase] += key not in keys
        keys[key] = clock.monotonic() + (RETRY_ITEM_S if key else RETRY_PHASE_S)
        words = stored_message(ITEM_TEXT if key else PHASE_TEXT, subject=subject, error=type(error).__name__)
        journal = Journal()
        journal.raise_alarm(Alarm(kind=KIND, subject=subject, phrase=words))
        journal.save()

    def close_healed(self, phases_run: Collection[str], began: float) -> None:
        """A fault that was due again when its phase `began`, and has not been put off since, is gone."""
        healed = [
            (phase, key)
            for phase, keys in self._retry_at.items()
            if phase in phases_run or phase not in self._phases
            for key, retry_at in keys.items()
            if retry_at <= began
        ]
        if not healed:
            return
        with writing():
            journal = Journal()
            for phase, key in healed:
                journal.close_alarm(_subject(phase, key))
            journal.save()
        for phase, key in healed:
            del self._retry_at[phase][key]
            if not self._retry_at[phase]:
                del self._retry_at[phase]
                self.note_success(phase)


def _subject(phase: str, key: str) -> str:
    return f"{phase}: {key}" if key else phase
