"""The floor as plain data: where the places are, and how far a vehicle drives between them."""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property, lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from warehouse.driving import (
    ANY_TYPE,
    DROP,
    PICK,
    START_CHARGING,
    EdgeRule,
    NodeRule,
    Point,
    Rules,
    read_rules,
    rules_for,
)
from warehouse.path_graph import Array, PathGraph
from warehouse.vehicle_range import VehicleRange

STORAGE = "storage"
STATION = "station"
EXIT = "exit"

UNNAMED_TYPE = "\n"  # No code can be this, so it stands for all the types that a layout does not name.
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
    map_id: str = ""  # A layout fills in the level where this is blank.
    theta: float | None = None
    height: float | None = None
    nodes: tuple[str, ...] = ()  # Where a vehicle stands to serve it. With none, at the place itself.
    rules: Rules[NodeRule] = ()
    container_types: tuple[str, ...] = ()  # With none, it takes any container.

    def takes(self, container_type: str) -> bool:
        return not self.container_types or container_type in self.container_types


class Link(NamedTuple):
    start: str
    end: str
    one_way: bool = False
    length: float | None = None
    rules: Rules[EdgeRule] = ()

    def reversed(self) -> "Link":
        rules = tuple((name, rule.reversed()) for name, rule in self.rules)
        return Link(self.end, self.start, self.one_way, self.length, rules)


class Way(NamedTuple):
    """One direction of a path, for one type of vehicle."""

    start: str
    end: str
    length: float
    rule: EdgeRule


FREE_NODE, FREE_EDGE = NodeRule(), EdgeRule()


class Blocks(NamedTuple):
    closed: frozenset[str] = frozenset()  # No container is fetched from these places or taken to them.
    barred: frozenset[str] = frozenset()  # Nor does a vehicle drive into these.
    cut: frozenset[frozenset[str]] = frozenset()  # The paths between these pairs.


