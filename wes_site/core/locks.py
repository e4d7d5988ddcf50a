"""Writers take turns.

SQLite allows one writer anyway. Asking the same of PostgreSQL gives both one code path: what a service has read
stays true until it commits, and ids and event numbers are handed out in commit order.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from django.db import connection, transaction

ADVISORY_KEY = 0x42455254
# PostgreSQL ends a session that holds the lock and says nothing for so long: its process is frozen or cut off.
LOCK = "SELECT set_config('idle_in_transaction_session_timeout', '30s', true), pg_advisory_xact_lock(%s)"

# SQLite waits for its lock by sleeping, so this process's threads queue here instead.
_turn = threading.Lock()
_thread = threading.local()


@contextmanager
def writing() -> Iterator[None]:
    """A transaction that holds the site's write lock. Nested, it is a savepoint. Never wait on a network inside."""
    if is_writing():
        with transaction.atomic():
            yield
        return
    # A thread that is already in a transaction may hold SQLite's lock, and would deadlock in the queue.
    with nullcontext() if connection.in_atomic_block else _turn, transaction.atomic():
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                cursor.execute(LOCK, [ADVISORY_KEY])
        _thread.writing = True
        try:
            yield
        finally:
            _thread.writing = False


def is_writing() -> bool:
    return getattr(_thread, "writing", False)
