import sqlite3

import pytest
from django.core.management import CommandError, call_command
from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.backends.base import base

from tests.runtime.services import Redis
from wes_core import live, versions


def start():
    call_command("create_token", "erp", "--role", "upstream")


@pytest.mark.skipif(connection.vendor != "sqlite", reason="This is about SQLite.")
def test_an_old_sqlite_is_refused(db, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.32.3")
    with pytest.raises(CommandError, match=r"SQLite 3\.33 or later, and this is 3\.32\.3"):
        start()


@pytest.mark.skipif(connection.vendor != "postgresql", reason="This is about PostgreSQL.")
def test_an_old_postgresql_is_refused(transactional_db, monkeypatch):
    connection.close()
    with monkeypatch.context() as patch:  # Undone before the tables are emptied.
        patch.setattr(base, "RAN_DB_VERSION_CHECK", set())
        patch.setattr(connections[DEFAULT_DB_ALIAS], "get_database_version", lambda: (13, 9))
        with pytest.raises(CommandError, match="PostgreSQL 14 or later"):
            start()
    connection.close()


def test_an_old_redis_is_refused_but_one_that_is_down_is_waited_for(db, monkeypatch, tmp_path):
    redis = Redis(tmp_path)
    monkeypatch.setattr(live, "redis_client", lambda: redis.client)
    try:
        versions.require_supported_servers()
        monkeypatch.setattr(versions, "OLDEST_REDIS", (99, 0))
        with pytest.raises(CommandError, match=r"Redis 99\.0 or later"):
            start()
    finally:
        redis.crash()
    versions.require_supported_servers()
