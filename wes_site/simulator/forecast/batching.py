"""A floor that needs fewer passes of the engine, which are most of a forecast's cost."""

import heapq
from collections.abc import Iterable
from typing import Any

from warehouse.layout import Layout
from wes_site.simulator.floor import SimulatedFloor
from wes_site.simulator.machines import Machine, Message

LONGEST_DELAY_S = 8


class BatchingFloor(SimulatedFloor):
    """The engine hears of several events at once. So that this costs no time, its commands are backdated."""

    def __init__(self, layout: Layout, machines: Iterable[Machine], events_at_once: int) -> None:
        super().__init__(layout, machines)
        self._events_at_once = events_at_once
        self._batch_began = self.now
        self._freed_at: dict[tuple[str, Any], float] = {}

    @property
    def next_event_at(self) -> float:
        if (first := super().next_event_at) <= self.now:
            return first
        soonest = (event[0] for event in heapq.nsmallest(self._events_at_once, self._event_queue))
        return max((at for at in soonest if at <= first + LONGEST_DELAY_S), default=first)

    def advance(self, now: float) -> None:
        if now > self.now:
            self._batch_began, self._freed_at = min(now, super().next_event_at), {}
        super().advance(now)

    def accept(self, command: Message) -> None:
        """To when its device and its container came free. If both were free, some other event let it start."""
        freed = [self._freed_at[key] for key in _needs(command) if key in self._freed_at]
        now, self.now = self.now, min(self.now, max(freed, default=(self._batch_began + self.now) / 2))
        super().accept(command)
        self.now = now

    def _end(self, machine: Machine, command: Message, kind: str, **fields: Any) -> None:
        self._freed_at |= dict.fromkeys(_needs(command), self.now)
        super()._end(machine, command, kind, **fields)


def _needs(command: Message) -> list[tuple[str, Any]]:
    return [(name, command[name]) for name in ("device_code", "container_code") if name in command]
