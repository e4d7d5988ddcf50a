"""The faults that a seed lays on the wire, the devices and the engine."""

import heapq
import math
from itertools import count
from random import Random
from typing import Any

from dispatch.adapters.base import Address
from dispatch.fleet.rules.devices import HANDHELD
from wes_site.simulator.floor import Fate, SimulatedFloor
from wes_site.simulator.machines import Message
from wes_site.simulator.network import Wire
from wes_site.simulator.steered.mishaps import Mishaps
from wes_site.simulator.steered.virtual import SteeredFloor

# The chance of each, per post, report, command or pass.
LOST, DELAYED, DOUBLED, OUTAGE, DEVICE_FAULT, REBOOT, CRASH = 0.03, 0.05, 0.05, 0.003, 0.04, 0.01, 0.005
DEVICE_FAULTS = [fate for fate in Fate if fate != Fate.RUN]
LONGEST_DELAY_S, OUTAGE_S = 8, 20


class FaultyWire(Wire):
    def __init__(self, floor: SimulatedFloor, random: Random, until_s: float, severity: float = 1) -> None:
        super().__init__(floor)
        self.random, self.until_s, self.severity = random, until_s, severity
        self._in_transit: list[tuple[float, int, str, Any]] = []
        self._tie_breaker = count()
        self._down_until = -math.inf
        self._has_crashed = False
        floor.fate_of = self._fate_of
        if isinstance(floor, SteeredFloor):
            floor.radio = self.mishaps = Mishaps(floor, random, self._happens)

    def _happens(self, chance: float) -> bool:
        return self.floor.now < self.until_s and self.random.random() < chance * self.severity

    def _fate_of(self, command: Message) -> Fate:
        if self._happens(REBOOT):
            self._later(self.random.uniform(0, 20), "reboot", command["device_code"])
        if not self._happens(DEVICE_FAULT):
            return Fate.RUN
        return self.random.choice([Fate.STALL, Fate.FAIL] if command["device_type"] == HANDHELD else DEVICE_FAULTS)

    def _later(self, seconds: float, kind: str, content: Any = None) -> None:
        heapq.heappush(self._in_transit, (self.floor.now + seconds, next(self._tie_breaker), kind, content))

    def _delay(self) -> float:
        return self.random.uniform(0, LONGEST_DELAY_S) if self._happens(DELAYED) else 0

    def send(self, address: Address, messages: list[Message], timeout_s: float) -> None:
        self._has_crashed |= self._happens(CRASH)  # Between storing the commands and sending them.
        if self._happens(OUTAGE):
            self._down_until = self.floor.now + OUTAGE_S
        if self._has_crashed or self.floor.now < self._down_until or self._happens(LOST):
            self._later(timeout_s, "resend")
        elif (delay := self._delay()) or self._happens(LOST):  # They arrive, but the acknowledgement does not.
            self._later(delay, "commands", messages)
            self._later(timeout_s, "resend")
        else:
            super().send(address, messages, timeout_s)
            if self._happens(DOUBLED):
                self._later(self.random.uniform(0, LONGEST_DELAY_S), "commands", messages)

    def engine_has_crashed(self) -> bool:
        has_crashed, self._has_crashed = self._has_crashed or self._happens(CRASH), False
        return has_crashed

    def arrived_reports(self) -> list[Message]:
        """A report that is lost is posted again until it gets its 200, so a loss shows as a delay."""
        reports = []
        while self.floor.outbox or self.next_event_at <= self.floor.now:
            for report in super().arrived_reports():
                for _copy in range(1 + self._happens(DOUBLED)):
                    self._later(self._delay(), "report", report)
            while self.next_event_at <= self.floor.now:
                _at, _tie_breaker, kind, content = heapq.heappop(self._in_transit)
                if kind == "report":
                    reports.append(content)
                elif kind == "reboot":
                    self.floor.reboot(self.floor.machines[content])
                for message in content if kind == "commands" else ():
                    self.floor.accept(message)
        self.random.shuffle(reports)
        return reports

    @property
    def next_event_at(self) -> float:
        return self._in_transit[0][0] if self._in_transit else math.inf
