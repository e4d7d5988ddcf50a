"""Live state: what changes every second and can be rebuilt. In Redis where there is one, else in this process."""

import json
import secrets
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, Protocol

import redis
from django.conf import settings
from redis.backoff import NoBackoff
from redis.retry import Retry

Entry = Sequence[Any]
STAMP = ""  # The key of a table in Redis that each write changes.


class LiveState(Protocol):
    def write(self, table: str, entries: Mapping[str, Entry]) -> None: ...

    def read(self, table: str, shape: Callable[[Entry], Entry] = tuple) -> dict[str, Any]:
        """`shape` turns a stored list back into what was written."""


class InProcess:
    def __init__(self) -> None:
        self.tables: defaultdict[str, dict[str, Entry]] = defaultdict(dict)

    def write(self, table: str, entries: Mapping[str, Entry]) -> None:
        self.tables[table].update(entries)

    def read(self, table: str, shape: Callable[[Entry], Entry] = tuple) -> dict[str, Any]:
        return self.tables[table].copy()


class InRedis:
    def __init__(self, client: redis.Redis) -> None:
        self.client = client
        self._last_read: dict[str, tuple[dict[str, str], dict[str, Entry]]] = {}  # As stored, and decoded.

    def write(self, table: str, entries: Mapping[str, Entry]) -> None:
        texts: dict[Any, str] = {key: json.dumps(entry) for key, entry in entries.items()}
        self.client.hset(redis_key(table), mapping=texts | {STAMP: secrets.token_hex(8)})

    def read(self, table: str, shape: Callable[[Entry], Entry] = tuple) -> dict[str, Any]:
        """Few entries change between two reads, and often none, so only those are decoded."""
        known, entries = self._last_read.get(table, ({}, {}))
        if STAMP not in known or self.client.hget(redis_key(table), STAMP) != known[STAMP]:
            stored: Any = self.client.hgetall(redis_key(table))
            entries = {
                key: entries[key] if known.get(key) == text else shape(json.loads(text))
                for key, text in stored.items()
                if key != STAMP
            }
            self._last_read[table] = stored, entries
        return entries.copy()


def redis_key(name: str) -> str:
    return f"berthline:{name}"


@cache
def redis_client() -> redis.Redis | None:
    if not settings.REDIS_URL:
        return None
    # One quick retry replaces a connection that a restart of Redis has cut.
    return redis.Redis.from_url(
        settings.REDIS_URL,
        decode_responses=True,
        socket_timeout=2,
        socket_connect_timeout=2,
        retry=Retry(NoBackoff(), 1),
    )


def forget_all() -> None:
    """Empties this site's share of Redis, which is then rebuilt from the database and the devices."""
    if client := redis_client():
        for key in client.scan_iter(redis_key("*")):
            client.unlink(key)


@cache
def state() -> LiveState:
    client = redis_client()
    return InRedis(client) if client else InProcess()
