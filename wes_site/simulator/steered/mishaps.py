"""The faults that a seed lays on steered vehicles and their radio."""

import cmath
import math
from collections.abc import Callable
from functools import partial
from random import Random

from wes_site.simulator.machines import Message
from wes_site.simulator.steered.vehicle import SimulatedVehicle
from wes_site.simulator.steered.virtual import Radio, SteeredFloor

# The chance of each, per message, order or action.
LOST, DELAYED, DOUBLED, OUTAGE, BREAKDOWN, ACTION_FAILS = 0.01, 0.01, 0.01, 0.00005, 0.03, 0.02
LONGEST_DELAY_S, OUTAGE_S = 8, 20


class Mishaps(Radio):
    def __init__(self, floor: SteeredFloor, random: Random, happens: Callable[[float], bool]) -> None:
        self.floor, self.random, self.happens = floor, random, happens
        self.may_push = False  # A vehicle that is pushed leaves a gap in the trace.
        self._busy_until: dict[tuple[str, bool], float] = {}
        self._down_until, self._broken = -math.inf, set[str]()
        floor.failure_of = lambda action: "obstacle" if happens(ACTION_FAILS) else ""

    def carry(self, code: str, is_to_vehicle: bool, message: Message, deliver: Callable[[], object]) -> None:
        """As over one connection: a message that is delayed holds up those behind it."""
        floor = self.floor
        if floor.now >= self._down_until and self.happens(OUTAGE):
            self._down_until = floor.now + self.random.uniform(1, OUTAGE_S)
            floor.at(floor.now, partial(floor.note_broker, False))
            floor.at(self._down_until, partial(floor.note_broker, True))
        if is_to_vehicle and message.get("orderUpdateId") == 0 and self.happens(BREAKDOWN):
            floor.at(floor.now + self.random.uniform(0, 10), partial(self._break_down, floor.vehicles[code]))
        if floor.now < self._down_until or self.happens(LOST):
            return
        delay = self.random.uniform(0, LONGEST_DELAY_S) if self.happens(DELAYED) else 0
        at = self._busy_until[code, is_to_vehicle] = max(
            floor.now + delay, self._busy_until.get((code, is_to_vehicle), 0)
        )
        for _copy in range(1 + self.happens(DOUBLED)):
            floor.at(at, deliver)

    def _break_down(self, vehicle: SimulatedVehicle) -> None:
        if vehicle.code in self._broken:
            return
        self._broken.add(vehicle.code)
        vehicle.halt()
        mishap = self.random.choice(["obstacle", "obstacle", "emergency stop", "error", "reboot", "manual"])
        vehicle.is_obstructed, vehicle.is_emergency_stopped = mishap == "obstacle", mishap == "emergency stop"
        if mishap == "error":
            vehicle.fatal_error = "The drive is too hot."
        elif mishap == "reboot":
            vehicle.tell("connection", {"connectionState": "CONNECTIONBROKEN"})
            vehicle.is_on = False
            vehicle.forget_all()
        elif mishap == "manual":
            vehicle.mode = "MANUAL"
            vehicle.clear_order()
            self._push(vehicle)
        if mishap != "obstacle":
            vehicle.tell_state()
        self.floor.at(self.floor.now + self.random.choice([2, 15, 60, 200]), partial(self._recover, vehicle))

    def _push(self, vehicle: SimulatedVehicle) -> None:
        """A little way, to beside its last node. Nobody can keep clear of one that is pushed right in front of them."""
        place, floor = self.floor.layout.places.get(vehicle.machine.at or ""), self.floor
        if self.may_push and place:
            point = complex(place.x, place.y) + cmath.rect(
                self.random.uniform(0, 0.4), self.random.uniform(0, math.tau)
            )
            reach_m = max(one.machine.speed for one in floor.vehicles.values()) * 4 + 4
            if floor.referee.is_clear(vehicle.code, point, place.level, reach_m):
                vehicle.stand_at(point)
                vehicle.machine.at = None

    def _recover(self, vehicle: SimulatedVehicle) -> None:
        self._broken.remove(vehicle.code)
        vehicle.is_obstructed = vehicle.is_emergency_stopped = False
        vehicle.mode, vehicle.fatal_error = "AUTOMATIC", ""
        if not vehicle.is_on:
            vehicle.is_on = True
            vehicle.tell("connection", {"connectionState": "ONLINE"})
        vehicle.go_on()
