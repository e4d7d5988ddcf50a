"""Where one steered vehicle stands, and the ground that it therefore holds."""

import math
from collections.abc import Callable
from typing import Any

from dispatch.adapters.vda5050.incoming import State
from dispatch.adapters.vda5050.setup import VehicleSetup
from dispatch.adapters.vda5050.troubles import Cause, Trouble
from dispatch.traffic import locating
from dispatch.traffic.control import Traffic
from dispatch.traffic.locating import Position, Standing
from dispatch.traffic.timetable import Vehicle

MOVED_M, OFF_ROUTE_M = 0.2, 1


class Whereabouts:
    def __init__(
        self, own: VehicleSetup, traffic: Traffic, record: dict[str, Any], on_placed: Callable[[], None], now: float
    ) -> None:
        """It takes the ground that its record has, or else the place where it was set up."""
        self.traffic, self._on_placed = traffic, on_placed
        self.vehicle = Vehicle(own.code, own.radius, own.speed, own.type, frozen=True)
        self.position = Position(*record["position"]) if record.get("position") else None
        self.trouble: Trouble | None = None
        self._rests_at: Position | None = None  # As it said when it was last placed, or ended an order.
        index = traffic.roads.index
        codes = record.get("nodes", [] if self.position else self._node_of(own.location))
        nodes, ground = ([index[code] for code in some if code in index] for some in (codes, record.get("ground", ())))
        if self.position and not (nodes and len(nodes) == len(codes)):
            ground += locating.ground_around(traffic.roads, self.position, own.radius)
        if len(codes) == 1 and not ground and self.distance_to(codes[0]) <= locating.NEAR_A_PATH_M:
            self._rests_at = self.position
        traffic.place(self.vehicle, nodes or ground[:1], now, ground)

    @property
    def base(self) -> tuple[int, ...]:
        return tuple(visit.node for visit in self.vehicle.visits[: self.vehicle.held])

    def record(self) -> dict[str, Any]:
        codes = self.traffic.roads.codes
        nodes, ground = ([codes[node] for node in some] for some in (self.base, self.vehicle.ground))
        return {"nodes": nodes, "ground": ground, "position": self.position}

    def _node_of(self, location: str | None) -> list[str]:
        layout = self.traffic.roads.layout
        return list(layout.nodes_for(location, self.vehicle.type)[:1]) if location and location in layout else []

    def _hold(self, standing: Standing, now: float) -> None:
        nodes, ground = standing[:2]
        if nodes != self.base or set(ground) - set(nodes[:1]) != set(self.vehicle.ground):
            self.traffic.place(self.vehicle, nodes, now, ground)
            self._on_placed()

    def put_at(self, location: str | None, now: float) -> None:
        self.position = self._rests_at = None
        self._hold(Standing(tuple(self.traffic.roads.index[code] for code in self._node_of(location))), now)

    def note_position(self, position: Position | None) -> None:
        if position and self.traffic.roads.levels_of.get(position.map_id):
            self.position = position

    def note_order_ended(self, at: Position | None) -> None:
        """One that has reached its node is there, however near it came. With None, its place is found anew."""
        self._rests_at = at

    def is_at(self, location: str | None) -> bool:
        roads = self.traffic.roads
        if not (location and location in roads.layout and len(self.base) == 1):
            return False
        return roads.codes[self.base[0]] in roads.layout.nodes_of(location)

    def distance_to(self, code: str) -> float:
        """0 for a vehicle that gives no position, since that knows itself only by its nodes."""
        place = self.traffic.roads.layout.places.get(code)
        return math.dist(self.position[:2], place[2:4]) if self.position and place else 0

    def is_off_route(self, state: State, now: float) -> bool:
        """For a vehicle with an order. If it is, it holds the ground where it is as well."""
        roads, position = self.traffic.roads, state.position
        if not position or locating.is_near_base(roads, self.vehicle, position, OFF_ROUTE_M):
            return False
        ground = locating.ground_around(roads, position, self.vehicle.radius)
        self._hold(Standing(self.base or ground[:1], ground), now)
        return True

    def follow(self, state: State, now: float) -> None:
        """For a vehicle without an order from here. It keeps its ground for as long as it cannot say where it is."""
        roads, position, rested = self.traffic.roads, state.position, self._rests_at
        was_troubled, self.trouble = self.trouble, None
        if position and not roads.levels_of.get(position.map_id):
            self.trouble = Trouble(Cause.UNKNOWN_MAP, position.map_id)
        elif not position and (state.is_lost or state.last_node not in roads.index):
            self.trouble = Trouble(Cause.LOST)
        elif was_troubled or state.nodes or not (position and rested and _is_same_spot(position, rested)):
            self._rests_at = position
            self._hold(self._standing(state), now)

    def _standing(self, state: State) -> Standing:
        index = self.traffic.roads.index
        if state.position:
            # One that was stopped on its way goes on, since the path may allow no turning.
            likely = self.base[1:] or self.base or [index.get(state.last_node, -1)]
            standing = locating.locate(self.traffic.table, self.vehicle, state.position, likely)
        else:
            standing = Standing((index[state.last_node],))
        if state.nodes:
            self.trouble = Trouble(Cause.FOREIGN_ORDER)
            released = (index[one.node] for one in state.nodes if one.released and one.node in index)
            held = tuple(dict.fromkeys((*standing.nodes, *standing.ground, *released)))
            return Standing(held[:1], held[1:])
        if not standing.can_leave:
            self.trouble = Trouble(Cause.HEMMED_IN if standing.is_on_paths else Cause.OFF_THE_PATHS)
        return standing


def _is_same_spot(one: Position, other: Position) -> bool:
    return one.map_id == other.map_id and math.dist(one[:2], other[:2]) <= MOVED_M
