"""Writing to the log of changes."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from django.db.models import Model
from django.utils import translation

from wes_core import clock, limits
from wes_core.audit.changes import FieldChange, stored_value
from wes_core.audit.models import AuditEntry
from wes_core.db.locks import writing
from wes_core.labels import EVENT_TYPES, FIELDS, RECORDS, label_of
from wes_core.redaction import without_keys

# The first of these fields that an event has says which record it is about.
_SUBJECTS = ("alarm_id", "block_id", "order_id", "task_id", "container_code", "iccid", "device_code")
_is_in_action = ContextVar("is_in_action", default=False)


def _entry(by: str, label: Any, row: Model | None, changes: Sequence[FieldChange]) -> AuditEntry:
    entry = AuditEntry(at=clock.now(), by=by, action=str(label), changes=list(changes))
    if row is not None:
        entry.model, entry.key = (row._meta.concrete_model or row)._meta.label_lower, str(row.pk)
        entry.name = without_keys(str(row)) if str(row).startswith("http") else str(row)
    return entry


@translation.override(None)
def note_each(by: str, label: Any, rows: Iterable[tuple[Model | None, Sequence[FieldChange]]]) -> None:
    entries = [_entry(by, label, row, changes) for row, changes in rows]
    with writing():
        AuditEntry.objects.bulk_create(entries, batch_size=limits.BATCH)


def note(by: str, label: Any, row: Model | None = None, changes: Sequence[FieldChange] = ()) -> None:
    """Pass a lazy `label`, or one marked with `gettext_noop`, so that each reader gets their own language."""
    note_each(by, label, [(row, changes)])


@contextmanager
def action(by: str, label: Any, row: Model | None = None, changes: Sequence[FieldChange] = ()) -> Iterator[None]:
    """Logs what is done inside as one entry, which commits with it or not at all."""
    with writing():
        note(by, label, row, changes)
        outer = _is_in_action.set(True)
        try:
            yield
        finally:
            _is_in_action.reset(outer)


def note_events(events: Iterable[tuple[str, dict[str, Any]]]) -> None:
    """Logs the events that name a user or a token, whichever page or call they came through."""
    asked = [(kind, data) for kind, data in events if str(data.get("by")).startswith(("user:", "token:"))]
    if asked and not _is_in_action.get():
        with translation.override(None):
            AuditEntry.objects.bulk_create([_entry_of_event(kind, data) for kind, data in asked])


def _entry_of_event(kind: str, data: dict[str, Any]) -> AuditEntry:
    subject = next((name for name in _SUBJECTS if data.get(name)), None)
    details: list[FieldChange] = [
        {"label": label_of(FIELDS, name), "new": value}
        for name in data
        if name not in ("by", subject) and (value := stored_value(name, data[name]))
    ]
    entry = _entry(data["by"], label_of(EVENT_TYPES, kind), None, details)
    if subject:
        entry.model, entry.key, entry.name = RECORDS[subject], str(data[subject]), str(data[subject])
    return entry
