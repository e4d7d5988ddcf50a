"""Running the hot path's statements. Django's layers around them would cost more than they do."""

import re
import threading
import time
import zlib
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from itertools import count
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from django.db import DEFAULT_DB_ALIAS, connections

from wes_core.django_internals import as_django_errors, driver_session, note_query

PARAMETER = re.compile(r"%\((\w+)\)s")
# A plan suits the tables as they were, and PostgreSQL may take a minute to notice that one has grown.
PLAN_LASTS_S = 5


class _PreparedStatement(NamedTuple):
    name: str
    call: str
    expires: float


class _Thread(threading.local):
    writer: Any = None  # Its connection, while it holds the write lock.


this_thread = _Thread()
_plans: WeakKeyDictionary[Any, dict[str, _PreparedStatement]] = WeakKeyDictionary()
_numbers = count()


def set_up_session(connection: Any, **signal: Any) -> None:
    """JIT compiling takes longer than any query here, and the costs that `locks` sets would bring it on."""
    if connection.vendor == "postgresql":
        with as_django_errors(connection):
            driver_session(connection).cursor().execute("SET plan_cache_mode = force_generic_plan; SET jit = off")


def own_connection() -> Any:
    """Django's way to it takes as long as a small query."""
    return this_thread.writer or connections[DEFAULT_DB_ALIAS]


@lru_cache(maxsize=64)
def as_sqlite_time(moment: datetime) -> str:
    return str(moment.astimezone(UTC).replace(tzinfo=None))


def execute(connection: Any, sql: str, params: Mapping[str, Any] | Sequence[Any]) -> Any:
    """Returns the cursor. PostgreSQL keeps each statement, so there the texts must be few and the parameters named."""
    session = driver_session(connection)
    note_query(connection, sql)
    with as_django_errors(connection):
        if connection.vendor == "sqlite":
            return session.execute(_for_sqlite(sql) if isinstance(params, dict) else sql, params)
        cursor = session.cursor()
        cursor.execute(_planned(session, sql), params)
        return cursor


@lru_cache(maxsize=1024)
def _for_sqlite(sql: str) -> str:
    return PARAMETER.sub(r":\1", sql)


def _planned(session: Any, sql: str) -> str:
    """The call that runs this statement without planning it, which would be most of its cost."""
    plans = _plans.setdefault(session, {})
    if (old := plans.get(sql)) and time.monotonic() < old.expires:
        return old.call
    name, names = f"plan_{next(_numbers)}", list(dict.fromkeys(PARAMETER.findall(sql)))
    numbered = PARAMETER.sub(lambda match: f"${names.index(match[1]) + 1}", sql)
    session.cursor().execute(f"PREPARE {name} AS {numbered}" + (f"; DEALLOCATE {old.name}" if old else ""))
    arguments = f"({', '.join(f'%({one})s' for one in names)})" if names else ""
    stagger = 1 + zlib.crc32(sql.encode()) / 2**32  # Or one pass would have to make them all again.
    plans[sql] = _PreparedStatement(name, f"EXECUTE {name}{arguments}", time.monotonic() + PLAN_LASTS_S * stagger)
    return plans[sql].call
