"""Batches of rows, written in one statement each. `bulk_update` is four times slower and cannot check versions."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache, partial
from typing import Any, Generic, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import DateTimeField, Field, JSONField, Model
from django.db.models.base import ModelState
from django.utils.translation import gettext as _

from wes_site.core.errors import Conflict
from wes_site.core.sql import execute

M = TypeVar("M", bound=Model)

PARAMETERS_PER_STATEMENT = 30_000  # SQLite's limit is 32,766.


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
        changed = [row for key, row in self._rows.items() if row.__dict__ != self._stored[key]]
        if changed:
            names = {name for row in changed for name, was in self._stored[row.pk].items() if row.__dict__[name] != was}
            _update(changed, [field for field in changed[0]._meta.concrete_fields if field.attname in names])
        insert(list(self._added.values()))


@cache
def _defaults(model: type[Model]) -> dict[str, Any]:
    return {field.attname: field.get_default() for field in model._meta.concrete_fields}


def new(model: type[M], **values: Any) -> M:
    """As `model(**values)` with column names, at a fifth of the cost. For models whose defaults are constants."""
    row = object.__new__(model)
    row.__dict__.update(_defaults(model), **values, _state=ModelState())
    return row


def insert(rows: Sequence[Model]) -> None:
    """Unlike `bulk_create`, this does not read back the keys that the database chose."""
    if not rows:
        return
    meta = rows[0]._meta
    fields = [field for field in meta.concrete_fields if field is not meta.auto_field]
    columns = ", ".join(f'"{field.column}"' for field in fields)
    _execute(f'INSERT INTO "{meta.db_table}" ({columns}) VALUES {{}}', rows, fields)


def delete(rows: Sequence[Model]) -> None:
    """For rows that nothing refers to: there is no cascade."""
    if rows:
        meta = rows[0]._meta
        _execute(f'DELETE FROM "{meta.db_table}" WHERE "{meta.pk.column}" IN (VALUES {{}})', rows, [meta.pk])


def _update(rows: Sequence[Any], fields: Collection[Field]) -> None:
    if not fields:
        return
    connection, meta = connections[DEFAULT_DB_ALIAS], rows[0]._meta
    table = f'"{meta.db_table}"'
    versioned = hasattr(rows[0], "version")
    keys = [meta.pk, meta.get_field("version")] if versioned else [meta.pk]

    def equation(field: Field, position: int, prefix: str = "") -> str:
        cast = f"::{field.cast_db_type(connection)}" if connection.vendor == "postgresql" else ""
        return f'{prefix}"{field.column}" = batch.column{position}{cast}'

    changes = [equation(field, position) for position, field in enumerate(fields, len(keys) + 1)]
    changes += [f'"version" = {table}."version" + 1'] if versioned else []
    match = " AND ".join(equation(field, position, f"{table}.") for position, field in enumerate(keys, 1))
    sql = f"UPDATE {table} SET {', '.join(changes)} FROM (VALUES {{}}) AS batch WHERE {match}"
    if _execute(sql, rows, [*keys, *fields]) != len(rows):
        raise Conflict("changed_meanwhile", _("Something else changed this in the meantime. Try again."))
    for row in rows if versioned else ():
        row.version += 1


def _execute(sql: str, rows: Sequence[Model], fields: Sequence[Field]) -> int:
    connection = connections[DEFAULT_DB_ALIAS]
    marks = f"({', '.join(['%s'] * len(fields))})"
    adapt_time = cache(connection.ops.adapt_datetimefield_value)  # A batch has few different times.
    adapters: dict[Any, Any] = {
        DateTimeField: adapt_time,
        JSONField: partial(connection.ops.adapt_json_value, encoder=None),
    }
    columns = [(field.attname, adapters.get(type(field))) for field in fields]
    size, count = PARAMETERS_PER_STATEMENT // len(fields), 0
    for start in range(0, len(rows), size):
        chunk = [row.__dict__ for row in rows[start : start + size]]
        params = [
            row[name] if adapt is None or row[name] is None else adapt(row[name])
            for row in chunk
            for name, adapt in columns
        ]
        count += execute(connection, sql.format(", ".join([marks] * len(chunk))), params).rowcount
    return count
