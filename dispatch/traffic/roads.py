"""A layout as the graph that routes are searched in, with numbers in place of codes."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from dispatch.traffic.clearance import Clearance, Line
from warehouse.driving import EdgeRule
from warehouse.layout import Layout, Way

CACHED_DISTANCES = 30_000_000  # 120 MB of floats.
SHORTEST_ROAD_M = 0.01  # Nodes may share a position, and the order of passing needs each move to take time.


class Road(NamedTuple):
    """One direction of a path."""

    end: int
    metres: float
    top_speed: float
    lane: int | None
    heading: int  # In tens of degrees.
    line: Line
    rule: EdgeRule

    def seconds(self, speed: float) -> float:
        return self.metres / min(speed, self.top_speed)


class Roads:
    def __init__(
        self, layout: Layout, vehicle_types: Collection[str], radius: float, old: "Roads | None" = None
    ) -> None:
        """`radius` is that of the largest vehicle. Where only blocks have changed, `old` lends its clearance."""
        self.layout, self.places = layout, list(layout.places.values())
        self.codes = list(layout.places)
        self.index = {code: node for node, code in enumerate(self.codes)}
        self.levels_of: defaultdict[str, set[int]] = defaultdict(set)  # By map.
        for place in self.places:
            self.levels_of[place.map_id].add(place.level)
        self._lines: dict[Line, int] = {}
        built = {name: self._ways_of(layout.unblocked, name) for name in sorted(vehicle_types)}
        shape = [(one.x, one.y, one.level) for one in self.places], list(self._lines), 2 * radius
        if old and old.codes == self.codes and (old.clearance.nodes, old.clearance.lines, old.clearance.reach) == shape:
            self.clearance: Clearance = old.clearance
        else:
            self.clearance = Clearance(*shape)
        self._built = {name: self._graphs(ways) for name, ways in built.items()}
        self._open = self._built
        if layout is not layout.unblocked:
            self._open = {name: self._graphs(self._ways_of(layout, name)) for name in built}
        self.metres_to = lru_cache(CACHED_DISTANCES // (len(self.codes) + 1) + 1)(self._metres_to)
        self._reversed, self.islands = lru_cache(None)(self._reverse), lru_cache(None)(self._islands)

    def _ways_of(self, layout: Layout, vehicle_type: str) -> list[tuple[Way, Line]]:
        found = []
        for way in layout.ways(vehicle_type):
            start, end = layout[way.start], layout[way.end]
            curve = way.rule.curve.points() if way.rule.curve else ()
            line = Line(self.index[way.start], self.index[way.end], (start[2:4], *curve, end[2:4]))
            line = min(line, Line(line.end, line.start, line.points[::-1]))
            self._lines.setdefault(line, len(self._lines))
            found.append((way, line))
        return found

    def _graphs(self, ways: Sequence[tuple[Way, Line]]) -> tuple[list[list[Road]], list[list[Road]]]:
        """The roads out of each node, for an empty vehicle and for a loaded one."""
        empty: list[list[Road]] = [[] for _ in self.codes]
        loaded: list[list[Road]] = [[] for _ in self.codes]
        for (start, end, metres, rule), line in ways:
            a, b = self.layout[start], self.layout[end]
            heading = round(math.degrees(math.atan2(b.y - a.y, b.x - a.x)) / 10) % 36
            lane, top_speed = self.clearance.lanes.get(self._lines[line]), rule.max_speed or math.inf
            road = Road(self.index[end], max(metres, SHORTEST_ROAD_M), top_speed, lane, heading, line, rule)
            for graph, is_allowed in ((empty, rule.unloaded), (loaded, rule.loaded)):
                if is_allowed:
                    graph[self.index[start]].append(road)
        return empty, loaded

    def graph(self, vehicle_type: str, loaded: bool) -> list[list[Road]]:
        return self._open[vehicle_type][loaded]

    def between(self, start: int, end: int, vehicle_type: str, loaded: bool, even_blocked: bool = False) -> Road | None:
        roads = (self._built if even_blocked else self._open)[vehicle_type][loaded][start]
        return next((road for road in roads if road.end == end), None)

    def _reverse(self, vehicle_type: str, loaded: bool) -> Any:
        from scipy.sparse import csr_array

        graph = self.graph(vehicle_type, loaded)
        rows = np.array([(one.metres, one.end, start) for start, out in enumerate(graph) for one in out]).reshape(-1, 3)
        return csr_array((rows[:, 0], (rows[:, 1].astype(int), rows[:, 2].astype(int))), (len(graph), len(graph)))

    def _metres_to(self, nodes: tuple[int, ...], vehicle_type: str, loaded: bool) -> Sequence[float]:
        """From each node to the nearest of these. A memoryview, since Python reads that four times as fast."""
        from scipy.sparse.csgraph import dijkstra

        metres: Any = dijkstra(self._reversed(vehicle_type, loaded), indices=list(nodes), min_only=True)
        return memoryview(metres.astype(np.float32))

    def _islands(self, vehicle_type: str, loaded: bool) -> list[int]:
        """A number for each node. A vehicle can drive there and back between nodes with the same number."""
        from scipy.sparse.csgraph import connected_components

        return list(connected_components(self._reversed(vehicle_type, loaded), connection="strong")[1].tolist())

    def shortest(self, start: int, goals: tuple[int, ...], vehicle_type: str, loaded: bool) -> list[Road] | None:
        """Whatever stands in the way."""
        graph, metres, route = (
            self.graph(vehicle_type, loaded),
            self.metres_to(goals, vehicle_type, loaded),
            list[Road](),
        )
        if metres[start] == math.inf:
            return None
        while start not in goals and len(route) < len(graph):
            route.append(min(graph[start], key=lambda road: road.metres + metres[road.end]))
            start = route[-1].end
        return route
