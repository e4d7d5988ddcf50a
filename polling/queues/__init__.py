"""The queues and the concurrency limit: in Redis where there is one, else in tables."""

from collections.abc import Callable

from django.db import transaction

from polling.queues.base import Queues, Slots
from polling.queues.in_redis import RedisQueues, RedisSlots
from polling.queues.in_tables import TableQueues, TableSlots
from wes_core.live import redis_client


def queues() -> Queues:
    client = redis_client()
    return RedisQueues(client) if client else TableQueues()


def with_commit(change: Callable[[], None], may_be_lost: bool = False) -> None:
    """Changes the queues as part of the caller's transaction, or, since Redis cannot be, right after it."""
    if redis_client():
        transaction.on_commit(change, robust=may_be_lost)
    else:
        change()


def slots() -> Slots:
    client = redis_client()
    return RedisSlots(client) if client else TableSlots()
