"""Where a container can be taken on a floor, with every device working."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any

from dispatch.assignment.rules.routes import NEVER_A_HANDOVER
from warehouse.driving import ANY_TYPE, DROP, PICK, START_CHARGING
from warehouse.layout import Layout

# A container stands at a place, or is driven past it, or rides a lift or conveyor. Without paths, a level is one road.
STANDING, DRIVEN, RIDING, ON_LEVEL = range(4)
Node = tuple[Any, ...]
Edge = tuple[Node, Node]


class Reach:
    def __init__(
        self,
        floor: Layout,
        vehicles: Collection[tuple[str, str | None]],
        lifts: Iterable[Sequence[str]],
        conveyors: Iterable[Sequence[str]],
    ) -> None:
        """Each vehicle is given as its type and its location."""
        self.floor = floor
        self.onward: defaultdict[Node, list[Node]] = defaultdict(list)
        self.back: defaultdict[Node, list[Node]] = defaultdict(list)
        self.driven_to: set[str] = set()  # By an empty vehicle, which may charge there if it is a charger.
        starts = defaultdict(set)
        for vehicle_type, code in vehicles:
            starts[floor.type_of(vehicle_type) if floor.has_rules else ANY_TYPE].add(code)
        for vehicle_type, codes in starts.items():
            self._add_vehicles(vehicle_type, codes)
        for number, stops in enumerate(lifts):
            self._join(edge for code in stops for edge in _both_ways((STANDING, code), (RIDING, number)))
        for number, stops in enumerate(conveyors):
            for position, (start, end) in enumerate(pairwise(stops)):
                belt = RIDING, number, position
                self._join([((STANDING, start), belt), (belt, (STANDING, end)), (belt, (RIDING, number, position + 1))])

    def _add_vehicles(self, vehicle_type: str, at: Collection[str | None]) -> None:
        floor, empty_roads = self.floor, defaultdict(list)
        for start, end in self._roads(vehicle_type, is_loaded=False):
            empty_roads[start].append(end)
        starts = {node for code in at if code for node in floor.nodes_of(code)}
        if None in at:  # A vehicle that has never been anywhere counts as being on the ground level.
            starts |= {code for code, place in floor.places.items() if place.level == 0}
        reached = _codes(self._spread([(DRIVEN, code, vehicle_type) for code in starts], empty_roads), DRIVEN)
        self._join(self._roads(vehicle_type, is_loaded=True))
        for code, place in floor.places.items():
            picks, drops, stands = (
                self._nodes(code, vehicle_type, action)
                for action in (PICK, DROP, START_CHARGING if place.kind == "charger" else "")
            )
            self._join(((STANDING, code), (DRIVEN, node, vehicle_type)) for node in picks if node in reached)
            self._join(((DRIVEN, node, vehicle_type), (STANDING, code)) for node in drops)
            if not reached.isdisjoint(stands):
                self.driven_to.add(code)

    def _nodes(self, code: str, vehicle_type: str, action: str) -> Sequence[str]:
        return self.floor.nodes_for(code, vehicle_type, action) if self.floor.has_rules else self.floor.nodes_of(code)

    def _roads(self, vehicle_type: str, is_loaded: bool) -> Iterable[Edge]:
        for way in self.floor.ways(vehicle_type):
            if way.rule.loaded if is_loaded else way.rule.unloaded:
                yield (DRIVEN, way.start, vehicle_type), (DRIVEN, way.end, vehicle_type)
        for code, place in () if self.floor.links else self.floor.places.items():
            yield from _both_ways((DRIVEN, code, vehicle_type), (ON_LEVEL, place.level, vehicle_type))

    def _join(self, edges: Iterable[Edge]) -> None:
        for start, end in edges:
            self.onward[start].append(end)
            self.back[end].append(start)

    def _spread(self, starts: list[Node], edges: Mapping[Node, list[Node]]) -> set[Node]:
        seen, frontier = set(starts), list(starts)
        while frontier:
            for node in edges.get(frontier.pop(), ()):
                if node not in seen:
                    seen.add(node)
                    if node[0] != STANDING or self.floor[node[1]].kind not in NEVER_A_HANDOVER:
                        frontier.append(node)
        return seen

    def from_any(self, starts: Iterable[str]) -> set[str]:
        """The places that a container can be taken to from at least one of these."""
        return _codes(self._spread([(STANDING, code) for code in starts], self.onward), STANDING)

    def to_any(self, ends: Iterable[str]) -> set[str]:
        """The places from which a container can be taken to at least one of these."""
        return _codes(self._spread([(STANDING, code) for code in ends], self.back), STANDING)


def _both_ways(one: Node, other: Node) -> list[Edge]:
    return [(one, other), (other, one)]


def _codes(nodes: Iterable[Node], state: int) -> set[str]:
    return {node[1] for node in nodes if node[0] == state}
