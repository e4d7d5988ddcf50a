"""The errors which mean that the database or Redis is out of service, and not that the work was wrong."""

import contextlib
import time

import redis
from django.db import InterfaceError, OperationalError
from psycopg2.errors import DiskFull

from wes_core import live

OUTAGES = (OperationalError, InterfaceError, redis.RedisError)
DISK_FULL_FOR_S = 10


def note_outage(error: BaseException) -> None:
    """A database with a full disk still answers questions, so /healthz has to be told."""
    if isinstance(error.__cause__, DiskFull):
        with contextlib.suppress(redis.RedisError):
            live.state().write("outages", {"disk": [time.time()]})


def disk_was_just_full() -> bool:
    with contextlib.suppress(redis.RedisError):
        return time.time() - live.state().read("outages").get("disk", [0])[0] < DISK_FULL_FOR_S
    return False
