"""Batches of rows, written a table at a time. `bulk_update` is four times slower and cannot check versions."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any, Generic, TypeVar

from django.db.models import Field, Model
from django.utils.translation import gettext as _

from wes_core.db.batch_statement import BatchStatement
from wes_core.django_internals import instance_without_init
from wes_core.errors import Conflict

M = TypeVar("M", bound=Model)


class Rows(Generic[M]):
    """Rows read together and changed in memory. `save` writes what changed.

    A model with a `version` field is locked optimistically. Assign a JSON field anew; do not change it in place.
    """

    def __init__(self, rows: Iterable[M] = ()) -> None:
        self._rows = {row.pk: row for row in rows}
        self._stored = {key: row.__dict__.copy() for key, row in self._rows.items()}
        self._added: dict[int, M] = {}
        self._removed: list[M] = []

    def __getitem__(self, key: Any) -> M:
        return self._rows[key]

    def __iter__(self) -> Iterator[M]:
        return iter([*self._rows.values(), *self._added.values()])

    def get(self, key: Any) -> M | None:
        return self._rows.get(key)

    def add(self, row: M) -> M:
        self._added[id(row)] = row
        return row

    def remove(self, row: M) -> None:
        if self._added.pop(id(row), None) is None:
            self._removed.append(self._rows.pop(row.pk))

    def save(self) -> None:
        """Call once, at the end."""
        delete(self._removed)
        changed = {key: row for key, row in self._rows.items() if row.__dict__ != self._stored[key]}
        if changed:
            names: set[str] = set()
            for key, row in changed.items():
                was = self._stored[key]
                names.update([name for name, value in row.__dict__.items() if name not in was or value != was[name]])
            _update(list(changed.values()), frozenset(names))
        insert(list(self._added.values()))


@cache
def _defaults(model: type[Model]) -> dict[str, Any]:
    return {field.attname: field.get_default() for field in model._meta.concrete_fields}


def new(model: type[M], **values: Any) -> M:
    """As `model(**values)` with column names, at a fifth of the cost. For models whose defaults are constants."""
    return instance_without_init(model, {**_defaults(model), **values}, is_stored=False)


def copied(row: M) -> M:
    return instance_without_init(type(row), row.__dict__.copy(), is_stored=True)


def insert(rows: Sequence[Model]) -> None:
    """Unlike `bulk_create`, this does not read back the keys that the database chose."""
    if rows:
        _insertion(type(rows[0])).run(rows)


def delete(rows: Sequence[Model]) -> None:
    """For rows that nothing refers to: there is no cascade."""
    if rows:
        _deletion(type(rows[0])).run(rows)


def _update(rows: Sequence[Any], names: frozenset[str]) -> None:
    if not (statement := _change(rows[0]._meta.model, names)):
        return
    if statement.run(rows) != len(rows):
        raise Conflict("changed_meanwhile", _("Something else changed this in the meantime. Try again."))
    for row in rows if _version_fields(rows[0]._meta.model) else ():
        row.version += 1


@cache
def _version_fields(model: type[Model]) -> list[Field]:
    return [field for field in model._meta.concrete_fields if field.name == "version"]


@cache
def _insertion(model: type[Model]) -> BatchStatement:
    meta = model._meta
    fields = [field for field in meta.concrete_fields if field is not meta.auto_field]
    columns = ", ".join(f'"{field.column}"' for field in fields)
    return BatchStatement(f'INSERT INTO "{meta.db_table}" ({columns}) {{}}', fields)


@cache
def _deletion(model: type[Model]) -> BatchStatement:
    meta = model._meta
    return BatchStatement(f'DELETE FROM "{meta.db_table}" WHERE "{meta.pk.column}" IN ({{}})', [meta.pk])


@cache
def _change(model: type[Model], names: frozenset[str]) -> BatchStatement | None:
    meta, table = model._meta, f'"{model._meta.db_table}"'
    if not (fields := [field for field in meta.concrete_fields if field.attname in names]):
        return None
    versions = _version_fields(model)
    keys = [meta.pk, *versions]
    changes = [f'"{field.column}" = batch.column{at}' for at, field in enumerate(fields, len(keys) + 1)]
    changes += [f'"version" = {table}."version" + 1'] if versions else []
    match = " AND ".join(f'{table}."{field.column}" = batch.column{at}' for at, field in enumerate(keys, 1))
    return BatchStatement(f"UPDATE {table} SET {', '.join(changes)} FROM ({{}}) AS batch WHERE {match}", keys + fields)
