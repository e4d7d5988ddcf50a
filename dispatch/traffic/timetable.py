"""Every vehicle's plan, and from these the order in which they pass each place.

A plan is a list of visits, and ends where the vehicle may stand for ever. A visit holds its node from when the vehicle
sets out for it until the vehicle reports the next. The planned times only fix the order of passing: a visit is
released when all that come before it are over, never by the clock. So no delay can make a collision or a deadlock
(action dependency graphs, Hönig et al. 2019).
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from math import inf
from typing import NamedTuple

from dispatch.traffic.clearance import ROUNDING_M
from dispatch.traffic.roads import Road, Roads

RELEASED = -inf  # As the time at which a visit is entered. What is released ranks before every plan.


class Stop(NamedTuple):
    """Something to be done at any one of these nodes."""

    nodes: tuple[int, ...]
    seconds: float = 0
    leaves_loaded: bool = False


@dataclass(slots=True, eq=False)
class Visit:
    vehicle: "Vehicle"
    node: int
    road: Road | None  # None: the vehicle is there already.
    enter: float
    arrive: float
    leave: float = inf
    stop: Stop | None = None

    @property
    def ready(self) -> float:
        return self.arrive + self.stop.seconds if self.stop else self.arrive

    @property
    def resources(self) -> tuple[int, ...]:
        return (self.node,) if not self.road or self.road.lane is None else (self.node, self.road.lane)


@dataclass(slots=True, eq=False)
class Vehicle:
    code: str
    radius: float
    speed: float = 1
    type: str = ""
    visits: list[Visit] = field(default_factory=list)  # From the last node that it has reported.
    held: int = 0  # So many of the visits are released: its base. The rest is its horizon.
    ground: tuple[int, ...] = ()  # More nodes that its first visit holds, because it stands off its node.
    loaded: bool = False  # At the end of its base.
    stops: list[Stop] = field(default_factory=list)  # Those that are not released yet.
    frozen: bool = False  # It cannot be counted on to move, and holds its base for ever.
    is_serving: bool = False  # It is frozen only while a station works from its load.
    is_charging: bool = False

    @property
    def loaded_at_end(self) -> bool:
        stops = (visit.stop for visit in reversed(self.visits[self.held :]) if visit.stop)
        return next((stop.leaves_loaded for stop in stops), self.loaded)

    @property
    def unplanned_stops(self) -> list[Stop]:
        return self.stops[sum(bool(visit.stop) for visit in self.visits[self.held :]) :]


class Timetable:
    def __init__(self, roads: Roads) -> None:
        self.roads = roads
        self.vehicles: dict[str, Vehicle] = {}
        self._claims: defaultdict[int, list[Visit]] = defaultdict(list)

    def rivals(self, vehicle: Vehicle, resource: int) -> Iterator[tuple[Visit, float]]:
        """The other vehicles' visits that keep this one from a resource, each with when it ends."""
        first_lane = len(self.roads.codes)
        for other, metres in self.roads.clearance.near[resource]:
            for visit in self._claims.get(other, ()):
                rival = visit.vehicle
                if rival is not vehicle and metres < vehicle.radius + rival.radius - ROUNDING_M:
                    yield visit, inf if rival.frozen else visit.leave if other < first_lane else visit.arrive

    def passing_before(self, visit: Visit) -> Vehicle | None:
        """Of the vehicles that this visit waits for, the one that passes last."""
        rivals = (rival for one in visit.resources for rival, _end in self.rivals(visit.vehicle, one))
        last = max((one for one in rivals if one.enter < visit.enter), key=lambda one: one.enter, default=None)
        return last.vehicle if last else None

    def leave_by(self, visit: Visit) -> float:
        """When the next vehicle is due at this visit's node."""
        rivals = self.rivals(visit.vehicle, visit.node)
        return min((rival.enter for rival, _end in rivals if rival.enter > visit.enter), default=inf)

    def is_held(self, vehicle: Vehicle, resources: Iterable[int]) -> bool:
        return any(rival.enter == RELEASED for one in resources for rival, _end in self.rivals(vehicle, one))

    def extend(self, vehicle: Vehicle, visits: Iterable[Visit]) -> None:
        for visit in visits:
            if vehicle.visits:
                vehicle.visits[-1].leave = visit.arrive
            vehicle.visits.append(visit)
            for resource in visit.resources:
                self._claims[resource].append(visit)

    def cut(self, vehicle: Vehicle, keep: int) -> list[Visit]:
        """Returns the visits that were taken off the end."""
        removed, vehicle.visits = vehicle.visits[keep:], vehicle.visits[:keep]
        for visit in removed:
            self._free(visit, visit.resources)
        if vehicle.visits:
            vehicle.visits[-1].leave = inf
        return removed

    def put(self, vehicle: Vehicle, base: list[Visit], ground: tuple[int, ...] = ()) -> None:
        """It holds just this now, whatever it held or planned before."""
        self._leave_ground(vehicle)
        self.cut(vehicle, 0)
        self.extend(vehicle, base)
        vehicle.held, vehicle.ground = len(base), ground
        for node in ground:
            self._claims[node].append(base[0])

    def advance(self, vehicle: Vehicle) -> None:
        """It has reported its next node."""
        self._leave_ground(vehicle)
        passed, reached = vehicle.visits.pop(0), vehicle.visits[0]
        self._free(passed, passed.resources)
        self._free(reached, reached.resources[1:])
        reached.road = None
        vehicle.held -= 1

    def _leave_ground(self, vehicle: Vehicle) -> None:
        if vehicle.ground:
            self._free(vehicle.visits[0], vehicle.ground)
            vehicle.ground = ()

    def _free(self, visit: Visit, resources: Iterable[int]) -> None:
        for resource in resources:
            self._claims[resource].remove(visit)

    def retime(self, now: float) -> None:
        """Works all times out again from the order of passing, so that new plans fit in where there really is room."""
        ends: defaultdict[int, dict[float, float]] = defaultdict(dict)  # By resource, and then by radius.
        near, planned = self.roads.clearance.near, []

        def note(visit: Visit, before: Visit) -> None:
            before.leave, radius = visit.arrive, visit.vehicle.radius
            ground = before.vehicle.ground if before is before.vehicle.visits[0] else ()
            for resource in (before.node, *visit.resources[1:], *ground):
                ends[resource][radius] = max(visit.arrive, ends[resource].get(radius, now))

        for vehicle in self.vehicles.values():
            for n, (before, visit) in enumerate(zip(vehicle.visits, vehicle.visits[1:], strict=False), 1):
                if n >= vehicle.held:
                    planned.append((visit, before))
                    continue
                seconds = visit.road.seconds(vehicle.speed) if visit.road else 0
                latest = max(now, before.ready) + seconds
                visit.arrive = min(max(visit.arrive, now), latest) if n == 1 else latest
                note(visit, before)
        # Whatever a visit waits for was to be entered before it, so this order serves each after its causes.
        for visit, before in sorted(planned, key=lambda pair: pair[0].enter):
            radius, visit.enter = visit.vehicle.radius, max(now, before.ready)
            for resource in visit.resources:
                for other, metres in near[resource]:
                    for other_radius, end in ends[other].items() if other in ends else ():
                        if end > visit.enter and metres < radius + other_radius - ROUNDING_M:
                            visit.enter = end
            visit.arrive = visit.enter + (visit.road.seconds(visit.vehicle.speed) if visit.road else 0)
            note(visit, before)
