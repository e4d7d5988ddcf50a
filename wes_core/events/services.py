from collections.abc import Collection
from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from wes_core import clock, ids
from wes_core.audit import log
from wes_core.db import bulk
from wes_core.db.locks import writing
from wes_core.db.prepared import prepared
from wes_core.events.models import Alarm, Event
from wes_core.wakeups import announce_events, wake_engine


@prepared
def _open_alarms(subjects: Collection[str]) -> QuerySet[Alarm]:
    return Alarm.objects.open().filter(subject__any_of=subjects)


@prepared
def open_alarms_of(kinds: Collection[str]) -> QuerySet[Alarm]:
    return Alarm.objects.open().filter(kind__any_of=kinds)


def _event(seq: int, kind: str, at: datetime, data: dict[str, Any]) -> Event:
    """With the order, container and task whose timelines show it."""
    container, task_id = data.get("container_code") or data.get("handCartNo"), data.get("task_id")
    about = {
        "order_id": data.get("order_id"),
        "container_code": container,
        "task_id": int(task_id) if task_id else None,
    }
    return bulk.new(Event, seq=seq, type=kind, at=at, data=data, **about)


class Journal:
    """Collects the events and alarms of one change, and stores them with it.

    Numbers are given out under the write lock, so they commit in order. Only a restore leaves a gap.
    """

    def __init__(self) -> None:
        self.now = clock.now()
        self._events: list[tuple[str, dict[str, Any]]] = []
        self._alarms: dict[str, Alarm | None] = {}

    def record(self, kind: str, /, **data: Any) -> None:
        self._events.append((kind, data))

    def raise_alarm(self, alarm: Alarm) -> None:
        """An open alarm of the same kind and subject stands, with the new words. One of another kind is replaced."""
        self._alarms[alarm.subject] = alarm

    def close_alarm(self, subject: str) -> None:
        self._alarms[subject] = None

    def save(self, first_seq: int = 0) -> None:
        if self._alarms:
            self._save_alarms()
        if self._events:
            numbered = enumerate(self._events, max(first_seq, ids.last_key(Event) + 1))
            bulk.insert([_event(seq, kind, self.now, data) for seq, (kind, data) in numbered])
            log.note_events(self._events)
            transaction.on_commit(announce_events)
            wake_engine()

    def _save_alarms(self) -> None:
        alarms, new_ids = bulk.Rows(_open_alarms(self._alarms)), ids.snowflakes(Alarm)
        standing = {alarm.subject: alarm for alarm in alarms}
        for subject, new in self._alarms.items():
            old = standing.get(subject)
            if old and new and old.kind == new.kind:
                old.phrase = new.phrase
                continue
            if old:
                old.closed_at = self.now
                self._record_alarm("alarm.closed", old)
            if new:
                new.id, new.raised_at = next(new_ids), self.now
                self._record_alarm("alarm.raised", alarms.add(new))
        alarms.save()

    def _record_alarm(self, kind: str, alarm: Alarm) -> None:
        self.record(
            kind,
            alarm_id=str(alarm.id),
            kind=alarm.kind,
            message=alarm.message,
            task_id=alarm.task_id and str(alarm.task_id),
            device_code=alarm.device_code or None,
            container_code=alarm.container_code or None,
        )


def record(kind: str, /, **data: Any) -> None:
    journal = Journal()
    journal.record(kind, **data)
    journal.save()


@writing()
def acknowledge(alarm_id: int, by: str) -> None:
    alarm = Alarm.objects.get(pk=alarm_id)
    if Alarm.objects.filter(pk=alarm_id, acknowledged_by="").update(acknowledged_by=by):
        journal = Journal()
        about = {"task_id": alarm.task_id and str(alarm.task_id), "container_code": alarm.container_code or None}
        journal.record("alarm.acknowledged", alarm_id=str(alarm_id), by=by, **about)
        if alarm.is_notice and not alarm.closed_at:
            journal.close_alarm(alarm.subject)
        journal.save()
