"""The floor as plain data: where the places are, and how far a vehicle drives between them."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

STORAGE = "storage"
STATION = "station"
EXIT = "exit"

CACHED_DISTANCES = 16_000_000  # 128 MB of floats.
CACHED_SLOT_RANKINGS = 64
LEVELS_APART = (1, 1, 1e7)  # Scales x, y and level so that the nearest place is on the same level.
AT_A_PLACE_M = 1  # A vehicle that reports a position this near to its recorded place is there.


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
        self._blocks = blocks or Blocks()
        self._ranked_slots = lru_cache(CACHED_SLOT_RANKINGS)(self._rank_slots)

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

    def __contains__(self, code: str) -> bool:
        return code in self.places

    @cached_property
    def _paths(self) -> "_Paths | None":
        return _Paths(self.places, self.links, self._blocks) if self.links else None

    def distance(self, start: str, end: str) -> float:
        """Metres by vehicle, or infinity where there is no way."""
        if self._paths:
            return self._paths.distance(start, end)
        a, b = self.places[start], self.places[end]
        return abs(a.x - b.x) + abs(a.y - b.y) if a.level == b.level else math.inf

    def approach(self, origin: str, start: str) -> float:
        """The same as `distance`, but cheaper when many origins share the other end."""
        if self._paths:
            return float(self._paths.distances_to(start)[self._paths.index[origin]])
        return self.distance(origin, start)

    def distances(
        self, origins: Sequence[str | None], ends: Sequence[Place], positions: tuple[Array, Array] | None = None
    ) -> Array:
        """Metres from each origin (a row) to each end (a column), with infinity where there is no way.

        `positions` are the x and y that the vehicles at these origins report. Only with them may an origin be None,
        which is anywhere on the ground level. They change how far a way is, but not whether there is one.
        """
        rows = np.array([self._index.get(code, -1) for code in origins], int)
        x, y, level = self._points[rows].T
        if not self._paths:
            x, y = positions or (x, y)
            return _across(x, y, level, ends)
        by_path = [self._paths.distances_to(end.code) for end in ends]
        metres = np.array([to_end[rows] for to_end in by_path]).T
        if positions:
            if (unplaced := rows < 0).any():
                metres[unplaced] = _across(positions[0][unplaced], positions[1][unplaced], level[unplaced], ends)
            away = np.flatnonzero(unplaced | (np.hypot(positions[0] - x, positions[1] - y) > AT_A_PLACE_M))
            if len(away):
                near = self._nearest(np.column_stack([positions[0][away], positions[1][away], level[away]]))
                from_there = np.array([to_end[near] for to_end in by_path]).T
                metres[away] = np.where(np.isfinite(from_there + metres[away]), from_there, metres[away])
        return metres

    def best_slots(self, start: str, prefers_rear: bool) -> Iterator[list[str]]:
        """The slots that a vehicle can reach, in growing batches: nearest first, and fronts of pairs last."""
        ranked, done, size = self._ranked_slots(start, prefers_rear), 0, 32
        while done < len(ranked):
            yield [self._slot_table[0][n] for n in ranked[done : done + size].tolist()]
            done, size = done + size, 4 * size

    def _rank_slots(self, start: str, prefers_rear: bool) -> Array:
        _codes, rows, is_front, is_rear = self._slot_table
        if self._paths:
            metres = self._paths.distances_from(start)[rows]
        else:
            x, y, level = self._points[rows].T
            metres = _across(x, y, level, [self.places[start]])[:, 0]
        ranked = np.lexsort((metres, ~is_rear & prefers_rear, is_front))
        return ranked[np.isfinite(metres[ranked])]

    @cached_property
    def _slot_table(self) -> tuple[list[str], Array, Array, Array]:
        codes = sorted(slot.code for slot in self.slots)
        rows = np.array([self._index[code] for code in codes], int)
        is_front = np.array([code in self.rear_of for code in codes], bool)
        return codes, rows, is_front, np.array([bool(self.places[code].behind) for code in codes], bool)

    @cached_property
    def _index(self) -> dict[str | None, int]:
        return {code: position for position, code in enumerate(self.places)}

    @cached_property
    def _points(self) -> Array:
        """The last row stands for an unknown place."""
        return np.array([*((place.x, place.y, place.level) for place in self.places.values()), (0, 0, 0)], float)

    def _nearest(self, points: Array) -> Array:
        return self._tree.query(points * LEVELS_APART)[1]

    @cached_property
    def _tree(self) -> Any:
        from scipy.spatial import KDTree

        return KDTree(self._points[:-1] * LEVELS_APART)

    def region(self, code: str) -> tuple[int, int]:
        """Whatever reaches one place of a region reaches them all."""
        return self.places[code].level, self._paths.island[code] if self._paths else 0

    def reaches(self, start: str, end: str) -> bool:
        if self._paths and self._paths.island[start] == self._paths.island[end]:
            return True
        return self.distance(start, end) < math.inf

    def reach_of(self, end: str) -> Callable[[str], bool]:
        """Tells of any place whether a way leads from it to `end`."""
        if not (paths := self._paths):
            level = self.places[end].level
            return lambda start: self.places[start].level == level
        island = paths.island[end]
        return lambda start: paths.island[start] == island or self.approach(start, end) < math.inf

    def route(self, start: str, end: str) -> list[str]:
        """The places on the way, both ends included. There must be a way."""
        return self._paths.route(start, end) if self._paths else [start, end]


def _across(x: Array, y: Array, level: Array, ends: Sequence[Place]) -> Array:
    to_x, to_y, to_level = np.array([(end.x, end.y, end.level) for end in ends]).T
    return np.where(level[:, None] == to_level, abs(x[:, None] - to_x) + abs(y[:, None] - to_y), np.inf)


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
        self.distances_from = self.distances_to = self._cached_distances(self.graph)
        if any(lengths.get((end, start)) != length for (start, end), length in lengths.items()):
            self.distances_to = self._cached_distances(self.graph.T.tocsr())

    def _cached_distances(self, graph: Any) -> Callable[[str], Array]:
        remember = lru_cache(CACHED_DISTANCES // len(self.codes) + 1)
        return remember(lambda code: self.dijkstra(graph, indices=self.index[code]))

    def distance(self, start: str, end: str) -> float:
        return float(self.distances_from(start)[self.index[end]])

    def route(self, start: str, end: str) -> list[str]:
        before = self.dijkstra(self.graph, indices=self.index[start], return_predecessors=True)[1]
        way = [self.index[end]]
        while way[-1] != self.index[start]:
            way.append(before[way[-1]])
        return [self.codes[position] for position in reversed(way)]
