"""The floor as plain data: where the places are, and how far a vehicle drives between them."""

import math
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

STORAGE = "storage"
STATION = "station"
EXIT = "exit"

CACHED_DISTANCES = 16_000_000  # 128 MB of floats.


class Place(NamedTuple):
    code: str
    kind: str
    x: float
    y: float
    level: int = 0
    capacity: int = 1
    zone: str = ""
    behind: str | None = None
    enabled: bool = True
    roadway: str = ""
    blocked: bool = False  # Nothing is fetched from it either.


class Link(NamedTuple):
    start: str
    end: str
    one_way: bool = False
    length: float | None = None


class Blocks(NamedTuple):
    closed: frozenset[str] = frozenset()  # No container is fetched from these places or taken to them.
    barred: frozenset[str] = frozenset()  # Nor does a vehicle drive into these.
    cut: frozenset[frozenset[str]] = frozenset()  # The paths between these pairs.


class Layout:
    def __init__(self, places: Iterable[Place], links: Iterable[Link] = (), blocks: Blocks | None = None) -> None:
        self.places = {place.code: place for place in places}
        self.unblocked = self
        self.slots, self.stations, self.chargers, self.parking = (
            [place for place in self.places.values() if place.kind == kind and place.enabled]
            for kind in (STORAGE, STATION, "charger", "parking")
        )
        self.rear_of = {place.behind: place.code for place in self.places.values() if place.behind}
        self.links = list(links)
        self._paths = _Paths(self.places, self.links, blocks or Blocks()) if self.links else None

    def without(self, blocks: Blocks) -> "Layout":
        """The floor as it can be used. A blocked front slot closes its rear too."""
        closed = blocks.closed | blocks.barred
        places = (
            place._replace(enabled=False, blocked=True) if place.code in closed or place.behind in closed else place
            for place in self.places.values()
        )
        usable = Layout(places, self.links, blocks)
        usable.unblocked = self
        return usable

    def __getitem__(self, code: str) -> Place:
        return self.places[code]

    def distance(self, start: str, end: str) -> float:
        """Metres by vehicle, or infinity where there is no way."""
        if self._paths:
            return self._paths.distance(start, end)
        a, b = self.places[start], self.places[end]
        return abs(a.x - b.x) + abs(a.y - b.y) if a.level == b.level else math.inf

    def reaches(self, start: str, end: str) -> bool:
        if self._paths and self._paths.island[start] == self._paths.island[end]:
            return True
        return self.distance(start, end) < math.inf

    def route(self, start: str, end: str) -> list[str]:
        """The places on the way, both ends included. There must be a way."""
        return self._paths.route(start, end) if self._paths else [start, end]


class _Paths:
    def __init__(self, places: dict[str, Place], links: list[Link], blocks: Blocks) -> None:
        # SciPy takes a third of a second to import, and only a site with paths needs it.
        from scipy.sparse import csgraph, csr_array

        self.codes = list(places)
        self.index = {code: position for position, code in enumerate(self.codes)}
        lengths: dict[tuple[int, int], float] = {}
        for link in links:
            a, b = places[link.start], places[link.end]
            length = math.hypot(a.x - b.x, a.y - b.y) if link.length is None else link.length
            edge = self.index[link.start], self.index[link.end]
            for way in [edge] if link.one_way else [edge, (edge[1], edge[0])]:
                if self.codes[way[1]] not in blocks.barred and frozenset(link[:2]) not in blocks.cut:
                    lengths[way] = min(length, lengths.get(way, math.inf))
        starts, ends = [way[0] for way in lengths], [way[1] for way in lengths]
        self.graph: Any = csr_array((list(lengths.values()), (starts, ends)), (len(places), len(places)), dtype=float)
        self.dijkstra: Any = csgraph.dijkstra
        islands = csgraph.connected_components(self.graph, connection="strong")[1]
        self.island = dict(zip(self.codes, islands.tolist(), strict=True))
        self.distances_from = lru_cache(CACHED_DISTANCES // len(places) + 1)(self._distances_from)

    def _distances_from(self, start: str) -> Any:
        return self.dijkstra(self.graph, indices=self.index[start])

    def distance(self, start: str, end: str) -> float:
        return float(self.distances_from(start)[self.index[end]])

    def route(self, start: str, end: str) -> list[str]:
        before = self.dijkstra(self.graph, indices=self.index[start], return_predecessors=True)[1]
        way = [self.index[end]]
        while way[-1] != self.index[start]:
            way.append(before[way[-1]])
        return [self.codes[position] for position in reversed(way)]
