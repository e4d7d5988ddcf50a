"""Writers take turns.

SQLite allows one writer anyway. Asking the same of PostgreSQL gives both one code path: what a service has read
stays true until it commits, and ids and event numbers are handed out in commit order.
"""

import fcntl
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connection, connections, transaction

from wes_core.db import read_only
from wes_core.db.sql import execute, own_connection, this_thread

ADVISORY_KEY = 0x42455254
WHILE_WRITING = {
    # PostgreSQL ends a session that holds the lock and says nothing for so long: its process is frozen or cut off.
    "idle_in_transaction_session_timeout": "30s",
    # A queue's table is small when it is planned for, and full of dead rows later. Only an index scan clears those.
    "enable_seqscan": "off",
    "enable_bitmapscan": "off",
    "enable_hashjoin": "off",
    "enable_mergejoin": "off",
}
_SETTINGS = ", ".join(f"set_config('{name}', '{value}', true)" for name, value in WHILE_WRITING.items())
LOCK = f"SELECT {read_only.IS_READ_ONLY}, {_SETTINGS}, pg_advisory_xact_lock({ADVISORY_KEY})"

# SQLite waits for its lock by sleeping, and may miss every gap. So threads queue here, and processes at a file lock.
_writer, _gate = threading.Lock(), threading.Lock()
ROWS_PER_TURN, LONGEST_PAUSE_S = 500, 0.25

Part = TypeVar("Part")


@contextmanager
def writing() -> Iterator[None]:
    """A transaction that holds the site's write lock. Nested, it is a savepoint. Never wait on a network inside."""
    if is_writing():
        with transaction.atomic():
            yield
        return
    own = connections[DEFAULT_DB_ALIAS]
    # A thread that is already in a transaction may hold SQLite's lock, and would deadlock in the queue.
    with nullcontext() if own.in_atomic_block else _turn(own), transaction.atomic():
        if own.vendor == "postgresql" and execute(own, LOCK, {}).fetchone()[0]:
            read_only.refuse()
        this_thread.writer = own
        try:
            yield
        finally:
            this_thread.writer = None


def appending() -> AbstractContextManager[None]:
    """For one INSERT into an inbox, which rests on nothing that a writer could change. PostgreSQL needs no lock."""
    return writing() if own_connection().vendor == "sqlite" else read_only.as_outage()


@contextmanager
def _turn(own: Any) -> Iterator[None]:
    """Whoever waits for a lock holds its gate, so that one who has just written cannot go again before them."""
    with _gate:
        _writer.acquire()
    try:
        if own.vendor != "sqlite":
            yield
            return
        database = own.settings_dict["NAME"]
        with open(f"{database}-writer", "ab", buffering=0) as lock:  # noqa: PTH123  It is on the hot path.
            with open(f"{database}-gate", "ab", buffering=0) as gate:  # noqa: PTH123
                fcntl.flock(gate, fcntl.LOCK_EX)
                fcntl.flock(lock, fcntl.LOCK_EX)
            yield
    finally:
        _writer.release()


def in_turns(parts: Iterable[Part]) -> Iterator[Part]:
    """For a long job that writes each part in a transaction of its own. It leaves half the time to other writers."""
    took_s = 0.0
    for part in parts:
        if not is_writing():
            time.sleep(min(took_s, LONGEST_PAUSE_S))
        began = time.monotonic()
        yield part
        took_s = time.monotonic() - began


def parts_of(items: Iterable[Part], rows_of: Callable[[Part], int] = lambda item: 1) -> list[list[Part]]:
    """Each part has about as many rows as can be written without holding up dispatch."""
    parts: list[list[Part]] = []
    rows = ROWS_PER_TURN
    for item in items:
        if rows >= ROWS_PER_TURN:
            parts.append([])
            rows = 0
        parts[-1].append(item)
        rows += rows_of(item)
    return parts


def is_writing() -> bool:
    return this_thread.writer is not None


@contextmanager
def snapshot() -> Iterator[None]:
    """Every table as of one instant, without holding up a writer."""
    if connection.in_atomic_block:
        yield
        return
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with transaction.atomic():
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
                yield
            return
        cursor.execute("BEGIN DEFERRED")  # `atomic` would take SQLite's write lock.
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")
