"""Writing to the log of changes."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from django.apps import apps
from django.db.models import Model
from django.utils import translation

from wes_core import clock
from wes_core.audit.changes import FieldChange, stored_value
from wes_core.audit.models import AuditEntry
from wes_core.db import bulk
from wes_core.db.locks import writing
from wes_core.labels import EVENT_TYPES, FIELDS, RECORDS, label_of
from wes_core.redaction import without_keys

# An event is about the record that its type names, or else about the first of these that it has.
_SUBJECTS = ("alarm_id", "block_id", "order_id", "task_id", "container_code", "iccid", "device_code", "group")
_is_in_action = ContextVar("is_in_action", default=False)


def _entry(by: str, label: Any, row: Model | None, changes: Sequence[FieldChange]) -> AuditEntry:
    entry = AuditEntry(at=clock.now(), by=by, action=str(label), changes=list(changes))
    if row is not None:
        entry.model, entry.key = (row._meta.concrete_model or row)._meta.label_lower, str(row.pk)
        entry.name = without_keys(str(row)) if str(row).startswith("http") else str(row)
    return entry


@translation.override(None)
def note_each(by: str, label: Any, rows: Iterable[tuple[Model | None, Sequence[FieldChange]]]) -> None:
    if entries := [_entry(by, label, row, changes) for row, changes in rows]:
        with writing():
            bulk.insert(entries)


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
    """Logs the events that name a user, a token or a command, whichever page or call they came through."""
    asked = [(kind, data) for kind, data in events if str(data.get("by")).startswith(("user:", "token:", "command:"))]
    if asked and not _is_in_action.get():
        with translation.override(None):
            entries = [_entry_of_event(kind, data) for kind, data in asked]
        _key_orders_by_row(entries)
        bulk.insert(entries)


def _key_orders_by_row(entries: Sequence[AuditEntry]) -> None:
    """An event names an order by its number, and the order's page goes by the key of its row."""
    if named := [entry for entry in entries if entry.model == RECORDS.get("order_id")]:
        orders = apps.get_model(named[0].model).objects.filter(order_id__any_of={entry.name for entry in named})
        keys = dict(orders.values_list("order_id", "pk"))
        for entry in named:
            entry.key = str(keys.get(entry.name, ""))


def _entry_of_event(kind: str, data: dict[str, Any]) -> AuditEntry:
    named = [name for name in _SUBJECTS if data.get(name)]
    subject = min(named, key=lambda name: not name.startswith(kind.partition(".")[0]), default=None)
    details: list[FieldChange] = [
        {"label": label_of(FIELDS, name), "new": value}
        for name in data
        if name not in ("by", subject) and (value := stored_value(name, data[name]))
    ]
    entry = _entry(data["by"], label_of(EVENT_TYPES, kind), None, details)
    if subject:
        entry.model, entry.key, entry.name = RECORDS[subject], str(data[subject]), str(data[subject])
    return entry
