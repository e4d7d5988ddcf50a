"""The simulated wire between the engine and the floor."""

import math

from dispatch.adapters.base import Address
from wes_site.simulator.floor import SimulatedFloor
from wes_site.simulator.machines import Message


class Wire:
    """A courier that loses nothing and takes no time."""

    def __init__(self, floor: SimulatedFloor) -> None:
        self.floor = floor
        self._acknowledged: list[int] = []

    def send(self, address: Address, messages: list[Message], timeout_s: float) -> None:
        for message in messages:
            self.floor.accept(message)
            self._acknowledged.append(int(message["msg_id"]))

    def acknowledged(self) -> list[int]:
        acknowledged, self._acknowledged = self._acknowledged, []
        return acknowledged

    def arrived_reports(self) -> list[Message]:
        reports, self.floor.outbox = self.floor.outbox, []
        return reports

    def engine_has_crashed(self) -> bool:
        return False

    @property
    def next_event_at(self) -> float:
        return math.inf
