"""Signs of life from the workers."""

import contextlib
import time
from typing import Any

from wes_core import clock
from wes_core.models import WorkerHeartbeat
from wes_core.outages import OUTAGES

WRITE_EVERY_S = 1.5


def probe() -> None:
    """Gives an idle queue something to finish."""


class HeartbeatWriter:
    """Any finished job shows that its queue works, so a probe that waits behind a backlog is no sign of trouble."""

    def __init__(self, queue: str) -> None:
        self.queue, self.noted_at = queue, -float("inf")

    def __call__(self, **signal: Any) -> None:
        if time.monotonic() - self.noted_at >= WRITE_EVERY_S:
            self.noted_at = time.monotonic()
            with contextlib.suppress(*OUTAGES):
                WorkerHeartbeat.objects.update_or_create(name=self.queue, defaults={"at": clock.now()})