class Layout:
    def __init__(self, places: Iterable[Place], links: Iterable[Link] = (), blocks: Blocks | None = None) -> None:
        self.places = {one.code: one if one.map_id else one._replace(map_id=str(one.level)) for one in places}
        self.unblocked = self
        self.slots, self.stations, self.chargers, self.parking = (
            [place for place in self.places.values() if place.kind == kind and place.enabled]
            for kind in (STORAGE, STATION, "charger", "parking")
        )
        self.rear_of = {place.behind: place.code for place in self.places.values() if place.behind}
        self.links = list(links)
        self._blocks = blocks or Blocks()
        self._ranked_slots = lru_cache(CACHED_SLOT_RANKINGS)(self._rank_slots)
        self._ways = cache(lambda vehicle_type: tuple(self._find_ways(vehicle_type)))
        self._range = cache(lambda vehicle_type: VehicleRange(self, vehicle_type))
        self._region_by_type = cache(lambda code: tuple(self._range(name).region(code) for name in self._all_types))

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

    def nodes_of(self, code: str) -> tuple[str, ...]:
        """Where a vehicle stands to serve this location."""
        return self.places[code].nodes or (code,)

    def nodes_for(self, code: str, vehicle_type: str, action: str = "") -> tuple[str, ...]:
        """Those of a location's nodes at which this type may stand, and may pick, drop or charge if that is asked."""
        if not self.node_rule(code, vehicle_type):
            return ()
        nodes = self.nodes_of(code)
        rules = {node: rule for node in nodes if (rule := self.node_rule(node, vehicle_type)) and rule.offers(action)}
        if action in (PICK, DROP):
            return tuple(node for node, rule in rules.items() if rule.loaded and rule.unloaded)
        # Where the layout says who charges, the others do not.
        if action == START_CHARGING and any(rule.names(action) for node in nodes for _name, rule in self[node].rules):
            return tuple(node for node, rule in rules.items() if rule.names(action))
        return tuple(rules)

    @cached_property
    def _named_types(self) -> frozenset[str]:
        ruled: Iterable[Place | Link] = (*self.places.values(), *self.links)
        return frozenset(name for one in ruled for name, _rule in one.rules)

    @cached_property
    def vehicle_types(self) -> frozenset[str]:
        return self._named_types - {ANY_TYPE}

    @cached_property
    def has_container_types(self) -> bool:
        return any(place.container_types for place in self.places.values())

    @cached_property
    def has_rules(self) -> bool:
        """Without any, all vehicles are alike."""
        return bool(self._named_types)

    @property
    def _all_types(self) -> list[str]:
        return [*sorted(self.vehicle_types), UNNAMED_TYPE]

    def range_of(self, vehicle_type: str) -> VehicleRange:
        name = self.type_of(vehicle_type)
        return self._range(name if name in self.vehicle_types else UNNAMED_TYPE)

    def type_of(self, vehicle_type: str) -> str:
        """A vehicle without a type counts as the layout's only one."""
        return vehicle_type or (min(self.vehicle_types) if len(self.vehicle_types) == 1 else ANY_TYPE)

    def node_rule(self, code: str, vehicle_type: str) -> NodeRule | None:
        """None where this type may not stand. A rule without a `theta` gets that of the location."""
        place = self.places[code]
        if not (rules := rules_for(place.rules, self.type_of(vehicle_type)) if place.rules else [FREE_NODE]):
            return None
        return rules[0]._replace(theta=place.theta) if rules[0].theta is None and place.theta is not None else rules[0]

    def ways(self, vehicle_type: str) -> Sequence[Way]:
        """Every way that this type may drive. Its rule's `loaded` and `unloaded` also say what both its nodes allow.

        Two ways join the same nodes in one direction only where one is for loaded vehicles and one for empty ones.
        """
        return self._ways(self.type_of(vehicle_type))

    def _find_ways(self, vehicle_type: str) -> Iterator[Way]:
        for link in self.directed_links:
            start, end = self.node_rule(link.start, vehicle_type), self.node_rule(link.end, vehicle_type)
            if not (start and end):
                continue
            loaded, unloaded = start.loaded and end.loaded, start.unloaded and end.unloaded
            for rule in rules_for(link.rules, vehicle_type) if link.rules else [FREE_EDGE]:
                allowed = rule.loaded and loaded, rule.unloaded and unloaded
                if any(allowed) and self.fits(link, rule):
                    loaded, unloaded = loaded and not rule.loaded, unloaded and not rule.unloaded
                    if allowed != (rule.loaded, rule.unloaded):
                        rule = rule._replace(loaded=allowed[0], unloaded=allowed[1])
                    yield Way(link.start, link.end, self._length(link, rule), rule)

    def fits(self, link: Link, rule: EdgeRule) -> bool:
        """Nobody knows where a vehicle would drive on a curve that misses its nodes, so such a way is closed."""
        a, b = self.places[link.start], self.places[link.end]
        return not rule.curve or rule.curve.joins((a.x, a.y), (b.x, b.y))

    def lines_of(self, link: Link) -> list[tuple[Point, ...]]:
        """How to draw a path: a polyline for each different course that vehicles take on it."""
        straight = tuple((self.places[code].x, self.places[code].y) for code in link[:2])
        lines = (
            rule.curve.points() if rule.curve and self.fits(link, rule) else straight for _name, rule in link.rules
        )
        return list(dict.fromkeys(lines)) or [straight]

    def course(self, codes: Sequence[str]) -> list[Point]:
        """The line through these places, along the curves between them."""
        points = [(self.places[code].x, self.places[code].y) for code in codes[:1]]
        for start, end in pairwise(codes):
            points += self._curves.get((start, end), ())[1:-1]
            points.append((self.places[end].x, self.places[end].y))
        return points

    @cached_property
    def _curves(self) -> dict[tuple[str, str], tuple[Point, ...]]:
        return (
            {link[:2]: self.lines_of(link)[0] for link in self.directed_links if link.rules} if self.has_rules else {}
        )

    def _length(self, link: Link, rule: EdgeRule = FREE_EDGE) -> float:
        if link.length is not None:
            return link.length
        a, b = self.places[link.start], self.places[link.end]
        return rule.curve.length if rule.curve else math.hypot(a.x - b.x, a.y - b.y)

    def _is_open(self, start: str, end: str) -> bool:
        return end not in self._blocks.barred and not (self._blocks.cut and frozenset((start, end)) in self._blocks.cut)

    @cached_property
    def directed_links(self) -> list[Link]:
        """One for each open direction. Of two paths, one with rules counts first, and then the one drawn this way."""
        ranked: dict[tuple[str, str], tuple[Any, Link]] = {}
        for link in self.links:
            for is_back, one in enumerate([link] if link.one_way else [link, link.reversed()]):
                rank = (0, is_back) if one.rules else (1, self._length(one))
                if self._is_open(*one[:2]) and (one[:2] not in ranked or rank < ranked[one[:2]][0]):
                    ranked[one[:2]] = rank, one
        return [link for _rank, link in ranked.values()]

    def _lengths(self) -> Iterator[tuple[str, str, float]]:
        """Each direction that some vehicle may drive."""
        if self.has_rules:
            yield from (way[:3] for name in self._all_types for way in self.ways(name))
            return
        for link in self.links:
            length = self._length(link)
            if self._is_open(link.start, link.end):
                yield link.start, link.end, length
            if not link.one_way and self._is_open(link.end, link.start):
                yield link.end, link.start, length

    @cached_property
    def _paths(self) -> "PathGraph | None":
        if not self.links:
            return None
        served = {code: place.nodes for code, place in self.places.items() if place.nodes}
        return PathGraph(list(self.places), self._lengths(), served)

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

    def region(self, code: str) -> Hashable:
        """Whatever reaches one place of a region reaches them all, whatever its type and load."""
        region = self.places[code].level, self._paths.island[code] if self._paths else 0
        return (region, self._region_by_type(code)) if self.has_rules else region

    def reaches(self, start: str, end: str) -> bool:
        return self._paths.reaches(start, end) if self._paths else self.distance(start, end) < math.inf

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


def layout_of(sections: Mapping[str, Any]) -> Layout:
    """The floor of a site file that has been read, without the database."""
    return Layout(map(_place_of, sections.get("locations", ())), map(link_of, sections.get("paths", ())))


def _place_of(entry: Mapping[str, Any]) -> Place:
    values = {name: entry[name] for name in Place._fields if name in entry}
    rules = read_rules(NodeRule, entry.get("vehicle_rules", ()))
    values["container_types"] = tuple(entry.get("container_types", ()))
    return Place(**values)._replace(behind=entry.get("behind_id"), nodes=tuple(entry.get("nodes", ())), rules=rules)


def link_of(entry: Mapping[str, Any]) -> Link:
    rules = read_rules(EdgeRule, entry.get("vehicle_rules", ()))
    return Link(entry["start_id"], entry["end_id"], entry.get("one_way", False), entry.get("length"), rules)
