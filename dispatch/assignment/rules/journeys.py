"""Where a container goes and by which legs.

A journey is released only when every place on it has room, and then claims them all. So no container waits for a place
while it holds a lift or a transfer point, and tasks cannot wait on each other in a circle.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import NamedTuple, Protocol

from dispatch.assignment.rules.capacity import Capacity
from dispatch.assignment.rules.routes import Leg, Network, Route, Search, Track
from dispatch.assignment.rules.waits import Cause, Wait
from dispatch.fleet.rules.devices import DeviceState
from warehouse.layout import EXIT


class DueStep(NamedTuple):
    id: int
    task_id: int
    priority: float
    container: str
    stands_at: str | None
    carried_by: str = ""
    held: bool = False
    action: str = "MOVE"
    start: str | None = None
    goal: str | None = None
    any_slot: bool = False
    is_aside: bool = False
    exit_rule: int | None = None
    queued_on: str | None = None
    failed_on: list[str] | None = None
    waiting_cause: str = ""
    waiting_for: str = ""


class Blocker(NamedTuple):
    container: str
    is_taken: bool  # A device has a command for it, or a task is moving it aside.
    own_step: DueStep | None


class Lookups(Protocol):
    """What a round looks up only when it needs to."""

    def named_slots(self, among: Collection[str]) -> Collection[str]:
        """Those that waiting steps start or end at."""

    def exits_of(self, rule: int) -> Sequence[str]: ...

    def blockers_at(self, fronts: Collection[str]) -> Mapping[str, Blocker]: ...

    def is_being_moved_aside(self, container: str) -> bool: ...


class Journey(NamedTuple):
    container: str
    stands_at: str | None
    legs: tuple[Leg, ...]

    @property
    def goal(self) -> str:
        return self.legs[-1].end


class Planner:
    def __init__(self, capacity: Capacity, network: Network, records: Lookups) -> None:
        self.capacity, self.floor, self.network, self.records = capacity, capacity.floor, network, records
        self._asked_about: set[str] = set()
        self._wanted: set[str | None] = set()

    def plan(self, step: DueStep) -> Journey | Wait:
        """A rear slot at either end may still have a container in front of it."""
        if step.stands_at and self.floor[step.stands_at].blocked:
            return Wait(Cause.BLOCKED, step.stands_at)
        search = self._search(step)
        wait = Wait(Cause.NO_SLOT)
        if step.goal and not (
            step.any_slot and self.capacity.front_in_the_way(step.goal, step.container, step.stands_at)
        ):
            planned = self._to(step, search, step.goal)
            if isinstance(planned, Journey):
                return planned
            wait = planned
        if step.any_slot:
            planned = self._to_a_slot(step, search, prefers_rear=not step.is_aside)
            is_stranded = search.carrier and planned == Wait(Cause.NO_WAY_TO_STORAGE)
            return self._off_the_device(step, search) if is_stranded else planned
        sisters = self.records.exits_of(step.exit_rule) if step.exit_rule else ()
        others = (self._to(step, search, code) for code in sisters if code != step.goal)
        return next((journey for journey in others if isinstance(journey, Journey)), wait)

    def plan_aside(self, container: str, stands_at: str, avoid: Collection[str | None] = ()) -> Journey | Wait:
        if self.floor[stands_at].blocked:
            return Wait(Cause.BLOCKED, stands_at)
        step = DueStep(0, 0, 0, container, stands_at)
        return self._to_a_slot(step, self._search(step), prefers_rear=False, avoid=avoid)

    def _search(self, step: DueStep) -> Search:
        carrier = self.network.fleet.carriers[step.carried_by] if step.carried_by else None
        start = step.stands_at or self._whereabouts(step, carrier)

        def is_open(code: str) -> bool:
            return not self.capacity.why_closed(code, step.container)

        def loads_ahead(track: Track) -> int:
            return len(self.capacity.approaching(track.serves) - {step.container})

        return Search(self.network, start, is_open, carrier, loads_ahead)

    def _whereabouts(self, step: DueStep, carrier: DeviceState | None) -> str:
        is_track = carrier and carrier.serves and step.start in carrier.serves
        return str(step.start if is_track else (carrier and carrier.location) or step.start or step.goal)

    def _to(self, step: DueStep, search: Search, goal: str) -> Journey | Wait:
        # A load that is already on a device has nowhere else to be, and raises an alarm when it arrives.
        if step.held and step.stands_at and self.floor[goal].kind == EXIT:
            return Wait(Cause.HELD, step.container)
        closed = self.capacity.why_closed(goal, step.container)
        if closed and closed.cause != Cause.FULL:
            return closed
        if route := search.to(goal):
            return closed or Journey(step.container, step.stands_at, route.legs)
        return self._why_no_route(step, search, [goal]) or Wait(Cause.NO_WAY, goal)

    def _off_the_device(self, step: DueStep, search: Search) -> Journey | Wait:
        """With no way to storage, as on a belt to an exit, the load must still come off its device somewhere."""
        places = search.carrier.serves if search.carrier and search.carrier.serves else [search.start]
        options = [self._to(step, search, code) for code in places]
        return next((one for one in options if isinstance(one, Journey)), options[-1])

    def _why_no_route(self, step: DueStep, search: Search, goals: Iterable[str]) -> Wait | None:
        """What closes the way that there would be if nothing were full or blocked."""
        ideal = Search(self.network.unblocked, search.start, lambda code: True, search.carrier)
        if not (route := next(filter(None, map(ideal.to, goals)), None)):
            return None
        closed = (self.capacity.why_closed(leg.end, step.container) for leg in route.legs[:-1])
        return next(filter(None, closed), Wait(Cause.WAY_BLOCKED, route.legs[-1].end))

    def _wanted_by_others(self, slots: Collection[str]) -> set[str | None]:
        rears = [self.floor.rear_of[code] for code in slots if code in self.floor.rear_of]
        if unread := {*slots, *rears} - self._asked_about:
            named = self.records.named_slots(unread)
            self._asked_about |= unread
            self._wanted.update(named, (self.floor[code].behind for code in named))
        return self._wanted

    def _drawbacks(self, slot: str, wanted: Collection[str | None], prefers_rear: bool) -> tuple[bool, bool, bool]:
        return slot in wanted, slot in self.floor.rear_of, prefers_rear and not self.floor[slot].behind

    def _free_among(self, slots: Collection[str], step: DueStep, avoid: Collection[str | None]) -> list[str]:
        return [code for code in self.capacity.free_among(slots, step.container, step.stands_at) if code not in avoid]

    def _to_a_slot_nearby(
        self, step: DueStep, search: Search, prefers_rear: bool, avoid: Collection[str | None]
    ) -> Route | None:
        """The best slot is on a track, or is the first in order from a place where a vehicle can take the load."""

        def options(slots: Collection[str]) -> Iterator[tuple[tuple[bool, ...], Route]]:
            wanted = self._wanted_by_others(free := self._free_among(slots, step, avoid))
            routes = ((code, search.to(code)) for code in free if code not in wanted)
            return ((self._drawbacks(code, wanted, prefers_rear), route) for code, route in routes if route)

        found, fewest = (
            list(options(self.network.slots_on_tracks)),
            (False, False, prefers_rear and not self.floor.rear_of),
        )
        for start, so_far in search.starts_of_drives():
            if found and min(found) < (fewest, so_far):
                break
            found += islice(chain.from_iterable(map(options, self.floor.best_slots(start, prefers_rear))), 1)
        return min(found)[1] if found else None

    def _to_a_slot(
        self, step: DueStep, search: Search, prefers_rear: bool, avoid: Collection[str | None] = ()
    ) -> Journey | Wait:
        """The nearest, but pairs fill from the rear, and the slots that other tasks need are left for last."""
        if nearby := self._to_a_slot_nearby(step, search, prefers_rear, avoid):
            return Journey(step.container, step.stands_at, nearby.legs)
        free = [code for code in self.capacity.free_slots(step.container, step.stands_at) if code not in avoid]
        wanted = self._wanted_by_others(free)
        routes = ((self._drawbacks(code, wanted, prefers_rear), route) for code in free if (route := search.to(code)))
        if best := min(routes, default=None):
            return Journey(step.container, step.stands_at, best[1].legs)
        if wait := self._why_no_route(step, search, free):
            return wait
        slots = (slot.code for slot in self.floor.unblocked.slots)
        return Wait(Cause.NO_SLOT if self._why_no_route(step, search, slots) else Cause.NO_WAY_TO_STORAGE)
