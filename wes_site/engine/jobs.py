"""Signs of life from the workers."""

import contextlib
import time
from typing import Any

from wes_site.core import clock
from wes_site.core.http.problems import OUTAGES
from wes_site.core.models import Pulse

PULSE_EVERY_S = 1.5


def probe() -> None:
    """Gives an idle queue something to finish."""


class PulseKeeper:
    """Any finished job shows that its queue works, so a probe that waits behind a backlog is no sign of trouble."""

    def __init__(self, queue: str) -> None:
        self.queue, self.noted_at = queue, -float("inf")

    def __call__(self, **signal: Any) -> None:
        if time.monotonic() - self.noted_at >= PULSE_EVERY_S:
            self.noted_at = time.monotonic()
            with contextlib.suppress(*OUTAGES):
                Pulse.objects.update_or_create(name=self.queue, defaults={"at": clock.now()})
