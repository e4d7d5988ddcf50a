"""Plays the queued forecasts, each in two processes: one reads the site, and one that cannot reach it plays."""

import contextlib
import json
import logging
import os
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from subprocess import PIPE, Popen
from tempfile import TemporaryDirectory
from typing import Any

from django.conf import settings
from django.db import connection

from warehouse.site import current_site
from wes_core.messages import stored_message
from wes_core.outages import OUTAGES
from wes_site.forecast import services, snapshot, wording
from wes_site.forecast.models import Forecast
from wes_site.runtime.workers import spawn

logger = logging.getLogger(__name__)

LOOK_EVERY_S, RENEW_EVERY_S, WATCH_EVERY_S = 0.5, 5, 0.1
LONGEST_ROLL_CALL_S = 15
# After the first it answers with how far it has got. After the second it is killed.
PLAY_FOR_S, KILL_AFTER_S = 120, 180
MEMORY_MB = 2048
NICENESS = 5  # As the workers have. With more, a busy machine would leave it no time.
# All that the playing process gets of this one's environment.
PASSED_ON = ("PATH", "LANG", "LC_ALL", "LD_LIBRARY_PATH", "PYTHONHOME", "PYTHONPATH", "WES_LOG_FORMAT")


def run_forecasts(stopping: threading.Event) -> None:
    """No fault here may stop the process, which also dispatches."""
    began = renewed_at = time.monotonic()
    while not stopping.wait(LOOK_EVERY_S):
        try:
            if _awaits_heartbeats(time.monotonic() - began):
                continue
            if time.monotonic() - renewed_at >= RENEW_EVERY_S:
                renewed_at = time.monotonic()
                services.renew_if_due()
            if forecast := services.take_next():
                play(forecast, stopping)
        except Exception as error:
            if not isinstance(error, OUTAGES):
                logger.exception("Forecasts wait and are tried again.")
            connection.close()
            stopping.wait(RENEW_EVERY_S)


def _awaits_heartbeats(up_s: float) -> bool:
    """Just after a start, every device looks offline."""
    return up_s < LONGEST_ROLL_CALL_S and up_s < current_site().offline_after_s and bool(snapshot.conditions()["down"])


def play(forecast: Forecast, stopping: threading.Event) -> None:
    header = snapshot.conditions() | {"what_if": forecast.what_if}
    with TemporaryDirectory(prefix="berthline-forecast-") as folder:
        answer = Path(folder, "answer.json")
        with _processes(header, answer) as player:
            has_ended = _watch(player, stopping, lambda: services.keep_lease(forecast))
        if stopping.is_set() and player.returncode:
            services.give_back(forecast)
        elif not has_ended:
            services.fail(forecast, stored_message(wording.TOO_LONG, seconds=KILL_AFTER_S))
        elif player.returncode:
            logger.error("The process of a forecast ended with status %d.", player.returncode)
            services.fail(forecast, stored_message(wording.CRASHED))
        elif failure := (result := json.loads(answer.read_bytes())).get("failure"):
            services.fail(forecast, failure)
        else:
            services.finish(forecast, result)


@contextlib.contextmanager
def _processes(header: dict[str, Any], answer: Path) -> Iterator["Popen[Any]"]:
    """Even the reading is done elsewhere, since a thread of this process would take turns with the engine."""
    bare = {name: os.environ[name] for name in PASSED_ON if name in os.environ}
    bare |= {"TMPDIR": str(answer.parent), "OPENBLAS_NUM_THREADS": "1"}
    limits = "--seconds", PLAY_FOR_S, "--megabytes", MEMORY_MB, "--parent", os.getpid()
    with contextlib.ExitStack() as stack:

        def start(*arguments: object, **options: Any) -> "Popen[Any]":
            process = stack.enter_context(spawn(*arguments, process_group=0, **options))
            stack.callback(process.kill)
            with contextlib.suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, process.pid, NICENESS)
            return process

        question = answer.with_name("question.json")
        question.write_text(json.dumps(header))
        site = os.environ | {"WES_DATA_DIR": str(settings.DATA_DIR)}
        reader = start("snapshot_open_work", stdin=stack.enter_context(question.open()), stdout=PIPE, env=site)
        yield start("play_forecast", answer, *limits, stdin=reader.stdout, env=bare)


def _watch(player: "Popen[Any]", stopping: threading.Event, keep_lease: Callable[[], bool]) -> bool:
    """Returns whether it ended by itself."""
    began = renewed_at = time.monotonic()
    while player.poll() is None:
        if stopping.wait(WATCH_EVERY_S) or time.monotonic() - began > KILL_AFTER_S:
            return False
        if time.monotonic() - renewed_at >= RENEW_EVERY_S:
            renewed_at = time.monotonic()
            if not keep_lease():
                return False
    return True
