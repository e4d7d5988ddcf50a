"""Where on a floor steered vehicles would have no way past each other."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from dispatch.traffic.clearance import ROUNDING_M
from dispatch.traffic.roads import Roads
from warehouse.layout import Layout
from warehouse.models import Kind


class Vehicle(NamedTuple):
    code: str
    type: str
    radius: float
    location: str


class TrafficCheck:
    """A part is a piece of the floor whose paths are joined. Each check gives codes of vehicles or of locations."""

    def __init__(self, floor: Layout, vehicles: Sequence[Vehicle]) -> None:
        self.floor, self.vehicles = floor, vehicles
        roads = self.roads = Roads(floor, {one.type for one in vehicles}, max(one.radius for one in vehicles))
        self._edges = {name: self._edges_of(name) for name in {one.type for one in vehicles}}
        self._beside: list[set[int]] = [set() for _ in roads.codes]
        for start, end in chain(*self._edges.values()):
            self._beside[start].add(end)
            self._beside[end].add(start)
        self._part = self._components(list(chain(*self._edges.values())), "weak")[1]
        self._fleets: defaultdict[int, list[Vehicle]] = defaultdict(list)
        for vehicle in vehicles:
            if self._beside[node := self._node(vehicle.location)]:
                self._fleets[self._part[node]].append(vehicle)
        self._shared = {part: fleet for part, fleet in self._fleets.items() if fleet[1:]}
        self._served: defaultdict[int, list[str]] = defaultdict(list)
        for code, place in floor.places.items():
            for name in floor.nodes_of(code) if place.kind != Kind.WAYPOINT and place.enabled else ():
                self._served[roads.index[name]].append(code)
        self._dead_ends = list(self._find_dead_ends())

    def _edges_of(self, vehicle_type: str) -> list[tuple[int, int]]:
        """Loaded or empty: a vehicle may well drive in with a load and out without."""
        return [(self.roads.index[way.start], self.roads.index[way.end]) for way in self.floor.ways(vehicle_type)]

    def _components(self, edges: list[tuple[int, int]], connection: Any) -> tuple[Any, list[int]]:
        from scipy.sparse import csr_array
        from scipy.sparse.csgraph import connected_components

        (starts, ends), size = np.array(edges, int).reshape(-1, 2).T, len(self.roads.codes)
        graph = csr_array((np.ones(len(edges)), (starts, ends)), (size, size))
        return graph, list(connected_components(graph, connection=connection)[1].tolist())

    def _node(self, location: str) -> int:
        return self.roads.index[self.floor.nodes_of(location)[0]]

    def _find_dead_ends(self) -> Iterator[list[int]]:
        """Each from its tip up to its junction, without that. Only in parts that vehicles share."""
        for tip, beside in enumerate(self._beside):
            if len(beside) == 1 and self._part[tip] in self._shared:
                nodes, onward = [tip], min(beside)
                while len(self._beside[onward]) == 2:
                    nodes.append(onward)
                    onward = min(self._beside[onward] - {nodes[-2]})
                if len(self._beside[onward]) > 2:
                    yield nodes

    def off_the_paths(self) -> Iterator[str]:
        for vehicle in self.vehicles:
            out = self.roads.graph(vehicle.type, False), self.roads.graph(vehicle.type, True)
            if not any(
                graph[self.roads.index[code]] for code in self.floor.nodes_of(vehicle.location) for graph in out
            ):
                yield vehicle.code

    def too_near(self, vehicles: Sequence[Vehicle]) -> Iterator[str]:
        standing = defaultdict(list)
        for vehicle in vehicles:
            standing[self._node(vehicle.location)].append(vehicle)
        for one in vehicles:
            around = self.roads.clearance.near[self._node(one.location)]
            others = ((other, metres) for node, metres in around for other in standing.get(node, ()))
            if any(other is not one and metres < one.radius + other.radius - ROUNDING_M for other, metres in others):
                yield one.code

    def without_a_way_to_pass(self) -> Iterator[str]:
        """On a single track. On a ring they need not pass, as long as a node is free."""
        sizes = Counter(self._part)
        with_tips = {self._part[node] for node, beside in enumerate(self._beside) if len(beside) == 1}
        with_junctions = {self._part[node] for node, beside in enumerate(self._beside) if len(beside) > 2}
        for part, fleet in self._shared.items():
            if part in with_tips - with_junctions or len(fleet) >= sizes[part]:
                yield from (vehicle.code for vehicle in fleet)

    def too_deep(self) -> Iterator[str]:
        """To let any vehicle in, the others must find room outside the dead end and its junction."""
        sizes = Counter(self._part)
        for nodes in self._dead_ends:
            free = sizes[part := self._part[nodes[0]]] - len(self._shared[part])
            for depth, node in enumerate(reversed(nodes), 1):
                if free <= depth:
                    yield from self._served.get(node, ())

    def closing_an_aisle(self) -> Iterator[str]:
        """Places that are off the aisle, but not so far that another vehicle gets by."""
        clearance, aside = self.roads.clearance, set(chain(*self._dead_ends))
        ends = {lane: clearance.lines[line][:2] for line, lane in clearance.lanes.items()}
        room = {part: sum(sorted(one.radius for one in fleet)[-2:]) for part, fleet in self._shared.items()}
        for node in aside & self._served.keys():
            for resource, metres in clearance.near[node]:
                nodes = ends.get(resource, (resource,))
                is_aisle = aside.isdisjoint(nodes) and self._part[nodes[0]] == self._part[node]
                if is_aisle and metres < room[self._part[node]] - ROUNDING_M:
                    yield from self._served[node]

    def traps(self) -> Iterator[str]:
        """Places from which no way leads back to the largest area that a vehicle can drive about in."""
        from scipy.sparse.csgraph import breadth_first_order

        for vehicle_type, edges in self._edges.items():
            graph, island = self._components(edges, "strong")
            sizes, starts = (
                Counter(island),
                (self._node(one.location) for one in self.vehicles if one.type == vehicle_type),
            )
            for start in {island[node]: node for node in starts}.values():
                reached = breadth_first_order(graph, start, return_predecessors=False).tolist()
                main = max(reached, key=lambda node: sizes[island[node]])
                for node in breadth_first_order(graph, main, return_predecessors=False).tolist():
                    if island[node] != island[main]:
                        yield from self._served.get(node, ())

    def is_steered_at(self, location: str) -> bool:
        return self._part[self._node(location)] in self._fleets
