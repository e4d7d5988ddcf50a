"""Batches of rows, written a table at a time. `bulk_update` is four times slower and cannot check versions."""

import json
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from functools import cache
from itertools import chain
from operator import itemgetter
from typing import Any, Generic, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import DateTimeField, Field, JSONField, Model
from django.utils.translation import gettext as _

from wes_core.db.sql import execute
from wes_core.django_internals import instance_without_init
from wes_core.errors import Conflict

M = TypeVar("M", bound=Model)
Statement = tuple[str, tuple[Field, ...]]

# Each connection to SQLite keeps its last 128 statements, and batches of another length make another statement.
# At 30,000 values these took 184 MB, and at 2,000 they take 12 MB and are as fast.
VALUES_PER_STATEMENT = {"sqlite": 2000, "postgresql": 30_000}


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
                now = row.__dict__
                names.update([name for name, was in self._stored[key].items() if now[name] != was])
            _update(list(changed.values()), frozenset(names))
        insert(list(self._added.values()))


@cache
def _defaults(model: type[Model]) -> dict[str, Any]:
    return {field.attname: field.get_default() for field in model._meta.concrete_fields}


def new(model: type[M], **values: Any) -> M:
    """As `model(**values)` with column names, at a fifth of the cost. For models whose defaults are constants."""
    return instance_without_init(model, {**_defaults(model), **values}, is_stored=False)


def insert(rows: Sequence[Model]) -> None:
    """Unlike `bulk_create`, this does not read back the keys that the database chose."""
    if rows:
        _execute(*_insertion(type(rows[0])), rows)


def delete(rows: Sequence[Model]) -> None:
    """For rows that nothing refers to: there is no cascade."""
    if rows:
        meta = rows[0]._meta
        _execute(f'DELETE FROM "{meta.db_table}" WHERE "{meta.pk.column}" IN ({{}})', (meta.pk,), rows)


def _update(rows: Sequence[Any], names: frozenset[str]) -> None:
    if not (statement := _change(rows[0]._meta.model, names)):
        return
    if _execute(*statement, rows) != len(rows):
        raise Conflict("changed_meanwhile", _("Something else changed this in the meantime. Try again."))
    for row in rows if _version_fields(rows[0]._meta.model) else ():
        row.version += 1


@cache
def _version_fields(model: type[Model]) -> list[Field]:
    return [field for field in model._meta.concrete_fields if field.name == "version"]


@cache
def _insertion(model: type[Model]) -> Statement:
    meta = model._meta
    fields = tuple(field for field in meta.concrete_fields if field is not meta.auto_field)
    columns = ", ".join(f'"{field.column}"' for field in fields)
    return f'INSERT INTO "{meta.db_table}" ({columns}) {{}}', fields


@cache
def _change(model: type[Model], names: frozenset[str]) -> Statement | None:
    meta, table = model._meta, f'"{model._meta.db_table}"'
    if not (fields := [field for field in meta.concrete_fields if field.attname in names]):
        return None
    versions = _version_fields(model)
    keys = [meta.pk, *versions]
    changes = [f'"{field.column}" = batch.column{at}' for at, field in enumerate(fields, len(keys) + 1)]
    changes += [f'"version" = {table}."version" + 1'] if versions else []
    match = " AND ".join(f'{table}."{field.column}" = batch.column{at}' for at, field in enumerate(keys, 1))
    return f"UPDATE {table} SET {', '.join(changes)} FROM ({{}}) AS batch WHERE {match}", (*keys, *fields)


def _execute(sql: str, fields: tuple[Field, ...], rows: Sequence[Model]) -> int:
    """The statement's `{}` becomes a query for these rows. Returns how many it changed."""
    connection = connections[DEFAULT_DB_ALIAS]
    size = VALUES_PER_STATEMENT[connection.vendor] // len(fields)
    query_for = _as_parameters if connection.vendor == "sqlite" else _as_json
    count = 0
    for start in range(0, len(rows), size):
        query, params = query_for(connection, fields, [row.__dict__ for row in rows[start : start + size]])
        count += execute(connection, sql.format(query), params).rowcount
    return count


def _as_parameters(connection: Any, fields: tuple[Field, ...], rows: list[dict[str, Any]]) -> tuple[str, Any]:
    adapters = {DateTimeField: cache(connection.ops.adapt_datetimefield_value), JSONField: json.dumps}
    marks = f"({', '.join(['%s'] * len(fields))})"
    return f"VALUES {', '.join([marks] * len(rows))}", [*chain.from_iterable(_values(fields, rows, adapters))]


def _as_json(connection: Any, fields: tuple[Field, ...], rows: list[dict[str, Any]]) -> tuple[str, Any]:
    """One parameter, so that one plan serves any number of rows."""
    values = _values(fields, rows, {DateTimeField: cache(datetime.isoformat)})
    return _unpacking(fields), {"rows": json.dumps([*values], check_circular=False)}


def _values(fields: Sequence[Field], rows: list[dict[str, Any]], adapters: dict[Any, Any]) -> Iterator[Any]:
    columns: list[Iterable[Any]] = []
    for field in fields:
        column, adapt = map(itemgetter(field.attname), rows), adapters.get(type(field))
        columns.append([value if value is None else adapt(value) for value in column] if adapt else column)
    return zip(*columns, strict=True)


@cache
def _unpacking(fields: tuple[Field, ...]) -> str:
    def column(at: int, field: Field) -> str:
        if isinstance(field, JSONField):
            return f"NULLIF(value -> {at}, 'null')"
        # A cast to a varchar of some length would cut a text short, where storing it refuses.
        return f"(value ->> {at})::{str(field.cast_db_type(connections[DEFAULT_DB_ALIAS])).partition('(')[0]}"

    columns = ", ".join(f"{column(at, field)} AS column{at + 1}" for at, field in enumerate(fields))
    return f"SELECT {columns} FROM jsonb_array_elements(%(rows)s::jsonb)"
