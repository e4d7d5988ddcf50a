"""The engine's thread."""

import logging
import threading
import time

from django.db import connection

from dispatch.adapters.http import HttpCourier
from wes_site.core.http.problems import OUTAGES
from wes_site.core.signals import engine_wanted
from wes_site.engine import health
from wes_site.engine.passes import Engine
from wes_site.engine.phases import job_phases, phases

logger = logging.getLogger(__name__)

TICK_S = 0.1  # Deadlines, heartbeats and other processes' writes are seen this soon.
BREATH_S = 0.001  # Lets waiting requests have the write lock between passes.
BACK_OFF_S = 1


def run_engine(stopping: threading.Event) -> None:
    engine, is_failing = Engine([*phases(HttpCourier()), *job_phases()]), False
    while not stopping.is_set():
        engine_wanted.clear()
        try:
            has_more = engine.run_pass()
            health.engine_is_alive()
        except Exception as error:
            if not is_failing:
                logger.error("The engine waits and tries again: %s", error, exc_info=not isinstance(error, OUTAGES))
            is_failing = True
            connection.close()
            stopping.wait(BACK_OFF_S)
            engine.note_break()
            continue
        if is_failing:
            logger.warning("The engine is at work again.")
        is_failing = False
        if not has_more:
            engine_wanted.wait(TICK_S)
        time.sleep(BREATH_S)
    connection.close()
