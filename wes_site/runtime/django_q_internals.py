"""django-q2, made to sit out an outage and to give up at once when one of its processes is killed.

Every use of its undocumented names is here.
"""

import os
import signal
import time
import uuid
from collections.abc import Callable
from datetime import datetime
from multiprocessing import get_context
from multiprocessing.process import BaseProcess
from typing import Any

from django.db import connection
from django.db.models import QuerySet
from django_q.brokers.orm import ORM
from django_q.cluster import Sentinel
from django_q.conf import Conf
from django_q.models import OrmQ
from django_q.signals import post_execute

from wes_core import clock
from wes_core.db.prepared import prepared
from wes_core.jobs import WORKERS, Queue
from wes_core.outages import OUTAGES, note_outage
from wes_site.runtime.worker_heartbeats import HeartbeatWriter


def _retry_through_outage(action: Callable[..., Any], *arguments: Any) -> Any:
    while True:
        try:
            return action(*arguments)
        except OUTAGES as error:
            note_outage(error)
            connection.close()
            time.sleep(1)


@prepared
def _first_waiting(queue: str, now: datetime) -> QuerySet[OrmQ, int]:
    return OrmQ.objects.filter(key=queue, lock__lt=now).values_list("id", flat=True)[:1]


class RetryingBroker(ORM):
    def dequeue(self) -> Any:
        """The stock broker compiles a query for each look at an empty queue, which adds up to 8% of a core."""
        if _retry_through_outage(lambda: _first_waiting(self.list_key, clock.now())):
            return _retry_through_outage(super().dequeue)
        time.sleep(Conf.POLL)
        return None

    def delete(self, task_id: int) -> None:
        _retry_through_outage(super().delete, task_id)


class FailFastSentinel(Sentinel):
    def reincarnate(self, process: BaseProcess) -> None:
        """A killed process may take a lock of the cluster's queues with it, and a new one would wait for that."""
        if (process.exitcode or 0) < 0:
            end_all()
        super().reincarnate(process)


def start_cluster(queue: Queue) -> BaseProcess:
    """It is forked with the settings and receivers of this moment."""
    context, heartbeat = get_context("fork"), HeartbeatWriter(queue)
    Conf.WORKERS = WORKERS[queue]
    post_execute.connect(heartbeat)
    arguments = (context.Event(), context.Event(), uuid.uuid4(), RetryingBroker(queue.value))
    cluster = context.Process(target=FailFastSentinel, args=arguments)
    cluster.start()
    post_execute.disconnect(heartbeat)
    return cluster


def end_all() -> None:
    os.killpg(os.getpgrp(), signal.SIGKILL)
