"""One vehicle's quickest way through its stops, in the gaps that the other plans leave.

This is safe interval path planning (Phillips and Likhachev 2011): a state is a node and one of its free spans of time.
"""

from collections.abc import Sequence
from heapq import heappop, heappush
from itertools import count
from math import inf
from typing import NamedTuple

from dispatch.traffic.roads import Road
from dispatch.traffic.timetable import Stop, Timetable, Vehicle, Visit

# Overrating the way that is left makes a search on a large floor several times faster, and routes hardly longer.
HASTE = 1.1
MOST_STATES = 60_000
# Costs, in seconds.
TURN_COST = 0.02
DISTURBING_COST, DISTURBING_A_CHARGE_COST = 4, 60
RESTING_COSTS = {"parking": 0.0, "storage": 0.5, "waypoint": 0.5}
RESTING_IN_THE_WAY_COST = 3
AFTER_THE_LAST_STOP = 0.1  # What a second counts for, once only a resting place is sought.

Gap = tuple[float, float, float]  # From, until, and the cost of sending resting vehicles away to have it.


class Queueing(NamedTuple):
    """To end up near these nodes, but not at them."""

    nodes: tuple[int, ...]
    within_m: float


class _Label(NamedTuple):
    node: int
    leave_by: float
    stage: int  # How many stops are done.
    time: float
    costs: float
    road: Road | None
    stop: Stop | None
    before: "_Label | None"


class Search:
    """Continues the vehicle's plan from its last visit."""

    def __init__(self, table: Timetable, vehicle: Vehicle, now: float, escape_s: float = inf) -> None:
        """A resting vehicle is taken to be gone `escape_s` after it could set out."""
        self.table, self.roads, self.vehicle, self.now, self.escape_s = table, table.roads, vehicle, now, escape_s
        self._gaps: dict[int, list[Gap]] = {}

    def gaps(self, resource: int) -> list[Gap]:
        busy, gaps, since, cost = [], [], -inf, 0.0
        for visit, end in self.table.rivals(self.vehicle, resource):
            if end < inf or visit.vehicle.frozen:
                busy.append((visit.enter, end, 0))
            else:
                price = DISTURBING_A_CHARGE_COST if visit.vehicle.is_charging else DISTURBING_COST
                busy.append((visit.enter, max(visit.ready, self.now) + self.escape_s, price))
        for start, end, price in sorted(busy):
            if start > since:
                gaps.append((since, start, cost))
            since, cost = max(since, end), cost + price
        if since < inf:
            gaps.append((since, inf, cost))
        self._gaps[resource] = gaps
        return gaps

    def find(self, stops: Sequence[Stop], ready: float, queueing: Queueing | None = None) -> list[Visit] | None:
        """The visits that lead through these stops and on to a resting place, setting out no sooner than `ready`."""
        vehicle, start, last = self.vehicle, self.vehicle.visits[-1], len(stops)
        loads = [vehicle.loaded_at_end, *(stop.leaves_loaded for stop in stops)]
        graphs = [self.roads.graph(vehicle.type, loaded) for loaded in loads]
        goals = [*(stop.nodes for stop in stops), *([queueing.nodes] if queueing else [])]
        metres = [
            self.roads.metres_to(nodes, vehicle.type, loaded) for nodes, loaded in zip(goals, loads, strict=False)
        ]
        pace, known, cached = HASTE / vehicle.speed, dict[tuple[float, ...], float](), self._gaps
        # From arriving at each stop until the last is done.
        onward = [0.0] * (len(goals) + 1)
        for n in reversed(range(last)):
            leg = min(metres[n + 1][node] for node in goals[n]) if n + 1 < len(goals) else 0
            onward[n] = stops[n].seconds + leg * pace + onward[n + 1]
        islands, ties = self.roads.islands(vehicle.type, loads[-1]), count()
        origin = _Label(start.node, self.table.leave_by(start), 0, ready, 0, None, None, None)
        heap: list[tuple[float, float, int, _Label, bool]] = [(0, 0, 0, origin, False)]

        def offer(label: _Label, before: _Label, rank: float) -> None:
            key, score = label[:3], label.time + label.costs
            if score >= known.get(key, inf):
                return
            if label.stage < len(goals):
                rank = score + metres[label.stage][label.node] * pace + onward[label.stage]
            elif label.stop:
                rank = score
            else:
                rank += AFTER_THE_LAST_STOP * (label.time - before.time) + label.costs - before.costs
            if rank < inf:
                known[key] = score
                heappush(heap, (rank, -label.time, next(ties), label, False))

        while heap and len(known) < MOST_STATES:
            rank, _time, _tie, label, is_final = heappop(heap)
            node, leave_by, stage, time, costs, came_by = label[:6]
            if is_final:
                return self._visits(label)
            if time + costs > known.get(label[:3], inf):
                continue
            if stage < last and node in stops[stage].nodes and (done := time + stops[stage].seconds) <= leave_by:
                offer(_Label(node, leave_by, stage + 1, done, costs, None, stops[stage], label), label, rank)
            if stage == last and leave_by == inf:
                if queueing and 0 < metres[last][node] <= queueing.within_m:
                    return self._visits(label)
                if not queueing and (cost := self._resting_cost(label, islands)) < inf:
                    heappush(heap, (rank + AFTER_THE_LAST_STOP * cost, -inf, next(ties), label, True))
            for road in graphs[stage][node]:
                end, seconds = road.end, road.metres / min(vehicle.speed, road.top_speed)
                turn = TURN_COST if came_by and came_by.heading != road.heading else 0
                for since, until, price in cached[end] if end in cached else self.gaps(end):
                    enter, toll = max(time, since), 0.0
                    if enter + seconds > leave_by:
                        break
                    if road.lane is not None:
                        enter, toll = self._enter_lane(road.lane, enter, seconds)
                    if enter + seconds <= min(until, leave_by) and enter < inf:
                        spent = costs + turn + price + toll
                        offer(_Label(end, until, stage, enter + seconds, spent, road, None, label), label, rank)
        return None

    def _enter_lane(self, lane: int, earliest: float, seconds: float) -> tuple[float, float]:
        gaps = self._gaps[lane] if lane in self._gaps else self.gaps(lane)
        fitting = (
            (max(earliest, since), cost) for since, until, cost in gaps if max(earliest, since) + seconds <= until
        )
        return next(fitting, (inf, 0))

    def _resting_cost(self, label: _Label, islands: Sequence[int]) -> float:
        """Staying costs nothing. A place from which no way leads back will not do."""
        came_from = label
        while came_from.road and came_from.before:
            came_from = came_from.before
        if came_from is label:
            return 0
        if islands[came_from.node] != islands[label.node]:
            return inf
        return RESTING_COSTS.get(self.roads.places[label.node].kind, RESTING_IN_THE_WAY_COST) / AFTER_THE_LAST_STOP

    def _visits(self, label: _Label) -> list[Visit]:
        labels, visits = [], list[Visit]()
        while label.before:
            labels.append((label, label.before))
            label = label.before
        for label, before in reversed(labels):
            if label.road:
                # Subtracting may round to a hair before the end of another's visit, which changes no order.
                enter = max(before.time, label.time - label.road.seconds(self.vehicle.speed))
                visits.append(Visit(self.vehicle, label.node, label.road, enter, label.time))
            elif before.road:
                visits[-1].stop = label.stop
            else:
                visits.append(Visit(self.vehicle, label.node, None, before.time, before.time, stop=label.stop))
        return visits
