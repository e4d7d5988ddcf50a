"""Logs what an import, an API call or a command does to records. The admin's forms log their own changes."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from django.db.models import Model, QuerySet
from django.utils import translation
from django.utils.translation import gettext_noop

from wes_core.audit import changes, log
from wes_core.db.locks import writing

_actor = ContextVar("actor", default="")
_watched = ContextVar("watched", default=frozenset[type[Model]]())


@contextmanager
def acting_as(by: str) -> Iterator[None]:
    """Outside this, nothing here reads or logs anything, so the engine's own work stays out of the log."""
    outer = _actor.set(by)
    try:
        yield
    finally:
        _actor.reset(outer)


def note(label: Any, row: Model) -> None:
    if by := _actor.get():
        log.note(by, label, row)


def added(rows: Iterable[Model]) -> None:
    """Without their values, which would copy a whole import into a log that is never pruned."""
    if by := _actor.get():
        log.note_each(by, gettext_noop("Added"), ((row, ()) for row in rows))


@contextmanager
def watching(*tables: QuerySet[Any]) -> Iterator[None]:
    """Logs how these rows differ afterwards, however they were written. An outer watch on a model covers it."""
    if not (by := _actor.get()):
        yield
        return
    tables = tuple(table for table in tables if table.model not in _watched.get())
    outer = _watched.set(_watched.get() | {table.model for table in tables})
    try:
        with writing():
            before = [_read(table) for table in tables]
            yield
            for old, table in zip(before, tables, strict=True):
                _note_differences(by, old, _read(table))
    finally:
        _watched.reset(outer)


def _read(table: QuerySet[Any]) -> dict[Any, tuple[Model, dict[str, Any]]]:
    return {row.pk: (row, changes.settings_of(row)) for row in table.all()}


@translation.override(None)
def _note_differences(by: str, old: dict[Any, Any], new: dict[Any, Any]) -> None:
    added(row for key, (row, _values) in new.items() if key not in old)
    changed = (
        (row, changes.between(row, old[key][1], values))
        for key, (row, values) in new.items()
        if key in old and old[key][1] != values
    )
    log.note_each(by, gettext_noop("Changed"), changed)
    deleted = ((row, changes.deleted_values(row, values)) for key, (row, values) in old.items() if key not in new)
    log.note_each(by, gettext_noop("Deleted"), deleted)
