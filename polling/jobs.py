"""What the polling workers run. Each job finds its own work, so a lost or doubled one changes nothing."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from polling.rules.checks import Check
from polling.services import checking, enrolment, streaks, switching
from wes_core import clock
from wes_core.outages import OUTAGES

logger = logging.getLogger(__name__)

# Workers are forked from one process, so one that replaces another has the same value.
STARTED_AT = clock.now()


@contextmanager
def _outlasting_outages() -> Iterator[None]:
    try:
        yield
    except OUTAGES as error:
        logger.warning("Polling waits for the database or Redis: %s", error)


@_outlasting_outages()
def worker_started(**signal: Any) -> None:
    enrolment.load_unless_done_since(STARTED_AT)


@_outlasting_outages()
def load() -> None:
    enrolment.load()


@_outlasting_outages()
def review() -> None:
    enrolment.review()


@_outlasting_outages()
def switch() -> None:
    switching.switch_batch()


@_outlasting_outages()
def check(name: str) -> None:
    checking.check_batch(Check(name))


@_outlasting_outages()
def end_streak(name: str) -> None:
    """No card gets this check any more, so no success will come to close its alarm."""
    streaks.end([name])
