"""Where a container can be taken on a floor, with every device working."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any

from dispatch.assignment.rules.routes import NEVER_A_HANDOVER
from warehouse.layout import Layout

# A container stands at a place, or is driven past it, or rides a lift or conveyor. Without paths, a level is one road.
STANDING, DRIVEN, RIDING, ON_LEVEL = range(4)
Node = tuple[Any, ...]
Edge = tuple[Node, Node]


class Reach:
    def __init__(
        self,
        floor: Layout,
        vehicles_at: Collection[str | None],
        lifts: Iterable[Sequence[str]],
        conveyors: Iterable[Sequence[str]],
    ) -> None:
        self.floor = floor
        self.onward: defaultdict[Node, list[Node]] = defaultdict(list)
        self.back: defaultdict[Node, list[Node]] = defaultdict(list)
        self._join(self._roads())
        starts = {code for code in vehicles_at if code}
        if None in vehicles_at:  # A vehicle that has never been anywhere counts as being on the ground level.
            starts |= {code for code, place in floor.places.items() if place.level == 0}
        self.driven_to = _codes(self._spread([(DRIVEN, code) for code in starts], self.onward), DRIVEN)
        self._join(((STANDING, code), (DRIVEN, code)) for code in self.driven_to)
        self._join(((DRIVEN, code), (STANDING, code)) for code in self.driven_to)
        for number, stops in enumerate(lifts):
            self._join(edge for code in stops for edge in _both_ways((STANDING, code), (RIDING, number)))
        for number, stops in enumerate(conveyors):
            for position, (start, end) in enumerate(pairwise(stops)):
                belt = RIDING, number, position
                self._join([((STANDING, start), belt), (belt, (STANDING, end)), (belt, (RIDING, number, position + 1))])

    def _roads(self) -> Iterable[Edge]:
        for link in self.floor.links:
            yield from _both_ways((DRIVEN, link.start), (DRIVEN, link.end))[: 1 if link.one_way else 2]
        for code, place in () if self.floor.links else self.floor.places.items():
            yield from _both_ways((DRIVEN, code), (ON_LEVEL, place.level))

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
