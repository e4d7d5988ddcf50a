"""Who is connected to PostgreSQL. Each process gives its sessions its own name."""

from typing import Any

from django.db import connection

from wes_core.db.locks import ADVISORY_KEY
from wes_core.process import PROCESS_NAME

# The leading engine's session holds this lock, and makes all its changes. End the session, and it can make no more.
LEADER_KEY = ADVISORY_KEY + 1

_LOCKERS = """
    FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE locktype = 'advisory' AND datname = current_database() AND classid = 0
"""


def _ask(sql: str, *params: Any) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(sql, params)
        return [row[0] for row in cursor.fetchall()]


def take_leader_lock() -> bool:
    return connection.vendor != "postgresql" or _ask("SELECT pg_try_advisory_lock(%s)", LEADER_KEY)[0]


def of_leader() -> list[int]:
    """The leader's session, and those of the same process that hold or await the write lock."""
    if connection.vendor != "postgresql":
        return []
    leader = f"SELECT application_name {_LOCKERS} AND objid = %s AND granted"
    return _ask(f"SELECT DISTINCT pid {_LOCKERS} AND application_name IN ({leader})", LEADER_KEY)


def end(sessions: list[int]) -> None:
    """PostgreSQL rolls back what they had begun, and frees their locks."""
    _ask("SELECT pg_terminate_backend(pid) FROM unnest(%s::int[]) AS pid", sessions)


def other_processes(command: str = "") -> list[str]:
    """Berthline's, or only those that run one command."""
    if connection.vendor != "postgresql":
        return []
    names = _ask("SELECT DISTINCT application_name FROM pg_stat_activity WHERE datname = current_database()")
    return sorted(name for name in names if name and name.startswith(f"wes {command}") and name != PROCESS_NAME)
