"""Live state: what changes every second and can be rebuilt. In Redis where there is one, else in this process."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, Protocol

import redis
from django.conf import settings
from redis.backoff import NoBackoff
from redis.retry import Retry

Entry = Sequence[Any]


class LiveState(Protocol):
    def write(self, table: str, entries: Mapping[str, Entry]) -> None: ...

    def read(self, table: str) -> Mapping[str, Entry]: ...


class InProcess:
    def __init__(self) -> None:
        self.tables: defaultdict[str, dict[str, Entry]] = defaultdict(dict)

    def write(self, table: str, entries: Mapping[str, Entry]) -> None:
        self.tables[table].update(entries)

    def read(self, table: str) -> Mapping[str, Entry]:
        return self.tables[table].copy()


class InRedis:
    def __init__(self, client: redis.Redis) -> None:
        self.client = client

    def write(self, table: str, entries: Mapping[str, Entry]) -> None:
        self.client.hset(redis_key(table), mapping={key: json.dumps(entry) for key, entry in entries.items()})

    def read(self, table: str) -> Mapping[str, Entry]:
        stored: Any = self.client.hgetall(redis_key(table))
        return {key: json.loads(entry) for key, entry in stored.items()}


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
