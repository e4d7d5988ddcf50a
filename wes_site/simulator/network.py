"""The simulated wire between the engine and the floor, and the faults that a seed lays on both."""

import heapq
import math
from itertools import count
from random import Random
from typing import Any

from dispatch.adapters.base import Address
from wes_site.simulator.floor import Fate, Message, SimulatedFloor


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

    @property
    def next_event_at(self) -> float:
        return math.inf


class FaultyWire(Wire):
    """Loses, repeats and delays commands, acknowledgements and reports. Vehicles stall and fail."""

    LOST, DELAYED, DOUBLED, OUTAGE = 0.03, 0.05, 0.05, 0.002
    FATES = {Fate.RUN: 0.97, Fate.STALL: 0.01, Fate.FAIL: 0.01, Fate.FAIL_LOADED: 0.01}
    LONGEST_DELAY_S, OUTAGE_S = 8, 20

    def __init__(self, floor: SimulatedFloor, random: Random) -> None:
        super().__init__(floor)
        self.random = random
        self._in_transit: list[tuple[float, int, str, Any]] = []
        self._ticket = count()
        self._down_until = -math.inf
        floor.fate_of = self._fate_of

    def _fate_of(self, command: Message) -> Fate:
        if command["device_type"] == "handheld":
            return Fate.RUN
        return self.random.choices(list(self.FATES), list(self.FATES.values()))[0]

    def _happens(self, chance: float) -> bool:
        return self.random.random() < chance

    def _later(self, seconds: float, kind: str, content: Any = None) -> None:
        heapq.heappush(self._in_transit, (self.floor.now + seconds, next(self._ticket), kind, content))

    def _delay(self) -> float:
        return self.random.uniform(0, self.LONGEST_DELAY_S) if self._happens(self.DELAYED) else 0

    def send(self, address: Address, messages: list[Message], timeout_s: float) -> None:
        if self._happens(self.OUTAGE):
            self._down_until = self.floor.now + self.OUTAGE_S
        if self.floor.now < self._down_until or self._happens(self.LOST):
            self._later(timeout_s, "resend")
        elif (delay := self._delay()) or self._happens(self.LOST):
            self._later(delay, "commands", messages)
            self._later(timeout_s, "resend")
        else:
            super().send(address, messages, timeout_s)

    def arrived_reports(self) -> list[Message]:
        reports = []
        while self.floor.outbox or self.next_event_at <= self.floor.now:
            for report in super().arrived_reports():
                for _copy in range(1 + self._happens(self.DOUBLED)):
                    self._later(self._delay(), "report", report)
            while self.next_event_at <= self.floor.now:
                _at, _ticket, kind, content = heapq.heappop(self._in_transit)
                if kind == "report":
                    reports.append(content)
                for message in content if kind == "commands" else ():
                    self.floor.accept(message)
        self.random.shuffle(reports)
        return reports

    @property
    def next_event_at(self) -> float:
        return self._in_transit[0][0] if self._in_transit else math.inf
