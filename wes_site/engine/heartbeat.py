"""What engines say of themselves in live state, for /healthz and /metrics in any process."""

import math
import time
from bisect import bisect_left
from collections.abc import Sequence
from typing import Any

from wes_core import live

TABLE = "engines"
WRITE_EVERY_S = 0.5
SILENT_S = 10
PASS_BOUNDS_S = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, math.inf)


class EngineHeartbeat:
    def __init__(self) -> None:
        self._passes, self._busy_s = [0] * len(PASS_BOUNDS_S), 0.0
        self._written_at = -math.inf

    def note_pass(self, seconds: float, failing_phases: Sequence[str]) -> None:
        self._passes[bisect_left(PASS_BOUNDS_S, seconds)] += 1
        self._busy_s += seconds
        self._write("engine", self._busy_s, tuple(self._passes), failing_phases)

    def note_standing_by(self) -> None:
        self._write("standby")

    def _write(self, role: str, *figures: object) -> None:
        if time.monotonic() - self._written_at >= WRITE_EVERY_S:
            live.state().write(TABLE, {role: [time.time(), *figures]})
            self._written_at = time.monotonic()


def is_up(role: str) -> bool:
    return time.time() - live.state().read(TABLE).get(role, [0])[0] < SILENT_S


def _of_leader() -> Any:
    return live.state().read(TABLE).get("engine", [0, 0, [0] * len(PASS_BOUNDS_S), []])


def failing_phases() -> list[str]:
    return list(_of_leader()[-1])


def passes() -> tuple[float, list[int]]:
    """The leader's time in passes, and how many of them fell under each bound."""
    _at, busy_s, counts, _failing = _of_leader()
    return busy_s, list(counts)
