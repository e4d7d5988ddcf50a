"""Vehicles that are heard on a broker but not set up. They get no orders, and others keep clear of them."""

from dataclasses import dataclass, field
from math import inf

from dispatch.adapters.vda5050.incoming import Factsheet, State
from dispatch.adapters.vda5050.setup import Identity
from dispatch.traffic.control import Traffic
from dispatch.traffic.locating import Position, ground_around
from dispatch.traffic.timetable import Vehicle
from wes_core import limits


@dataclass
class Stranger:
    identity: Identity
    version: str
    position: Position | None = None
    nodes: list[str] = field(default_factory=list)  # Those released to it, and its last where it gives no position.
    factsheet: Factsheet = field(default_factory=Factsheet)
    malformed: int = 0
    malformed_because: str = ""
    has_news: bool = False
    stored_at: float = -inf

    @property
    def name(self) -> str:
        return f"{self.identity.manufacturer}/{self.identity.serial_number}"

    def take_state(self, state: State) -> None:
        self.position = state.position or self.position
        nodes = [*([] if state.position else [state.last_node]), *(one.node for one in state.nodes if one.released)]
        self.nodes = [code for code in nodes if code.isprintable() and 0 < len(code) <= limits.CODE_LENGTH]

    def hold_ground(self, traffic: Traffic, now: float) -> Vehicle:
        """Without a factsheet, it is taken to be as large as the largest vehicle."""
        roads, largest = traffic.roads, traffic.roads.clearance.reach / 2
        radius = self.factsheet.radius or largest
        vehicle = traffic.vehicles.get(self.name) or Vehicle(self.name, min(radius, largest), frozen=True)
        is_on_this_floor = not self.position or roads.levels_of.get(self.position.map_id)
        around = ground_around(roads, self.position, radius) if self.position else ()
        named = [roads.index[code] for code in self.nodes if code in roads.index and is_on_this_floor]
        held = list(dict.fromkeys([*around, *named]))
        if self.name not in traffic.vehicles or held != [*(one.node for one in vehicle.visits), *vehicle.ground]:
            traffic.place(vehicle, held[:1], now, held[1:])
        return vehicle
