"""What the long-running commands share: their threads, and a stop that always ends."""

import gc
import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Sequence
from typing import NoReturn

from django.conf import settings
from django.core.management.base import CommandError
from django.db import connection
from django.utils.translation import gettext as _
from filelock import BaseFileLock, FileLock, Timeout

logger = logging.getLogger(__name__)

STOP_WITHIN_S = 10
# Each request leaves cycles behind. Collected often, they make short pauses. A full collection makes a long one, but
# only that frees what a large request has left.
COLLECT_AFTER = (2000, 5, 200)
# Each query gives the GIL up. By default the engine would then wait 5 ms for it, dozens of times in a pass.
SWITCH_S = 0.001

Service = Callable[[threading.Event], None]


def require_servers() -> None:
    if connection.vendor != "postgresql" or not settings.REDIS_URL:
        raise CommandError(_("Separate processes need DATABASE_URL and REDIS_URL. Without them, use serve."))


def sole_use_of_data() -> BaseFileLock:
    """The lock lasts until it is released or dropped."""
    lock = FileLock(settings.DATA_DIR / "serve.lock", timeout=2)
    try:
        lock.acquire()
    except Timeout:
        raise CommandError(_("Another serve is using %(folder)s.") % {"folder": settings.DATA_DIR}) from None
    return lock


class ThreadSupervisor:
    """A thread for each. If one fails, the process ends, so that whatever started it can start it again."""

    def __init__(self, threads: Sequence[Service]) -> None:
        self.stopping, self._status = threading.Event(), 0
        self._threads = [threading.Thread(target=self._do, args=[service], daemon=True) for service in threads]

    def start(self) -> None:
        connection.close()
        gc.freeze()  # Or each full collection walks all that start-up made, and stalls dispatch.
        gc.set_threshold(*COLLECT_AFTER)
        sys.setswitchinterval(SWITCH_S)
        for thread in self._threads:
            thread.start()
        threading.Thread(target=self._end_in_time, daemon=True).start()

    def run_until_signalled(self) -> NoReturn:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_frame: self.stopping.set())
        self.start()
        while not self.stopping.is_set():
            time.sleep(0.2)
        self.finish()

    def finish(self) -> NoReturn:
        self.stopping.set()
        for thread in filter(threading.Thread.is_alive, self._threads):
            thread.join()
        sys.stdout.flush()
        # An ordinary exit would wait for every request that is still queued for an HTTP thread.
        os._exit(self._status)

    def _do(self, service: Service) -> None:
        try:
            service(self.stopping)
        except Exception:
            logger.exception("%s failed, and the process stops.", service.__name__)
            self._status = 1
            os.kill(os.getpid(), signal.SIGTERM)

    def _end_in_time(self) -> None:
        """Whatever was answered is stored, so nothing is worth waiting longer for."""
        self.stopping.wait()
        time.sleep(STOP_WITHIN_S)
        os._exit(self._status)
