"""The real master control and the simulated vehicles together, in virtual time."""

import json
import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from dispatch.adapters.vda5050 import records, telling
from dispatch.adapters.vda5050.master import MasterControl, Record
from dispatch.fleet import services as fleet
from dispatch.fleet import steering
from warehouse.layout import Layout
from wes_core import clock
from wes_site.simulator.machines import Machine, Message
from wes_site.simulator.steered.floor import VehicleFloor
from wes_site.simulator.steered.vehicle import Body, SimulatedVehicle

LOOK_EVERY_S = 0.5
STANDSTILL_S = 600


class Radio:
    """It loses nothing and takes no time."""

    def carry(self, code: str, is_to_vehicle: bool, message: Message, deliver: Callable[[], object]) -> None:
        deliver()


class SteeredFloor(VehicleFloor):
    master: MasterControl

    def __init__(self, layout: Layout, machines: Iterable[Machine], bodies: Sequence[Body]) -> None:
        super().__init__(layout, machines, bodies)
        self.radio = Radio()
        self._records: dict[str, Record] = {}
        self._looked_at, self._has_setup_changed, self._has_news = -math.inf, False, False

    def note_restart(self) -> None:
        self.master = MasterControl(records.read_setup(), json.loads(json.dumps(self._records)), (), self.now)
        self.note_broker(True)

    def note_broker(self, is_connected: bool) -> None:
        for controller in sorted({pilot.own.identity.controller for pilot in self.master.pilots.values()}):
            self.master.note_broker(controller, is_connected, self.now)
        self._has_news = True

    def accept(self, command: Message) -> None:
        if command["device_code"] not in self._steered:
            super().accept(command)
            return
        self._follow_setup()
        self.master.take_command(command, self.now)
        self.progressed_at, self._has_news = self.now, True

    def tell_state(self) -> None:
        super().tell_state()
        self.tell_steering()

    def tell_steering(self, with_routes: bool = False) -> None:
        """Call before each pass of the engine."""
        master, self._has_setup_changed = self.master, True
        fleet.record_heartbeats(telling.heartbeats(master, self.now, clock.now().timestamp()))
        steering.show(
            telling.views(master) if with_routes else {},
            list(telling.standing_alarms(master, self.now)),
            master.malformed,
        )

    def _follow_setup(self) -> None:
        if self._has_setup_changed:
            self._has_setup_changed = False
            self.master.configure(records.read_setup(), self.now)

    @property
    def is_at_standstill(self) -> bool:
        return self.now - self.progressed_at > STANDSTILL_S and not self.master.is_at_rest

    @property
    def next_event_at(self) -> float:
        if self._has_news or self.said:
            return self.now
        is_looking = not (self.master.is_at_rest or self.is_at_standstill)
        return min(super().next_event_at, max(self.now, self._looked_at + LOOK_EVERY_S) if is_looking else math.inf)

    def advance(self, now: float) -> None:
        self._follow_setup()
        while (time := min(self.next_event_at, now)) <= now:
            super().advance(time)
            self._exchange()
            if time >= self._looked_at + LOOK_EVERY_S:
                self._looked_at = time
                self.master.look(time)
                self._exchange()
            if time == now and self.next_event_at > now:
                return

    def _exchange(self) -> None:
        """Until neither side has anything more to say at this instant."""
        master, self._has_news = self.master, False
        while True:
            said, self.said = self.said, []
            for vehicle, topic, message in said:
                self.radio.carry(vehicle.code, False, message, partial(self._hear, vehicle, topic, message))
            while master.has_work(self.now):
                master.work(self.now)
            output = master.take_output()
            self._records |= output.records
            self.outbox += output.reports
            for to, _major, topic, message in output.publications:
                if (pilot := master.pilot_of(to)) and (code := pilot.code) in self.vehicles:
                    self.radio.carry(code, True, message, partial(self.vehicles[code].receive, topic, message))
            if not self.said:
                return

    def _hear(self, vehicle: SimulatedVehicle, topic: str, message: Message) -> None:
        if pilot := self.master.pilots.get(vehicle.code):
            self.master.hear(pilot.own.identity, int(vehicle.body.vda_version[0]), topic, message, self.now)
