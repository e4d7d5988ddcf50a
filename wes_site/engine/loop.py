"""The engine's thread: it leads when it may, and stands by when it may not."""

import gc
import logging
import threading
import time
from importlib import import_module

from dispatch.adapters.base import Courier
from dispatch.adapters.http import HttpCourier
from wes_site.core import signals
from wes_site.core.http.problems import OUTAGES, note_outage
from wes_site.core.locks import let_writers_in
from wes_site.core.signals import engine_wanted
from wes_site.engine.leadership import Claim, Leadership
from wes_site.engine.passes import Engine
from wes_site.engine.phases import job_phases, phases
from wes_site.engine.recounts import Recounts
from wes_site.engine.trail import EventTrail
from wes_site.engine.vitals import Vitals

logger = logging.getLogger(__name__)

TICK_S = 0.1  # Deadlines and heartbeats are seen this soon, and so is a write whose nudge was lost.
LULL_S = 0.01
TIDY_ABOVE, TIDY_ALL_EVERY = 1000, 1000  # Young objects, and collections of them.
BACK_OFF_S = 1


def run_engine(stopping: threading.Event) -> None:
    signals.this_thread.is_engine = True
    _warm_up()
    leadership = Leadership()
    threading.Thread(target=leadership.keep_renewing, args=[stopping], name="lease", daemon=True).start()
    courier, vitals, is_failing = HttpCourier(), Vitals(), False
    recounts, hurries = Recounts(), False
    engine, trail = new_engine(courier), EventTrail()
    while not stopping.is_set():
        engine_wanted.clear()
        try:
            if not (claim := leadership.claim()):
                vitals.note_standing_by()
                stopping.wait(TICK_S)
                continue
            if claim == Claim.NEW:
                # What it remembers may be stale, and a new engine gives devices time to be heard.
                engine, trail = new_engine(courier), EventTrail()
            began = time.monotonic()
            with trail.following():
                has_more = engine.run_pass(hurries)
            for watcher in (vitals, recounts):
                watcher.note_pass(time.monotonic() - began)
        except Exception as error:
            if not is_failing:
                logger.error("The engine waits and tries again: %s", error, exc_info=not isinstance(error, OUTAGES))
            is_failing = True
            note_outage(error)
            leadership.resign()
            stopping.wait(BACK_OFF_S)
            continue
        if is_failing or claim == Claim.NEW:
            logger.log(logging.WARNING if is_failing else logging.INFO, "This engine is at work.")
        is_failing = False
        let_writers_in()
        hurries = has_more or _is_woken(engine)
    leadership.resign()


def _is_woken(engine: Engine) -> bool:
    """Waits until the next pass. Chores are left for a lull, so that new work does not find the engine at them."""
    if engine_wanted.wait(LULL_S):
        return True
    if engine.has_put_off:
        return False
    young, _middle, old = gc.get_count()
    if young > TIDY_ABOVE:
        gc.collect(2 if old >= TIDY_ALL_EVERY else 1)
    return engine_wanted.wait(TICK_S - LULL_S)


def _warm_up() -> None:
    """Short commands do without SciPy. Here, importing it would stall the first dispatch for a second."""
    for part in ("optimize", "sparse.csgraph", "spatial"):
        import_module(f"scipy.{part}")
    gc.freeze()


def new_engine(courier: Courier) -> Engine:
    return Engine([*phases(courier), *job_phases()])
