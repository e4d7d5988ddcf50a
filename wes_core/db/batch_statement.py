"""One statement that writes many rows. SQLite gets them as parameters, and PostgreSQL as one JSON text."""

import json
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cached_property, lru_cache
from itertools import chain
from operator import itemgetter
from typing import Any

from django.db.models import DateTimeField, Field, JSONField, Model

from wes_core.db.sql import as_sqlite_time, execute, own_connection

# Each connection to SQLite keeps its last statements, at about 50 bytes a value. A longer batch is no faster.
VALUES_PER_STATEMENT = {"sqlite": 2000, "postgresql": 30_000}
FOR_SQLITE: dict[type, Callable[[Any], Any]] = {DateTimeField: as_sqlite_time, JSONField: json.dumps}

_as_json = json.JSONEncoder(check_circular=False, default=lru_cache(maxsize=64)(datetime.isoformat)).encode


class BatchStatement:
    def __init__(self, sql: str, fields: Sequence[Field]) -> None:
        """The `{}` in `sql` becomes a query that gives these fields of each row, as `column1` and so on."""
        self._sql, self._fields = sql, fields
        read = itemgetter(*(field.attname for field in fields))
        self._read = read if len(fields) > 1 else lambda row: (read(row),)
        self._adapted = [(at, FOR_SQLITE[type(field)]) for at, field in enumerate(fields) if type(field) in FOR_SQLITE]

    def run(self, rows: Sequence[Model]) -> int:
        """Returns how many rows it changed."""
        connection, count = own_connection(), 0
        size = VALUES_PER_STATEMENT[connection.vendor] // len(self._fields)
        for_database = self._for_sqlite if connection.vendor == "sqlite" else self._for_postgresql
        for start in range(0, len(rows), size):
            values = [self._read(row.__dict__) for row in rows[start : start + size]]
            count += execute(connection, *for_database(values)).rowcount
        return count

    def _for_sqlite(self, rows: list[Any]) -> tuple[str, Any]:
        width, params = len(self._fields), [*chain.from_iterable(rows)]
        for at, adapt in self._adapted:
            params[at::width] = [value if value is None else adapt(value) for value in params[at::width]]
        return _with_values(self._sql, width, len(rows)), params

    def _for_postgresql(self, rows: list[Any]) -> tuple[str, Any]:
        """One parameter, so that one plan serves any number of rows."""
        return self._unpacking, {"rows": _as_json(rows)}

    @cached_property
    def _unpacking(self) -> str:
        columns = ", ".join(f"{_unpacked(at, field)} AS column{at + 1}" for at, field in enumerate(self._fields))
        return self._sql.format(f"SELECT {columns} FROM jsonb_array_elements(%(rows)s::jsonb)")


@lru_cache(maxsize=512)
def _with_values(sql: str, width: int, count: int) -> str:
    marks = f"({', '.join('?' * width)})"
    return sql.format(f"VALUES {', '.join([marks] * count)}")


def _unpacked(at: int, field: Field) -> str:
    if isinstance(field, JSONField):
        return f"NULLIF(value -> {at}, 'null')"
    # A cast to a varchar of some length would cut a text short, where storing it refuses.
    return f"(value ->> {at})::{str(field.cast_db_type(own_connection())).partition('(')[0]}"
