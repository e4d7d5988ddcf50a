"""A simulated floor on which some of the vehicles speak VDA 5050, and can run into each other."""

import heapq
import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import count

from warehouse.layout import Layout
from wes_site.simulator.floor import SimulatedFloor
from wes_site.simulator.machines import Machine, Message
from wes_site.simulator.steered.referee import Referee, Stretch
from wes_site.simulator.steered.vehicle import Body, SimulatedVehicle

STATE_EVERY_S = 25


class VehicleFloor(SimulatedFloor):
    def __init__(self, layout: Layout, machines: Iterable[Machine], bodies: Sequence[Body]) -> None:
        super().__init__(layout, machines)
        self.referee = Referee({body.code: body.radius for body in bodies})
        self.said: list[tuple[SimulatedVehicle, str, Message]] = []  # Each with its topic.
        self.trace: Callable[[Message], object] = lambda drive: None
        self.failure_of: Callable[[Message], str] = lambda action: ""
        self.progressed_at = 0.0
        self._steered = {body.code for body in bodies}
        self._ways = {link[:2] for link in layout.links} | {link[1::-1] for link in layout.links if not link.one_way}
        self._served_from = {code: [code] for code in layout.places}
        for code, place in layout.places.items():
            for node in place.nodes:
                self._served_from[node].insert(0, code)
        self._timers: list[tuple[float, int, Callable[[], object]]] = []
        self._timer_ties, self._polled_at = count(), -math.inf
        self.vehicles = {body.code: self._switch_on(body, at) for body in bodies if (at := self.machines[body.code].at)}
        for vehicle in self.vehicles.values():
            self.note_stretch(vehicle)

    def _switch_on(self, body: Body, location: str) -> SimulatedVehicle:
        place, machine = self.layout[self.layout.nodes_of(location)[0]], self.machines[body.code]
        machine.at, point = place.code, complex(place.x, place.y)
        return SimulatedVehicle(body, machine, self, Stretch(0, 0, point, point, place.level), place.map_id)

    @property
    def commanded(self) -> list[Machine]:
        return [machine for code, machine in self.machines.items() if code not in self._steered]

    def at(self, time: float, happen: Callable[[], object]) -> None:
        heapq.heappush(self._timers, (time, next(self._timer_ties), happen))

    @property
    def next_event_at(self) -> float:
        return min(super().next_event_at, self._timers[0][0] if self._timers else math.inf)

    def advance(self, now: float) -> None:
        while self._timers and self._timers[0][0] <= now:
            time, _tie, happen = heapq.heappop(self._timers)
            super().advance(max(time, self.now))
            happen()
        super().advance(now)
        if now - self._polled_at >= 1:
            self._polled_at = now
            for vehicle in self.vehicles.values():
                if now - vehicle.told_at >= STATE_EVERY_S:
                    vehicle.tell_state()

    def check_standing_vehicles(self) -> None:
        """The referee looks at a stretch when it ends, and the last ones never do."""
        for vehicle in self.vehicles.values():
            if vehicle.stretch.until <= self.now:
                vehicle.stand_at(vehicle.position)

    # The surroundings of each vehicle

    def send(self, vehicle: SimulatedVehicle, topic: str, message: Message) -> None:
        self.said.append((vehicle, topic, message))

    def wake_at(self, vehicle: SimulatedVehicle) -> None:
        self.at(vehicle.due_at, partial(self._wake, vehicle))

    def _wake(self, vehicle: SimulatedVehicle) -> None:
        if vehicle.due_at <= self.now:  # Or it was halted since.
            self.progressed_at = self.now
            vehicle.wake()

    def note_stretch(self, vehicle: SimulatedVehicle) -> None:
        for other in self.referee.note(vehicle.code, vehicle.stretch):
            self.note_violation("{} and {} collided".format(*sorted((vehicle.code, other))))

    def note_arrival(self, vehicle: SimulatedVehicle, node: str, metres: float, at: float) -> None:
        start = vehicle.machine.at
        if start and start != node:
            if (start, node) not in self._ways:
                self.note_violation(f"{vehicle.code} drove from {start} to {node}, where no path leads")
            self.trace(
                {"device": vehicle.code, "from": start, "to": node, "left_at": vehicle.left_at, "arrived_at": at}
            )
        self._arrive(vehicle.machine, node, metres if start != node else 0)

    def perform(self, vehicle: SimulatedVehicle, action: Message) -> str:
        machine, kind = vehicle.machine, action["actionType"]
        if failure := self.failure_of(action):
            return failure
        if kind == "startCharging":
            machine.battery, machine.charging_since = machine.battery_at(self.now), self.now
        if kind not in ("pick", "drop"):
            return ""
        given = {one["key"]: one["value"] for one in action["actionParameters"]}
        here = self._served_from[vehicle.last_node]
        place = min(
            here, key=lambda code: (code != given["stationName"], self.layout[code].height != given.get("height"))
        )
        command = {
            "device_code": vehicle.code,
            "container_code": given["loadId"],
            "start_point": place,
            "end_point": place,
        }
        if kind == "pick":
            return "" if self._pick_up(machine, command) else "source_empty"
        return "" if self._set_down(machine, command) else "destination_occupied"
