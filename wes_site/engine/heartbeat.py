"""What engines say of themselves in live state, for /healthz and /metrics in any process."""

import math
import time
from bisect import bisect_left

from wes_core import live

TABLE = "engines"
WRITE_EVERY_S = 0.5
SILENT_S = 10
PASS_BOUNDS_S = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, math.inf)


class EngineHeartbeat:
    def __init__(self) -> None:
        self._passes, self._busy_s = [0] * len(PASS_BOUNDS_S), 0.0
        self._told_at = -math.inf

    def note_pass(self, seconds: float) -> None:
        self._passes[bisect_left(PASS_BOUNDS_S, seconds)] += 1
        self._busy_s += seconds
        self._tell("engine", self._busy_s, tuple(self._passes))

    def note_standing_by(self) -> None:
        self._tell("standby")

    def _tell(self, role: str, *figures: object) -> None:
        if time.monotonic() - self._told_at >= WRITE_EVERY_S:
            live.state().write(TABLE, {role: [time.time(), *figures]})
            self._told_at = time.monotonic()


def is_up(role: str) -> bool:
    return time.time() - live.state().read(TABLE).get(role, [0])[0] < SILENT_S


def passes() -> tuple[float, list[int]]:
    """The leader's time in passes, and how many of them fell under each bound."""
    _at, busy_s, counts = live.state().read(TABLE).get("engine", [0, 0, [0] * len(PASS_BOUNDS_S)])
    return busy_s, list(counts)
