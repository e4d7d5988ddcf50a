"""Where one type of vehicle can go, empty and loaded, on a floor that has vehicle rules."""

from collections.abc import Hashable, Iterable
from functools import cache
from typing import TYPE_CHECKING

from warehouse.driving import DROP, PICK
from warehouse.path_graph import PathGraph

if TYPE_CHECKING:
    from warehouse.layout import Layout

EMPTY, LOADED = False, True


class VehicleRange:
    """A vehicle that is `at` None has never been anywhere, and counts as being wherever it is needed."""

    def __init__(self, floor: "Layout", vehicle_type: str) -> None:
        self._floor, self._type = floor, vehicle_type
        self._nodes = cache(lambda code, action="": floor.nodes_for(code, vehicle_type, action))
        self._graph = cache(self._graph_for)
        self._first_of_island: dict[tuple[bool, int], str] = {}

    def _graph_for(self, is_loaded: bool) -> PathGraph:
        ways = (way for way in self._floor.ways(self._type) if (way.rule.loaded if is_loaded else way.rule.unloaded))
        return PathGraph(list(self._floor.places), (way[:3] for way in ways), {})

    def _leads(self, starts: Iterable[str], end: str, is_loaded: bool) -> bool:
        if not self._floor.links:
            return any(self._floor.reaches(start, end) for start in starts)
        graph = self._graph(is_loaded)
        # One search answers for a whole island.
        firsts = (self._first_of_island.setdefault((is_loaded, graph.island[start]), start) for start in starts)
        return any(graph.reaches(first, end) for first in firsts)

    def _goals(self, at: str | None, place: str, action: str, is_loaded: bool) -> list[str]:
        nodes = self._nodes(place, action)
        starts = at and (self._nodes(at) or self._floor.nodes_of(at))
        return [node for node in nodes if not starts or self._leads(starts, node, is_loaded)]

    def gets_to(self, at: str | None, place: str, action: str = "") -> bool:
        """Whether it can drive there empty, and do this."""
        return bool(self._goals(at, place, action, EMPTY))

    def carries(self, at: str | None, start: str, end: str) -> bool:
        picks = self._goals(at, start, PICK, EMPTY)
        return any(self._leads(picks, node, LOADED) for node in self._nodes(end, DROP))

    def delivers(self, at: str, end: str) -> bool:
        """For a vehicle that has its load."""
        return bool(self._goals(at, end, DROP, LOADED))

    def region(self, code: str) -> Hashable:
        """Equal for places that are alike as the start of a carry, and as its end."""
        if not self._floor.links:
            return bool(self._nodes(code, PICK)), bool(self._nodes(code, DROP))
        empty, loaded = self._graph(EMPTY).island, self._graph(LOADED).island
        picks = frozenset((empty[node], loaded[node]) for node in self._nodes(code, PICK))
        return picks, frozenset(loaded[node] for node in self._nodes(code, DROP))
