"""Work for django-q2. Each queue has its own workers, so that a slow outside system holds up only its own kind."""

from collections.abc import Callable
from enum import StrEnum
from typing import Any

from django_q.tasks import async_task


class Queue(StrEnum):
    FLOOR = "floor"  # Short jobs that call nothing outside.
    SYNC = "sync"
    WEBHOOKS = "webhooks"
    POLLING = "polling"


WORKERS = {Queue.FLOOR: 1, Queue.SYNC: 4, Queue.WEBHOOKS: 2, Queue.POLLING: 2}


def enqueue(queue: Queue, job: Callable[..., object] | str, *arguments: Any) -> None:
    """The job is a row, so it commits with the caller's transaction. It may run twice, and is cut off after 50 s."""
    name = job if isinstance(job, str) else f"{job.__module__}.{job.__name__}"
    async_task(name, *arguments, cluster=queue.value)
