"""Keeping every vehicle on a plan that is free of conflict, while work comes and goes and vehicles fail."""

from collections.abc import Sequence
from itertools import pairwise
from math import inf
from typing import NamedTuple

from dispatch.traffic.roads import Road, Roads
from dispatch.traffic.routing import Queueing, Search
from dispatch.traffic.shunting import Move, Shunting
from dispatch.traffic.timetable import RELEASED, Stop, Timetable, Vehicle, Visit

# How long resting vehicles get to leave, in tries one after another. In moves of the vehicle that wants their place.
ESCAPE_MOVES = (2, 8, 30)
QUEUE_WITHIN_M = (6, 20)
RETRY_S, LONGEST_RETRY_S = 1, 15
OFF_SCHEDULE_S = 0.75
RETIME_EVERY_S, RETIMED_VISITS_PER_S = 0.5, 10_000
WORTH_A_NEW_PLAN_S = 2


class Obstruction(NamedTuple):
    """Why a vehicle gets no plan."""

    vehicles: tuple[str, ...]  # With none, no way leads to its stop at all.
    place: str
    since: float
    retry_at: float
    is_queue: bool = False  # It only waits its turn at a station.


class Traffic:
    def __init__(self, roads: Roads) -> None:
        self.table = Timetable(roads)
        self.vehicles = self.table.vehicles
        self.obstructions: dict[str, Obstruction] = {}
        # Dictionaries serve as sets here, since their order repeats from run to run.
        self._unplanned: dict[Vehicle, None] = {}
        self._settled_anew: dict[Vehicle, None] = {}  # Other plans may lead through where these now stay.
        self._woken: dict[Vehicle, None] = {}
        self._followers: dict[Vehicle, dict[Vehicle, None]] = {}
        self._retime_at, self._is_early = -inf, False

    @property
    def roads(self) -> Roads:
        return self.table.roads

    # What the vehicles do

    def place(self, vehicle: Vehicle, nodes: Sequence[int], now: float, ground: Sequence[int] = ()) -> None:
        """It stands at the first of these nodes and may drive on through the rest. With none, it is off the floor."""
        base = [Visit(vehicle, node, None, RELEASED, now) for node in nodes]
        for before, visit in pairwise(base):
            loads = (vehicle.loaded, not vehicle.loaded)
            roads = (self.roads.between(before.node, visit.node, vehicle.type, one, True) for one in loads)
            visit.road = next(filter(None, roads), None)
            visit.arrive = before.arrive + (visit.road.seconds(vehicle.speed) if visit.road else 0)
        self.vehicles[vehicle.code] = vehicle
        self.table.put(vehicle, base, tuple(node for node in ground if node != nodes[0]))
        self._note_settled(vehicle)

    def remove(self, vehicle: Vehicle) -> None:
        self.request(vehicle, [])
        self.place(vehicle, [], 0)
        del self.vehicles[vehicle.code]

    def freeze(self, vehicle: Vehicle, frozen: bool) -> None:
        if vehicle.frozen != frozen:
            vehicle.frozen = frozen
            self.forget_plan(vehicle)

    def forget_plan(self, vehicle: Vehicle) -> None:
        self.table.cut(vehicle, vehicle.held)
        self._note_settled(vehicle)

    def _note_settled(self, vehicle: Vehicle) -> None:
        self._settled_anew[vehicle] = None
        self._note_changed(vehicle)
        if vehicle.stops:
            self._unplanned[vehicle] = None
        for code, obstruction in self.obstructions.items():
            if code == vehicle.code or vehicle.code in obstruction.vehicles:
                self.obstructions[code] = obstruction._replace(retry_at=-inf)

    def request(self, vehicle: Vehicle, stops: Sequence[Stop]) -> None:
        """These replace the stops that are not released yet."""
        for visit in vehicle.visits[vehicle.held :]:
            visit.stop = None
        vehicle.stops = list(stops)
        self.obstructions.pop(vehicle.code, None)
        self._unplanned.pop(vehicle, None)
        if stops:
            self._unplanned[vehicle] = None

    def release(self, vehicle: Vehicle) -> Visit | None:
        """Its next visit, if it is that one's turn. A release cannot be taken back."""
        if vehicle.held == len(vehicle.visits) or self.waits_for(vehicle):
            return None
        visit = vehicle.visits[vehicle.held]
        visit.enter, vehicle.held = RELEASED, vehicle.held + 1
        if visit.stop:
            vehicle.loaded = vehicle.stops.pop(0).leaves_loaded
        return visit

    def waits_for(self, vehicle: Vehicle) -> Vehicle | None:
        if vehicle.held == len(vehicle.visits):
            return None
        if ahead := self.table.passing_before(vehicle.visits[vehicle.held]):
            self._followers.setdefault(ahead, {})[vehicle] = None
        return ahead

    def advance(self, vehicle: Vehicle, now: float) -> None:
        """It has reported its next node."""
        self.table.advance(vehicle)
        reached = vehicle.visits[0]
        self._is_early |= now < reached.arrive - OFF_SCHEDULE_S
        reached.arrive = min(now, reached.arrive)
        self._note_changed(vehicle)

    def finish_stop(self, vehicle: Vehicle, now: float) -> None:
        visit = vehicle.visits[0]
        self._is_early |= now < visit.ready - OFF_SCHEDULE_S
        visit.arrive, visit.stop = min(now, visit.ready), None

    def _note_changed(self, vehicle: Vehicle) -> None:
        self._woken[vehicle] = None
        self._woken |= self._followers.pop(vehicle, {})

    def wake(self, vehicle: Vehicle) -> None:
        self._woken[vehicle] = None

    @property
    def has_woken(self) -> bool:
        return bool(self._woken)

    def take_woken(self) -> list[Vehicle]:
        """The vehicles for which more may be released, or whose plan has changed."""
        woken, self._woken = list(self._woken), {}
        return woken

    def use_roads(self, roads: Roads) -> None:
        """The same floor, with other blocks or rules. Plans that lead through a closed way are made anew."""
        self.table.roads = roads
        for vehicle in self.vehicles.values():
            loaded = vehicle.loaded
            for before, visit in pairwise(vehicle.visits[vehicle.held - 1 :]):
                if visit.road and visit.road != roads.between(before.node, visit.node, vehicle.type, loaded):
                    self.forget_plan(vehicle)
                    break
                loaded = visit.stop.leaves_loaded if visit.stop else loaded
        self.obstructions = {code: one._replace(retry_at=-inf) for code, one in self.obstructions.items()}

    # Planning

    def has_to_plan(self, now: float) -> bool:
        return bool(self._settled_anew or self._next_to_plan(now))

    def _next_to_plan(self, now: float) -> Vehicle | None:
        for vehicle in self._unplanned:
            obstruction = self.obstructions.get(vehicle.code)
            if vehicle.visits and not vehicle.frozen and (not obstruction or obstruction.retry_at <= now):
                return vehicle
        return None

    def plan(self, now: float) -> None:
        """Does one piece of the planning that is due, so that releases need not wait for all of it."""
        if self._settled_anew:
            self._clear_the_settled(now)
        elif vehicle := self._next_to_plan(now):
            self._keep_time(now)
            self._plan_stops(vehicle, now)

    def _clear_the_settled(self, now: float) -> None:
        """A plan that leads through where a vehicle now stays is replaced, or else cut back to its base."""
        self._keep_time(now)
        while self._settled_anew:
            del self._settled_anew[vehicle := next(iter(self._settled_anew))]
            staying = vehicle.visits if vehicle.frozen else vehicle.visits[-1:]
            for visit in staying:
                for resource in (*visit.resources, *vehicle.ground) if vehicle.frozen else [visit.node]:
                    rivals = self.table.rivals(vehicle, resource)
                    for other in dict.fromkeys(one.vehicle for one, _end in rivals if one.enter > visit.enter):
                        if not self._replan(other, other.stops, now, escapes=False):
                            self.forget_plan(other)

    def _keep_time(self, now: float) -> None:
        if now < self._retime_at:
            return
        late = (len(one.visits) > 1 and one.visits[1].arrive < now - OFF_SCHEDULE_S for one in self._moving())
        if self._is_early or any(late):
            self.table.retime(now)
            visits = sum(len(one.visits) for one in self.vehicles.values())
            self._retime_at, self._is_early = now + max(RETIME_EVERY_S, visits / RETIMED_VISITS_PER_S), False

    def _moving(self) -> list[Vehicle]:
        return [one for one in self.vehicles.values() if not one.frozen]

    def reconsider(self, vehicle: Vehicle, now: float) -> None:
        """For one that has waited a while: after others' delays, another way or another order may be quicker."""
        if vehicle.stops and vehicle not in self._unplanned and not self._settled_anew:
            self._keep_time(now)
            done_at = max(visit.ready for visit in vehicle.visits if visit.stop)
            self._replan(vehicle, vehicle.stops, now, escapes=False, done_by=done_at - WORTH_A_NEW_PLAN_S)

    def _plan_stops(self, vehicle: Vehicle, now: float) -> None:
        walls = self._walls_before(vehicle) if len(self._moving()) < len(self.vehicles) else None
        if walls is None and (self._replan(vehicle, vehicle.stops, now) or self._shunt(vehicle, now)):
            self.obstructions.pop(vehicle.code, None)
            del self._unplanned[vehicle]
            return
        done, in_the_way = walls or self._walls_before(vehicle) or (0, self._crowd_before(vehicle))
        before = self.obstructions.get(vehicle.code)
        since, is_queue = before.since if before else now, bool(in_the_way)
        is_queue &= all(one.is_serving for one, _node in in_the_way)
        if is_queue and not (before and before.is_queue):
            queues = (Queueing(vehicle.stops[done].nodes, metres) for metres in QUEUE_WITHIN_M)
            any(self._replan(vehicle, vehicle.stops[:done], now, queueing=queueing) for queueing in queues)
        place = self.roads.codes[in_the_way[0][1] if in_the_way else vehicle.stops[done].nodes[0]]
        codes = tuple(dict.fromkeys(one.code for one, _node in in_the_way))
        retry_at = now + min(max(RETRY_S, now - since), LONGEST_RETRY_S)
        self.obstructions[vehicle.code] = Obstruction(codes, place, since, retry_at, is_queue)

    def could_be_served_by(self, other: Vehicle, stops: Sequence[Stop]) -> bool:
        return Shunting(self.roads, self.vehicles.values(), other).solve(stops) is not None

    def bound_to_meet(self, vehicle: Vehicle) -> list[Vehicle]:
        """The vehicles to which ground was released that this one has turned up on."""
        held = (*vehicle.ground, *(one for visit in vehicle.visits[: vehicle.held] for one in visit.resources))
        rivals = (rival for resource in held for rival, _end in self.table.rivals(vehicle, resource))
        return [one.vehicle for one in rivals if one.enter == RELEASED and one is not one.vehicle.visits[0]]

    def _legs(self, vehicle: Vehicle) -> list[tuple[tuple[int, ...], Stop, bool]]:
        """For each stop: the nodes from which it may set out for it, and whether it is loaded on the way."""
        before = [Stop((vehicle.visits[vehicle.held - 1].node,), 0, vehicle.loaded), *vehicle.stops]
        return [(start.nodes, stop, start.leaves_loaded) for start, stop in pairwise(before)]

    def _walls_before(self, vehicle: Vehicle) -> tuple[int, list[tuple[Vehicle, int]]] | None:
        """The first stop that no shunting could get it to, and the frozen vehicles that stand before it."""
        shunting = Shunting(self.roads, self.vehicles.values(), vehicle)
        for n, (starts, stop, loaded) in enumerate(self._legs(vehicle)):
            walls = [shunting.walled_in_by(start, stop, loaded) for start in starts]
            if None not in walls:
                return n, walls[0] or []
        return None

    def _crowd_before(self, vehicle: Vehicle) -> list[tuple[Vehicle, int]]:
        routes = (
            self.roads.shortest(starts[0], stop.nodes, vehicle.type, loaded) or ()
            for starts, stop, loaded in self._legs(vehicle)
        )
        return Shunting(self.roads, self.vehicles.values(), vehicle).standing_on(road for one in routes for road in one)

    def _replan(
        self,
        vehicle: Vehicle,
        stops: Sequence[Stop],
        now: float,
        escapes: bool = True,
        queueing: Queueing | None = None,
        done_by: float = inf,
    ) -> bool:
        """Replaces its horizon, and keeps the old one if that fails. With `escapes`, resting vehicles make way."""
        table, old = self.table, self.table.cut(vehicle, vehicle.held)
        start = vehicle.visits[-1]
        # Starting no later than the old plan did keeps that one possible, however late the vehicle is.
        ready = max(start.ready, min(now, old[0].enter) if old else now)
        out = self.roads.graph(vehicle.type, vehicle.loaded)[start.node]
        move_s = min((road.seconds(vehicle.speed) for road in out), default=1)
        for escape_s in [*(moves * move_s for moves in ESCAPE_MOVES if escapes), inf]:
            visits = Search(table, vehicle, now, escape_s).find(stops, ready, queueing)
            if visits is None or any(visit.stop and visit.ready > done_by for visit in visits):
                break
            table.extend(vehicle, visits)
            if self._send_away(self._resting_on(visits), now):
                self._note_changed(vehicle)
                return True
            table.cut(vehicle, vehicle.held)
        table.extend(vehicle, old)
        return False

    def _resting_on(self, visits: Sequence[Visit]) -> list[Vehicle]:
        return list(
            dict.fromkeys(
                rival.vehicle
                for visit in visits
                for resource in (visit.resources if visit.road else ())
                for rival, end in self.table.rivals(visit.vehicle, resource)
                if end == inf and rival.enter < visit.enter
            )
        )

    def _send_away(self, resting: Sequence[Vehicle], now: float) -> bool:
        """All of them or none."""
        lengths = {one: len(one.visits) for one in resting}
        for one in resting:
            if not (escape := Search(self.table, one, now).find([], max(now, one.visits[-1].ready))):
                for other, length in lengths.items():
                    self.table.cut(other, length)
                return False
            self.table.extend(one, escape)
        self._woken |= dict.fromkeys(resting)
        return True

    def _shunt(self, vehicle: Vehicle, now: float) -> bool:
        moves = Shunting(self.roads, self.vehicles.values(), vehicle).solve(vehicle.unplanned_stops)
        for move in moves or ():
            self._append(move, now)
        return moves is not None

    def _append(self, move: Move, now: float) -> None:
        """After everything that is planned on its way."""
        vehicle = move.vehicle
        roads: Sequence[Road | None] = [*move.roads] if move.roads else (None,)
        for road in roads:
            before = vehicle.visits[-1]
            visit = Visit(vehicle, road.end if road else before.node, road, 0, 0)
            ends = (end for one in visit.resources for _rival, end in self.table.rivals(vehicle, one)) if road else ()
            visit.enter = max(now, before.ready, *ends)
            visit.arrive = visit.enter + (road.seconds(vehicle.speed) if road else 0)
            self.table.extend(vehicle, [visit])
        vehicle.visits[-1].stop = move.stop
        self._woken[vehicle] = None
