"""Query sets for the engine's hot path, where compiling a query costs ten times as much as running it."""

import inspect
import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Generic, ParamSpec, TypeVar

from django.db.models import Field, ForeignObject, JSONField, Lookup, QuerySet, Subquery
from django.db.models.expressions import RawSQL

from wes_core.db.sql import as_sqlite_time, execute, own_connection
from wes_core.django_internals import CompiledQuery, sql_literal

P = ParamSpec("P")
Row = TypeVar("Row")


@dataclass(frozen=True)
class _Argument:
    name: str


def _adapt(value: Any, connection: Any) -> Any:
    if isinstance(value, datetime):
        return as_sqlite_time(value) if connection.vendor == "sqlite" else value
    if value is None or isinstance(value, (str, int, float)):
        return value
    return json.dumps(list(value)) if connection.vendor == "sqlite" else list(value)


@Field.register_lookup
@ForeignObject.register_lookup
class AnyOf(Lookup):
    """Like `in`, with the whole collection as one parameter: the SQL is the same for any length."""

    lookup_name = "any_of"
    prepare_rhs = False

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        column, params = self.process_lhs(compiler, connection)
        values = self.rhs.params[0] if isinstance(self.rhs, RawSQL) else _adapt(self.rhs, connection)
        test = "IN (SELECT value FROM json_each(%s))" if connection.vendor == "sqlite" else "= ANY(%s)"
        return f"{column} {test}", [*params, values]


class Keys(Subquery):
    """The `id`s of a subquery as one list, which may be None if there are none."""

    template = "(SELECT %(gather)s(id) FROM (%(subquery)s) AS keys)"
    output_field = JSONField()

    def as_sql(self, compiler: Any, connection: Any, *more: Any, **context: Any) -> Any:
        gather = "json_group_array" if connection.vendor == "sqlite" else "jsonb_agg"
        return super().as_sql(compiler, connection, gather=gather, **context)


class _Statement:
    def __init__(self, rows: QuerySet[Any, Any], connection: Any) -> None:
        self.query = CompiledQuery(rows, connection)
        self.sql = _inline_constants(self.query.sql, self.query.params, connection)
        if connection.vendor == "postgresql":
            # Keeps each EXISTS a look-up. As a join of two queues that were last seen empty, it compares all with all.
            self.sql = self.sql.replace(" LIMIT 1)", " LIMIT 1 OFFSET 0)")

    def run(self, arguments: Iterable[tuple[str, Any]], connection: Any) -> list[Any]:
        params = {name: _adapt(value, connection) for name, value in arguments}
        return self.query.shaped(execute(connection, self.sql, params).fetchall())


def _inline_constants(sql: str, params: Any, connection: Any) -> str:
    """SQLite uses a partial index only when it can see the value. The constants come from code, never from users."""
    return sql % tuple(
        f"%({param.name})s" if isinstance(param, _Argument) else sql_literal(connection, param) for param in params
    )


class prepared(Generic[P, Row]):
    """Turns a function that builds a query set into one that runs it, compiling it only the first time.

    The function may only pass its arguments to filters, and collections to `any_of`. Its rows are models
    without `select_related`, perhaps with `only`, or a `values_list`. Its constants may not hold a percent sign.
    """

    def __init__(self, build: Callable[P, QuerySet[Any, Row]]) -> None:
        self.build: Callable[..., QuerySet[Any, Row]] = build
        self.names = list(inspect.signature(build).parameters)
        self.compiled: _Statement | None = None

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> list[Row]:
        connection = own_connection()
        if self.compiled is None:
            stand_ins = [RawSQL("%s", [_Argument(name)]) for name in self.names]
            self.compiled = _Statement(self.build(*stand_ins), connection)
        return self.compiled.run([*zip(self.names, args, strict=False), *kwargs.items()], connection)
