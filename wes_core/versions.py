"""The oldest servers that Berthline works with. An older one would fail only later, in the middle of some task."""

import contextlib
import sqlite3

import redis
from django.db import NotSupportedError, connection
from django.utils.translation import gettext as _

from wes_core import live
from wes_core.errors import Conflict

OLDEST_SQLITE = (3, 33)  # UPDATE … FROM
OLDEST_REDIS = (6, 2)


def require_supported_servers() -> None:
    """A Redis that is down is an outage like any other, and does not keep a process from starting."""
    if connection.vendor == "sqlite":
        _require("SQLite", sqlite3.sqlite_version, OLDEST_SQLITE)
    try:
        connection.ensure_connection()  # Django checks PostgreSQL's version.
    except NotSupportedError as error:
        raise Conflict("too_old", str(error)) from None
    if client := live.redis_client():
        with contextlib.suppress(redis.RedisError):
            _require("Redis", str(client.info("server")["redis_version"]), OLDEST_REDIS)


def _require(name: str, found: str, oldest: tuple[int, int]) -> None:
    if tuple(map(int, found.split(".")[:2])) < oldest:
        message = _("Berthline needs %(name)s %(oldest)s or later, and this is %(found)s.")
        raise Conflict("too_old", message % {"name": name, "oldest": ".".join(map(str, oldest)), "found": found})
