"""One pass: every phase, in one transaction. A bad item raises an alarm and does not stop the rest."""

import logging
import time
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.utils.translation import gettext_noop

from dispatch.engine_pass import Moment, Phase
from warehouse.site import current_site
from wes_core import clock, limits
from wes_core.db.locks import writing
from wes_core.events.models import Alarm
from wes_core.events.services import Journal, open_alarms_of
from wes_core.messages import stored_message
from wes_core.outages import OUTAGES
from wes_site.engine.event_logging import ids_of, log_reports

logger = logging.getLogger(__name__)

FAULT = "engine_fault"
FAULT_TEXT = gettext_noop(
    "Berthline failed at %(subject)s (%(error)s). Other work goes on, and this is tried again every 30 s. "
    "The log has the details."
)
SET_ASIDE_FOR = timedelta(seconds=30)
# So long between passes, the process was frozen or the write lock was taken, and no report could be stored.
BREAK_S = 5
DEFER_S = 0.15


class Engine:
    def __init__(self, phases: Sequence[Phase[Any]], strict: bool = False) -> None:
        """A `strict` engine lets errors through, for simulations and tests."""
        self.phases, self.strict = phases, strict
        self._awake_since = clock.now()
        self._passed_at = time.monotonic()
        self._last_run: dict[str, datetime] = {}
        self._grace_s, self.has_deferred = 0.0, False
        self._set_aside: dict[str, datetime] | None = None

    def note_break(self) -> None:
        self._awake_since = clock.now()

    def run_pass(self, is_busy: bool = False) -> bool:
        """Returns whether another pass should follow at once. While work keeps coming, periodic phases can wait."""
        last_run = self._last_run.copy()
        self._grace_s, self.has_deferred = DEFER_S if is_busy else 0, False
        try:
            return self._pass(isolates=bool(self.set_aside))
        except OUTAGES:
            raise
        except Exception:
            if self.strict:
                raise
        self._last_run = last_run
        return self._pass(isolates=True)

    def _pass(self, isolates: bool) -> bool:
        """Only a pass that `isolates` can tell which item failed. Its savepoints double an idle pass's statements."""
        with writing(), clock.frozen() as now:
            if not self.strict and time.monotonic() - self._passed_at > BREAK_S:
                self.note_break()
            self._passed_at = time.monotonic()
            moment = Moment(now, current_site(), self._awake_since)
            due_again, has_more = self._faults_due_again(moment.now), False
            for phase in self.phases:
                if self._is_due(phase, moment):
                    count = self._run_isolated(phase, moment) if isolates else self._run(phase, moment)
                    has_more |= count >= (1 if phase.repeats else limits.BATCH)
            self._close_alarms(due_again)
        return has_more

    def _is_due(self, phase: Phase[Any], moment: Moment) -> bool:
        if not phase.every_s:
            return True
        since = (moment.now - self._last_run.setdefault(phase.name, moment.now)).total_seconds()
        if 0 <= since < (every_s := phase.every_s(moment.site)) + self._grace_s:
            self.has_deferred |= since >= every_s
            return False
        self._last_run[phase.name] = moment.now
        return True

    def _run(self, phase: Phase[Any], moment: Moment) -> int:
        if items := phase.find(moment):
            phase.act(items, moment)
            log_reports(items)
        return len(items)

    def _run_isolated(self, phase: Phase[Any], moment: Moment) -> int:
        if phase.name in self.set_aside:
            return 0
        try:
            with transaction.atomic():
                items = phase.find(moment)
        except OUTAGES:
            raise
        except Exception as error:
            self._set_fault_aside(phase.name, error, moment)
            return 0
        if self.set_aside:
            items = [item for item in items if _subject(phase, item) not in self.set_aside]
        self._act(phase, items, moment)
        return len(items)

    def _act(self, phase: Phase[Any], items: Sequence[Any], moment: Moment) -> None:
        if not items:
            return
        try:
            with transaction.atomic():
                phase.act(items, moment)
                log_reports(items)
        except OUTAGES:
            raise
        except Exception as error:
            if len(items) == 1:
                self._set_fault_aside(_subject(phase, items[0]), error, moment, items[0])
            else:
                self._act(phase, items[: len(items) // 2], moment)
                self._act(phase, items[len(items) // 2 :], moment)

    @property
    def set_aside(self) -> dict[str, datetime]:
        if self._set_aside is None:
            self._set_aside = {alarm.subject: clock.now() - SET_ASIDE_FOR for alarm in open_alarms_of([FAULT])}
        return self._set_aside

    def _set_fault_aside(self, subject: str, error: Exception, moment: Moment, item: Any = None) -> None:
        logger.error("The engine failed at %s", subject, exc_info=error, extra=ids_of(item))
        self.set_aside[subject] = moment.now
        journal, words = Journal(), stored_message(FAULT_TEXT, subject=subject, error=type(error).__name__)
        journal.raise_alarm(Alarm(kind=FAULT, subject=subject, phrase=words))
        journal.save()

    def _faults_due_again(self, now: datetime) -> list[str]:
        due = [subject for subject, since in self.set_aside.items() if now - since >= SET_ASIDE_FOR]
        for subject in due:
            del self.set_aside[subject]
        return due

    def _close_alarms(self, tried_again: Sequence[str]) -> None:
        journal = Journal()
        for subject in set(tried_again) - self.set_aside.keys():
            journal.close_alarm(subject)
        journal.save()


def _subject(phase: Phase[Any], item: Any) -> str:
    return f"{phase.name}: {phase.key(item)}"
