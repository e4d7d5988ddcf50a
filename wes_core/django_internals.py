"""Every use of Django's private or undocumented names. `tests/core/test_internals.py` notices when one moves."""

from collections import namedtuple
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS
from django.db.models import BooleanField, DateTimeField, Model, QuerySet
from django.db.models.base import ModelState
from django.db.models.expressions import Col
from django.db.models.query import FlatValuesListIterable, ModelIterable
from django.http import HttpResponse

M = TypeVar("M", bound=Model)


def instance_without_init(model: type[M], values: dict[str, Any], is_stored: bool) -> M:
    """The signals of `Model.__init__` are most of its cost. `values` becomes the instance's own."""
    instance, state = object.__new__(model), ModelState()
    if is_stored:
        state.adding, state.db = False, DEFAULT_DB_ALIAS
    values["_state"] = state
    instance.__dict__ = values
    return instance


class CompiledQuery:
    """A query set's SQL, and the way from the database's rows to those that the query set would give."""

    def __init__(self, rows: QuerySet[Any, Any], connection: Any) -> None:
        compiler = rows.query.get_compiler(connection=connection)
        self.sql, self.params = compiler.as_sql()
        columns, _sql, names = zip(*compiler.select, strict=True)
        self._model, self._shape = rows.model, rows._iterable_class
        if self._shape is ModelIterable:
            self._attributes = [column.target.attname for column in columns]
        elif self._shape is not FlatValuesListIterable:
            self._named = partial(tuple.__new__, namedtuple("Row", names))
        is_declared = connection.vendor == "sqlite" and not rows.query.combinator
        self._converters: list[tuple[int, Callable[[Any], Any]]] = []
        for at, (converters, column) in compiler.get_converters(columns).items():
            # SQLite's driver has already read a column by its declared type.
            kind = type(column.target) if is_declared and isinstance(column, Col) else None
            if kind is DateTimeField:
                self._converters.append((at, _in_utc))
            elif kind is not BooleanField:
                self._converters += [(at, partial(_converted, one, column, connection)) for one in converters]

    def shaped(self, rows: list[Any]) -> list[Any]:
        if not rows:
            return rows
        if self._converters:
            rows = list(map(list, rows))
            for at, convert in self._converters:
                for row in rows:
                    if row[at] is not None:
                        row[at] = convert(row[at])
        if self._shape is ModelIterable:
            model, names = self._model, self._attributes
            return [instance_without_init(model, dict(zip(names, row, strict=True)), True) for row in rows]
        if self._shape is FlatValuesListIterable:
            return [row[0] for row in rows]
        return list(map(self._named, rows))


def _in_utc(naive: datetime) -> datetime:
    return datetime.combine(naive, naive.time(), UTC)


def _converted(converter: Any, column: Any, connection: Any, value: Any) -> Any:
    return converter(value, column, connection)


def sql_literal(connection: Any, value: Any) -> str:
    return connection.schema_editor().quote_value(value)


def driver_session(connection: Any) -> Any:
    """The driver's own connection, made sure of as Django does before each cursor."""
    if not (connection.in_atomic_block and connection.connection):
        connection.close_if_health_check_failed()
        connection.ensure_connection()
    return connection.connection


def as_django_errors(connection: Any) -> Any:
    """A context in which the driver's exceptions become Django's."""
    return connection.wrap_database_errors


def note_query(connection: Any, sql: str) -> None:
    """Lets whoever counts queries see one that went past Django's cursor."""
    if connection.queries_logged:
        connection.queries_log.append({"sql": sql, "time": "0.000"})


def keep_out_of_the_log(response: HttpResponse) -> None:
    response._has_been_logged = True  # type: ignore[attr-defined]


def reconnect_soon(connection: Any) -> None:
    """Has the connection closed when the current request or job ends."""
    connection.close_at = 0
