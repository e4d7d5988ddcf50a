"""The cheapest way from one place to another, over vehicles, lifts and conveyors."""

import heapq
import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from dispatch.fleet.rules.devices import AGV, CONVEYOR, DeviceState, Fleet
from warehouse.driving import PICK
from warehouse.layout import STORAGE, Layout
from warehouse.vehicle_range import VehicleRange

METRES_PER_LEVEL = 4
# Beside travel and handling: a vehicle must first be fetched, while a lift or conveyor is at hand.
FETCHING_S, HANDING_OVER_S = 10, 2
# A device that cannot work now is planned with only if there is no other way.
OUT_OF_ORDER_S = 10_000
NEVER_A_HANDOVER = ("storage", "exit", "berth", "waiting")


class Track(NamedTuple):
    """What a lift or conveyor can do."""

    code: str
    type: str
    serves: Sequence[str]
    speed: float = 1
    handling_s: float = 0

    def links(self, start: str, end: str) -> bool:
        if start == end or start not in self.serves or end not in self.serves:
            return False
        return self.type != CONVEYOR or end in self.serves[self.serves.index(start) :]

    def metres(self, floor: Layout, start: str, end: str) -> float:
        way = [start, end]
        if self.type == CONVEYOR and self.links(start, end):
            first = self.serves.index(start)
            way = list(self.serves[first : self.serves.index(end, first) + 1])
        pairs = pairwise(floor[code] for code in way)
        return sum(abs(a.x - b.x) + abs(a.y - b.y) + METRES_PER_LEVEL * abs(a.level - b.level) for a, b in pairs)


LoadsAhead = Callable[[Track], int]


class Leg(NamedTuple):
    device_type: str
    start: str
    end: str


class Route(NamedTuple):
    seconds: float
    legs: tuple[Leg, ...]


class Network:
    def __init__(self, floor: Layout, tracks: Sequence[Track], fleet: Fleet) -> None:
        self.floor, self.tracks, self.fleet = floor, tracks, fleet
        self.tracks_at: defaultdict[str, list[Track]] = defaultdict(list)
        for track in tracks:
            for code in dict.fromkeys(track.serves):
                self.tracks_at[code].append(track)
        self.handovers = [code for code in self.tracks_at if floor[code].kind not in NEVER_A_HANDOVER]
        self.slots_on_tracks = [code for code in self.tracks_at if floor[code].kind == STORAGE]
        self._near: dict[Hashable, list[DeviceState]] = {}
        self._able: dict[Hashable, list[DeviceState]] = {}
        self._driving: dict[str, tuple[float, float] | None] = {}

    @property
    def unblocked(self) -> "Network":
        return self if self.floor.unblocked is self.floor else self._without_blocks

    @cached_property
    def _without_blocks(self) -> "Network":
        return Network(self.floor.unblocked, self.tracks, self.fleet)

    def vehicles_reaching(self, place: str) -> list[DeviceState]:
        region = self.floor.region(place)
        if region not in self._near:
            leads_there, is_ground = self.floor.reach_of(place), self.floor[place].level == 0
            self._near[region] = [
                one for one in self.fleet.vehicles if (leads_there(one.location) if one.location else is_ground)
            ]
            if self.floor.has_rules:
                self._near[region] = [
                    one for one in self._near[region] if self._range_of(one).gets_to(one.location, place, PICK)
                ]
        return self._near[region]

    def vehicles_carrying(self, start: str, end: str) -> list[DeviceState]:
        """Of those that reach the start, the ones whose type may take a load on to the end."""
        near = self.vehicles_reaching(start)
        if not self.floor.has_rules:
            return near
        if (regions := self.regions_of(start, end)) not in self._able:
            self._able[regions] = [one for one in near if self._range_of(one).carries(one.location, start, end)]
        return self._able[regions]

    def regions_of(self, start: str, end: str) -> Hashable:
        """Equal for drives that the same vehicles can make."""
        return (self.floor.region(start), self.floor.region(end)) if self.floor.has_rules else self.floor.region(start)

    def _range_of(self, vehicle: DeviceState) -> VehicleRange:
        return self.floor.range_of(vehicle.vehicle_type)

    def _may_drive(self, start: str, end: str, carrier: DeviceState | None) -> bool:
        """If no vehicle gets to the start, the leg is still planned, so that its step waits for that reason."""
        if not self.floor.has_rules:
            return self.floor.reaches(start, end)
        if carrier:
            return self._range_of(carrier).delivers(start, end)
        return self.floor.reaches(start, end) and bool(
            self.vehicles_carrying(start, end) or not self.vehicles_reaching(start)
        )

    def devices_for(self, leg: Leg) -> list[DeviceState]:
        if leg.device_type == AGV:
            return self.vehicles_carrying(leg.start, leg.end)
        tracks = (track for track in self.tracks_at[leg.start] if track.type == leg.device_type)
        return [self.fleet.carriers[track.code] for track in tracks if track.links(leg.start, leg.end)]

    def legs(
        self, start: str, end: str, carrier: DeviceState | None = None, loads_ahead: LoadsAhead | None = None
    ) -> Iterator[tuple[float, Leg]]:
        """With a `carrier`, only what that device can do with the load that it holds."""
        if carrier and carrier.type != AGV:
            onward = carrier.serves[carrier.serves.index(start) + 1 :] if start in carrier.serves else carrier.serves
            if end in (onward if carrier.type == CONVEYOR else carrier.serves):
                yield self._seconds(self._track_of(carrier), start, end), Leg(carrier.type, start, end)
            return
        if (start != end or carrier) and self._may_drive(start, end, carrier) and (driving := self.driving_from(start)):
            speed, fixed_s = driving
            yield fixed_s + self.floor.distance(start, end) / speed, Leg(AGV, start, end)
        for track in () if carrier else self.tracks_at.get(start, ()):
            if track.links(start, end):
                turns = loads_ahead(track) // self._takes_at_once(track) if loads_ahead else 0
                yield self._seconds(track, start, end, turns), Leg(track.type, start, end)

    def _takes_at_once(self, track: Track) -> int:
        return self.fleet.carriers[track.code].capacity if track.type == CONVEYOR else 1

    def _track_of(self, carrier: DeviceState) -> Track:
        return next(track for track in self.tracks if track.code == carrier.code)

    def _seconds(self, track: Track, start: str, end: str, turns_to_wait: int = 0) -> float:
        penalty_s = OUT_OF_ORDER_S if self.fleet.why_unfit(self.fleet.carriers[track.code]) else 0
        ride_s = HANDING_OVER_S + 2 * track.handling_s + track.metres(self.floor, start, end) / track.speed
        return (1 + turns_to_wait) * ride_s + penalty_s

    def driving_from(self, start: str) -> tuple[float, float] | None:
        """The speed and the fixed seconds of a vehicle leg from here. With only vehicles there is nothing to weigh."""
        if not self.tracks:
            return 1, 0
        if start not in self._driving:
            self._driving[start] = self._driving_of(self.vehicles_reaching(start))
        return self._driving[start]

    def _driving_of(self, near: Sequence[DeviceState]) -> tuple[float, float] | None:
        if not near:
            return None
        penalty_s = OUT_OF_ORDER_S if all(map(self.fleet.why_unfit, near)) else 0
        return near[0].speed, FETCHING_S + 2 * near[0].handling_s + penalty_s


