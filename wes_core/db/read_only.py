"""A PostgreSQL that only reads, as after a failover, is out of service like one that does not answer."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from django.db import DEFAULT_DB_ALIAS, InternalError, OperationalError, connections
from psycopg2.errors import ReadOnlySqlTransaction

from wes_core.django_internals import reconnect_soon

IS_READ_ONLY = "current_setting('transaction_read_only')::boolean"


def watch_session(connection: Any, **signal: Any) -> None:
    if connection.vendor == "postgresql" and _as_outage not in connection.execute_wrappers:
        connection.execute_wrappers.insert(0, _as_outage)


def require_writable() -> None:
    if (connection := connections[DEFAULT_DB_ALIAS]).vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT {IS_READ_ONLY}")
            if cursor.fetchone()[0]:
                refuse()


def refuse() -> NoReturn:
    reconnect_soon(connections[DEFAULT_DB_ALIAS])  # The same address may lead to the new primary by then.
    raise OperationalError("PostgreSQL is read-only.")


@contextmanager
def as_outage() -> Iterator[None]:
    try:
        yield
    except InternalError as error:
        if isinstance(error.__cause__, ReadOnlySqlTransaction):
            refuse()
        raise


def _as_outage(execute: Callable[..., Any], *statement: Any) -> Any:
    with as_outage():
        return execute(*statement)
