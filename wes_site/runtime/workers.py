"""Keeps the django-q2 clusters running."""

import contextlib
import logging
import math
import os
import signal
import subprocess
import sys
import threading
import time
from itertools import cycle
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import connection
from django_q.models import OrmQ

import wes_site
from wes_core import clock
from wes_core.jobs import Queue, enqueue
from wes_core.outages import OUTAGES, note_outage
from wes_site.engine import pg_sessions
from wes_site.runtime import health, worker_heartbeats

logger = logging.getLogger(__name__)

PROBE_EVERY_S, PROBE_ANYWAY_AFTER_S = 1.5, 8


def spawn(*arguments: object, **options: Any) -> "subprocess.Popen[Any]":
    """Runs one of Berthline's commands, from a checkout or an installed package alike."""
    package_parent = Path(wes_site.__file__).parent.parent
    return subprocess.Popen([sys.executable, "-m", "wes_site", *map(str, arguments)], cwd=package_parent, **options)


def supervise_workers(stopping: threading.Event) -> None:
    """The clusters are started again when they end, and when they finish no jobs."""
    freed_at = -math.inf
    while not stopping.is_set():
        # Not at every start, or a job that kills its worker would leave the others no time.
        if time.monotonic() - freed_at > settings.Q_CLUSTER["retry"] and free_abandoned_jobs():
            freed_at = time.monotonic()
        environment = os.environ | {"WES_DATA_DIR": str(settings.DATA_DIR)}
        cluster = spawn("run_queues", stdin=subprocess.PIPE, process_group=0, env=environment)
        try:
            _watch(cluster, stopping)
        finally:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(cluster.pid, signal.SIGKILL)  # Jobs are safe to cut: the broker runs them again.
            cluster.communicate()
        if not stopping.wait(1):
            logger.error("The workers stopped or stalled, and are started again.")


def free_abandoned_jobs() -> int:
    """Jobs that the last workers took with them need not wait out their lock. Beside live workers, they must."""
    try:
        now = clock.now()
        locked = list(OrmQ.objects.filter(lock__gt=now).values_list("pk", flat=True))
        return (
            0 if pg_sessions.other_processes("run_queues") else OrmQ.objects.filter(pk__any_of=locked).update(lock=now)
        )
    except OUTAGES:
        connection.close()
        return 0


def _watch(cluster: "subprocess.Popen[Any]", stopping: threading.Event) -> None:
    started = time.monotonic()
    turns = cycle(Queue)  # All at once, the probes would keep both cores from dispatch for a moment.
    while cluster.poll() is None:
        try:
            silent = health.silent_s()
            if min(max(silent.values()), time.monotonic() - started) > health.STALLED_AFTER_S:
                return
            due = {next(turns), *(queue for queue in Queue if silent[queue] > PROBE_ANYWAY_AFTER_S)}
            for queue in due - set(OrmQ.objects.filter(lock__lte=clock.now()).values_list("key", flat=True)):
                enqueue(queue, worker_heartbeats.probe)
        except OUTAGES as error:
            note_outage(error)
            connection.close()
            started = time.monotonic()  # The silence is not the workers' fault.
        if stopping.wait(PROBE_EVERY_S):
            return