class Search:
    """All the ways that lead from one start, through those handover points that are open."""

    def __init__(
        self,
        network: Network,
        start: str,
        is_open: Callable[[str], bool],
        carrier: DeviceState | None = None,
        loads_ahead: LoadsAhead | None = None,
    ) -> None:
        self.network, self.start, self.carrier, self.loads_ahead = network, start, carrier, loads_ahead
        self.reached: list[tuple[str, Route]] = []
        # A load on a device has left `start`, which is then a place to go like any other.
        unreached = {code for code in network.handovers if (carrier or code != start) and is_open(code)}
        frontier = [(Route(0, ()), start)]
        while frontier:
            route, code = heapq.heappop(frontier)
            if route.legs and code not in unreached:
                continue
            if route.legs:
                unreached.remove(code)
            self.reached.append((code, route))
            for onward in sorted(unreached):
                for longer in self._extend(code, route, onward):
                    heapq.heappush(frontier, (longer, onward))

    def _extend(self, code: str, route: Route, end: str) -> Iterable[Route]:
        # A load that stands at a lift has its place in that queue, and must not be driven from one queue to another.
        carrier, loads_ahead = (None, self.loads_ahead) if route.legs else (self.carrier, None)
        legs = self.network.legs(code, end, carrier, loads_ahead)
        return (Route(route.seconds + seconds, (*route.legs, leg)) for seconds, leg in legs)

    def starts_of_drives(self) -> Iterator[tuple[str, Route]]:
        """Where a vehicle could take the load on, the soonest first."""
        is_on_a_track = self.carrier and self.carrier.type != AGV
        for code, route in self.reached:
            if (route.legs or not is_on_a_track) and self.network.driving_from(code):
                yield code, route

    def to(self, goal: str) -> Route | None:
        return min((longer for code, route in self.reached for longer in self._extend(code, route, goal)), default=None)


def expected_s(device: DeviceState, leg: Leg, floor: Layout) -> float:
    if device.type == AGV:
        metres = floor.approach(device.location or leg.start, leg.start) + floor.distance(leg.start, leg.end)
    else:
        track = Track(device.code, device.type, device.serves)
        approach = track.metres(floor, device.location, leg.start) if device.location and device.type != CONVEYOR else 0
        metres = approach + track.metres(floor, leg.start, leg.end)
    return metres / device.speed + 2 * device.handling_s if metres < math.inf else 0
