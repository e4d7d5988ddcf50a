"""Every use of Django's private or undocumented names. `tests/core/test_internals.py` notices when one moves."""

from collections import namedtuple
from collections.abc import Iterable
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS
from django.db.models import Model, QuerySet
from django.db.models.base import ModelState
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
        self._compiler = rows.query.get_compiler(connection=connection)
        self.sql, self.params = self._compiler.as_sql()
        columns, _sql, names = zip(*self._compiler.select, strict=True)
        self._model = rows.model
        self._attributes = [field.attname for field in rows.model._meta.concrete_fields]
        self._shape: Any = rows._iterable_class
        if self._shape not in (ModelIterable, FlatValuesListIterable):
            self._shape = namedtuple("Row", names)  # type: ignore[misc]
        self._converters = self._compiler.get_converters(columns)

    def shaped(self, fetched: list[Any]) -> list[Any]:
        rows: Iterable[Any] = fetched
        if fetched and self._converters:
            rows = self._compiler.apply_converters(fetched, self._converters)
        if self._shape is ModelIterable:
            model, names = self._model, self._attributes
            return [instance_without_init(model, dict(zip(names, row, strict=True)), True) for row in rows]
        if self._shape is FlatValuesListIterable:
            return [row[0] for row in rows]
        return list(map(self._shape._make, rows))


def sql_literal(connection: Any, value: Any) -> str:
    return connection.schema_editor().quote_value(value)


def driver_session(connection: Any) -> Any:
    """The driver's own connection, made sure of as Django does before each cursor."""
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
