"""The engine's thread: it leads when it may, and stands by when it may not."""

import gc
import logging
import threading
import time
from importlib import import_module

from dispatch.adapters.protocols import Adapters
from wes_core import wakeups
from wes_core.db.pg_maintenance import AnalyzeWhenSlow
from wes_core.outages import OUTAGES, note_outage
from wes_core.wakeups import engine_wanted
from wes_site.engine.event_logging import EventLogger
from wes_site.engine.heartbeat import EngineHeartbeat
from wes_site.engine.leadership import Leadership, Lease
from wes_site.engine.passes import Engine
from wes_site.engine.phases import job_phases, phases

logger = logging.getLogger(__name__)

TICK_S = 0.1  # Deadlines and heartbeats are seen this soon, and so is a write whose wake-up was lost.
IDLE_S = 0.01
# Between two passes that work calls for. Most of a small pass is fixed cost, so more of them would crowd out intake.
PACE_S = 0.022
BACK_OFF_S = 1


def run_engine(stopping: threading.Event) -> None:
    wakeups.this_thread.is_engine = True
    _warm_up()
    leadership = Leadership()
    threading.Thread(target=leadership.keep_renewing, args=[stopping], name="lease", daemon=True).start()
    adapters, heartbeat, is_failing = Adapters(), EngineHeartbeat(), False
    analyzer, is_busy = AnalyzeWhenSlow(), False
    engine, event_logger = new_engine(adapters), EventLogger()
    while not stopping.is_set():
        engine_wanted.clear()
        try:
            if not (claim := leadership.claim()):
                adapters.stop()
                heartbeat.note_standing_by()
                stopping.wait(TICK_S)
                continue
            if claim == Lease.NEW:
                # What it remembers may be stale, and a new engine gives devices time to be heard.
                engine, event_logger = new_engine(adapters), EventLogger()
                adapters.start()
            began = time.monotonic()
            with event_logger.following():
                has_more = engine.run_pass(is_busy)
            heartbeat.note_pass(seconds := time.monotonic() - began, engine.faults.failing_phases)
            analyzer.note_pass(seconds)
        except Exception as error:
            if not is_failing:
                logger.error("The engine waits and tries again: %s", error, exc_info=not isinstance(error, OUTAGES))
            is_failing = True
            note_outage(error)
            adapters.stop()
            leadership.resign()
            stopping.wait(BACK_OFF_S)
            continue
        if is_failing or claim == Lease.NEW:
            logger.log(logging.WARNING if is_failing else logging.INFO, "This engine is at work.")
        is_failing = False
        if is_busy and not has_more:
            time.sleep(max(0, began + PACE_S - time.monotonic()))
        is_busy = has_more or _is_woken(engine)
    adapters.stop()
    leadership.resign()


def _is_woken(engine: Engine) -> bool:
    """Waits until the next pass. Housekeeping waits until no work has come for 10 ms."""
    return engine_wanted.wait(IDLE_S if engine.has_deferred else TICK_S)


def _warm_up() -> None:
    """Short commands do without SciPy. Here, importing it would stall the first dispatch for a second."""
    for part in ("optimize", "sparse.csgraph", "spatial"):
        import_module(f"scipy.{part}")
    gc.freeze()


def new_engine(adapters: Adapters) -> Engine:
    return Engine([*phases(adapters), *job_phases()])
