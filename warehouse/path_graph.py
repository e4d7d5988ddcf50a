"""Shortest ways over the paths of a floor."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

CACHED_DISTANCES = 16_000_000  # 128 MB of floats.


class PathGraph:
    """A location that is `served` from nodes is as far as the nearest of them, and does not join them to each other."""

    def __init__(
        self, codes: list[str], ways: Iterable[tuple[str, str, float]], served: Mapping[str, Sequence[str]]
    ) -> None:
        # SciPy takes a third of a second to import, and only a site with paths needs it.
        from scipy.sparse import csgraph, csr_array

        self.codes = codes
        self.index = index = {code: position for position, code in enumerate(codes)}
        lengths: dict[tuple[int, int], float] = {}
        for start, end, length in ways:
            way = index[start], index[end]
            lengths[way] = min(length, lengths.get(way, math.inf))
        starts, ends = [way[0] for way in lengths], [way[1] for way in lengths]
        self.graph: Any = csr_array((list(lengths.values()), (starts, ends)), (len(codes), len(codes)), dtype=float)
        self.dijkstra: Any = csgraph.dijkstra
        self._nodes = {code: [index[node] for node in nodes] for code, nodes in served.items()}
        self.island = self._islands(csgraph.connected_components(self.graph, connection="strong")[1].tolist())
        self.distances_from = self.distances_to = self._cached_distances(self.graph)
        if any(lengths.get((end, start)) != length for (start, end), length in lengths.items()):
            self.distances_to = self._cached_distances(self.graph.T.tocsr())

    def _islands(self, components: list[int]) -> dict[str, int]:
        """Locations whose nodes lie on the same several islands make an island of their own."""
        island = dict(zip(self.codes, components, strict=True))
        spanning: dict[frozenset[int], int] = {}
        for code, nodes in self._nodes.items():
            touched = frozenset(components[node] for node in nodes)
            island[code] = min(touched) if len(touched) == 1 else spanning.setdefault(touched, -1 - len(spanning))
        return island

    def _nodes_of(self, code: str) -> list[int]:
        return self._nodes.get(code) or [self.index[code]]

    def _cached_distances(self, graph: Any) -> Callable[[str], Array]:
        served = np.array([self.index[code] for code in self._nodes], int)
        nodes = np.array([node for nodes in self._nodes.values() for node in nodes], int)
        firsts = np.cumsum([0, *map(len, self._nodes.values())])[:-1]

        @lru_cache(CACHED_DISTANCES // len(self.codes) + 1)
        def distances(code: str) -> Array:
            metres: Array = self.dijkstra(graph, indices=self._nodes_of(code), min_only=True)
            if len(served):
                metres[served] = np.minimum.reduceat(metres[nodes], firsts)
            return metres

        return distances

    def distance(self, start: str, end: str) -> float:
        return float(self.distances_from(start)[self.index[end]])

    def reaches(self, start: str, end: str) -> bool:
        return self.island[start] == self.island[end] or self.distance(start, end) < math.inf

    def route(self, start: str, end: str) -> list[str]:
        if start == end:
            return [start]
        metres, before, _sources = self.dijkstra(
            self.graph, indices=self._nodes_of(start), min_only=True, return_predecessors=True
        )
        way = [min(self._nodes_of(end), key=metres.__getitem__)]
        while before[way[-1]] >= 0:
            way.append(before[way[-1]])
        return [start, *(code for row in reversed(way) if (code := self.codes[row]) not in (start, end)), end]
