"""The last resort on a narrow floor: several vehicles move, one at a time, so that one of them gets through.

It begins where all plans end, and so knows no time. The vehicle goes a node at a time, and pushes the others ahead of
it toward free nodes. At a junction it may clear any of the branches, which is how it backs off to let others out.
"""

from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from heapq import heappop, heappush
from itertools import count
from math import inf
from typing import NamedTuple

from dispatch.traffic.clearance import ROUNDING_M
from dispatch.traffic.roads import Road, Roads
from dispatch.traffic.timetable import Stop, Vehicle

MOST_EFFORT = 300_000  # Nodes looked at, for one stop.
IN_THE_WAY_COST, MOVE_COST = 3, 0.05  # In nodes to go.


class Move(NamedTuple):
    vehicle: Vehicle
    roads: Sequence[Road]
    stop: Stop | None = None


class _Yard:
    """Where the vehicles that can be moved stand, and the moves that took them there."""

    def __init__(self, at: dict[Vehicle, int], moves: Sequence[Move] = ()) -> None:
        self.at, self.moves = dict(at), list(moves)
        self.standing = {node: vehicle for vehicle, node in at.items()}

    def copy(self) -> "_Yard":
        return _Yard(self.at, self.moves)

    def drive(self, vehicle: Vehicle, roads: Sequence[Road], stop: Stop | None = None) -> None:
        self.moves.append(Move(vehicle, roads, stop))
        if roads:
            self.at[vehicle] = roads[-1].end
            self.standing = {node: one for one, node in self.at.items()}


