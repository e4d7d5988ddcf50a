"""Keeps the django-q2 cluster running beside `serve`."""

import contextlib
import logging
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import connection
from django_q.models import OrmQ

import wes_site
from wes_site.core import clock
from wes_site.core.http.problems import OUTAGES
from wes_site.core.jobs import Queue, enqueue
from wes_site.engine import health, jobs

logger = logging.getLogger(__name__)


def spawn(*arguments: object, **options: Any) -> "subprocess.Popen[Any]":
    """Runs one of Berthline's commands, from a checkout or an installed package alike."""
    package_parent = Path(wes_site.__file__).parent.parent
    return subprocess.Popen([sys.executable, "-m", "wes_site", *map(str, arguments)], cwd=package_parent, **options)


def supervise_workers(stopping: threading.Event) -> None:
    """A killed idle worker can stall the whole cluster, so it is judged by the jobs that it finishes."""
    while not stopping.is_set():
        environment = os.environ | {"WES_DATA_DIR": str(settings.DATA_DIR)}
        cluster = spawn("workers", stdin=subprocess.PIPE, process_group=0, env=environment)
        try:
            _watch(cluster, stopping)
        finally:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(cluster.pid, signal.SIGKILL)  # Jobs are safe to cut: the broker runs them again.
            cluster.communicate()
        if not stopping.wait(1):
            logger.error("The workers stopped or stalled, and are started again.")


def _watch(cluster: "subprocess.Popen[Any]", stopping: threading.Event) -> None:
    started = time.monotonic()
    while cluster.poll() is None:
        try:
            if min(max(health.silent_s().values()), time.monotonic() - started) > health.STALLED_AFTER_S:
                return
            for queue in set(Queue) - set(OrmQ.objects.filter(lock__lte=clock.now()).values_list("key", flat=True)):
                enqueue(queue, jobs.probe)
        except OUTAGES:
            connection.close()
        if stopping.wait(jobs.PULSE_EVERY_S):
            return