class Shunting:
    def __init__(self, roads: Roads, vehicles: Collection[Vehicle], mover: Vehicle) -> None:
        self.roads, self.mover, self._near = roads, mover, roads.clearance.near
        self._yard = _Yard({one: one.visits[-1].node for one in vehicles if one.visits and not one.frozen})
        self._loaded = {one: one.loaded_at_end for one in self._yard.at}
        self._fixed: dict[int, list[Vehicle]] = {}
        for one in vehicles:
            for resource in (*one.ground, *(r for visit in one.visits for r in visit.resources)) if one.frozen else ():
                self._fixed.setdefault(resource, []).append(one)
        self._effort = 0

    def solve(self, stops: Sequence[Stop]) -> list[Move] | None:
        yard = self._yard
        for stop in stops:
            if not (reached := self._reach(yard, stop)):
                return None
            yard, self._loaded[self.mover] = reached, stop.leaves_loaded
        return yard.moves

    def walled_in_by(self, start: int, stop: Stop, loaded: bool) -> list[tuple[Vehicle, int]] | None:
        """None if a way leads there round the frozen vehicles. Otherwise those on the shortest, and where."""
        self._loaded[self.mover] = loaded
        if self._open_route(start, stop) is not None:
            return None
        route = self.roads.shortest(start, stop.nodes, self.mover.type, loaded) or ()
        return [(wall, road.end) for road in route for wall in self._walls(self.mover, road)]

    def standing_on(self, route: Iterable[Road]) -> list[tuple[Vehicle, int]]:
        return [(one, self._yard.at[one]) for one in self._in_the_way(self._yard, self.mover, route)]

    def _graph(self, vehicle: Vehicle) -> list[list[Road]]:
        return self.roads.graph(vehicle.type, self._loaded[vehicle])

    def _around(self, road: Road) -> list[tuple[int, float]]:
        return self._near[road.end] if road.lane is None else self._near[road.end] + self._near[road.lane]

    def _walls(self, vehicle: Vehicle, road: Road) -> list[Vehicle]:
        around = self._around(road) if self._fixed else ()
        return [one for at, metres in around for one in self._fixed.get(at, ()) if _touch(vehicle, one, metres)]

    def _in_the_way(self, yard: _Yard, vehicle: Vehicle, route: Iterable[Road]) -> list[Vehicle]:
        around = ((yard.standing.get(at), metres) for road in route for at, metres in self._around(road))
        return list(dict.fromkeys(one for one, metres in around if one and _touch(vehicle, one, metres)))

    def _open_route(self, start: int, stop: Stop) -> list[Road] | None:
        """The shortest that only vehicles which can be moved stand on."""
        mover, graph = self.mover, self._graph(self.mover)
        metres, ties = self.roads.metres_to(stop.nodes, mover.type, self._loaded[mover]), count()
        is_taken = (any(_touch(mover, one, 0) for one in self._fixed.get(node, ())) for node in stop.nodes)
        heap: list[tuple[float, float, int, int, tuple[int, Road] | None]] = [(0, 0, 0, start, None)]
        came: dict[int, tuple[int, Road] | None] = {}
        if metres[start] == inf or (start not in stop.nodes and all(is_taken)):
            return None
        while heap:
            _rank, driven, _tie, node, step = heappop(heap)
            if node in came:
                continue
            came[node] = step
            self._effort += 1
            if node in stop.nodes:
                return _route_to(node, came)
            for road in graph[node]:
                if road.end not in came and metres[road.end] < inf and not self._walls(mover, road):
                    rank = round(road.metres - driven + metres[road.end], 2)
                    heappush(heap, (rank, driven - road.metres, next(ties), road.end, (node, road)))
        return None

    def _reach(self, start: _Yard, stop: Stop) -> _Yard | None:
        mover, ties, seen, self._effort = self.mover, count(), set(), 0
        routes = {start.at[mover]: self._open_route(start.at[mover], stop)}
        heap = [(0.0, 0, start)]
        while heap and self._effort < MOST_EFFORT:
            yard = heappop(heap)[2]
            if (route := routes[yard.at[mover]]) is None:
                return None
            self._effort += len(yard.at) + len(route)
            if self._clear(cleared := yard.copy(), route):
                cleared.drive(mover, route, stop)
                return cleared
            for after in self._steps(yard, cleared, stop, routes):
                key = after.at[mover], frozenset(after.standing)
                if key not in seen and (rest := routes[after.at[mover]]) is not None:
                    seen.add(key)
                    rank = len(rest) + IN_THE_WAY_COST * len(self._in_the_way(after, mover, rest))
                    heappush(heap, (rank + MOVE_COST * len(after.moves), next(ties), after))
        return None

    def _steps(self, yard: _Yard, cleared: _Yard, stop: Stop, routes: dict[int, list[Road] | None]) -> Iterator[_Yard]:
        """Each way for the vehicle to go one node further. `cleared` has its route as free as that can be made."""
        mover, graph, here = self.mover, self._graph(self.mover), yard.at[self.mover]
        for road in graph[here]:
            if self._walls(mover, road):
                continue
            if road.end not in routes:
                routes[road.end] = self._open_route(road.end, stop)
            onward = [one for one in graph[road.end] if one.end != here]
            branches = [self._branch(one, {here, road.end}, len(yard.at)) for one in onward] if len(onward) > 1 else []
            for base, wanted in [(yard, []), (cleared, []), *((yard, branch) for branch in branches)]:
                after = base.copy()
                self._clear(after, [road, *wanted])
                if self._clear(after, [road]):
                    after.drive(mover, [road])
                    yield after

    def _branch(self, first: Road, behind: set[int], vehicles: int) -> list[Road]:
        """As much of what lies down this road as could matter."""
        branch, seen = [first], behind | {first.end}
        for road in branch:
            for onward in self._graph(self.mover)[road.end] if len(branch) < 3 * min(vehicles, 10) else ():
                if onward.end not in seen:
                    seen.add(onward.end)
                    branch.append(onward)
        return branch

    def _clear(self, yard: _Yard, route: Sequence[Road]) -> bool:
        """Pushes as many vehicles off the route as it can. Returns whether that was all."""
        for vehicle in self._in_the_way(yard, self.mover, route):
            self._push(yard, vehicle, [(self.mover, route)])
        return not self._in_the_way(yard, self.mover, route)

    def _push(self, yard: _Yard, vehicle: Vehicle, wanted: list[tuple[Vehicle, Sequence[Road]]]) -> bool:
        """Gets it off the routes that these vehicles want. They stand still meanwhile, and any other makes way."""
        around = ((one, near) for one, route in wanted for road in route for near in self._around(road))
        keep_off = {node for one, (node, metres) in around if _touch(vehicle, one, metres)}
        if yard.at[vehicle] not in keep_off:
            return True
        route = self._to_a_free_node(yard, vehicle, keep_off, {one for one, _route in wanted})
        if not route:
            return False
        # It need not go all the way: a vehicle that stands further on moves up, and leaves it its place.
        own = route[: next(n for n, road in enumerate(route, 1) if road.end not in keep_off)]
        for other in reversed(self._in_the_way(yard, vehicle, own)):
            if not self._push(yard, other, [*wanted, (vehicle, own)]):
                return False
        if self._in_the_way(yard, vehicle, own):
            return False
        yard.drive(vehicle, own)
        return True

    def _to_a_free_node(self, yard: _Yard, vehicle: Vehicle, keep_off: set[int], still: set[Vehicle]) -> list[Road]:
        start, graph = yard.at[vehicle], self._graph(vehicle)
        islands = self.roads.islands(vehicle.type, self._loaded[vehicle])
        came: dict[int, tuple[int, Road] | None] = {start: None}
        queue = deque([start])
        while queue and self._effort < MOST_EFFORT:
            node = queue.popleft()
            self._effort += 1
            for road in graph[node]:
                if road.end in came or islands[road.end] != islands[start] or self._walls(vehicle, road):
                    continue
                if still.isdisjoint(others := self._in_the_way(yard, vehicle, [road])):
                    came[road.end] = node, road
                    if not others and road.end not in keep_off:
                        return _route_to(road.end, came)
                    queue.append(road.end)
        return []


def _touch(one: Vehicle, other: Vehicle, metres: float) -> bool:
    return one is not other and metres < one.radius + other.radius - ROUNDING_M


def _route_to(node: int, came: dict[int, tuple[int, Road] | None]) -> list[Road]:
    route = []
    while step := came[node]:
        node = step[0]
        route.append(step[1])
    return route[::-1]
