"""Where a container may go: what stands at each place, what is on its way, and what is in the way."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Protocol

from dispatch.assignment.rules.waits import Cause, Wait
from warehouse.layout import STORAGE, Layout


class ContainerTypes(Protocol):
    def announce(self, codes: Iterable[str]) -> None: ...

    def of(self, container: str) -> str: ...


class Capacity:
    def __init__(
        self,
        floor: Layout,
        watermark: float,
        claims: Iterable[tuple[str, str, str | None, bool]],
        count_standing: Callable[[Collection[str]], Mapping[str, int]],
        types: ContainerTypes,
    ) -> None:
        """A claim is (location, container, where that stands now, whether it is only the slot to come back to)."""
        self.floor, self.watermark, self._count_standing = floor, watermark, count_standing
        self.types = types
        self._standing: dict[str, int] = {}
        self._expected: defaultdict[str, set[str]] = defaultdict(set)
        self._approaching: defaultdict[str, set[str]] = defaultdict(set)
        self._being_left: dict[str, str] = {}
        self._spare: list[str] | None = None
        for claim in claims:
            self.take(*claim)

    def look_at(self, codes: Iterable[str | None]) -> None:
        """Read these places, and the slots in front of them, in one go."""
        wanted = {code for code in codes if code}
        wanted |= {front for code in wanted if (front := self.floor[code].behind)}
        if unread := wanted - self._standing.keys():
            self._standing.update(self._count_standing(unread))

    def standing(self, code: str) -> int:
        if code not in self._standing:
            self.look_at([code])
        return self._standing[code]

    def take(self, location: str, container: str, stands_at: str | None, is_home: bool = False) -> None:
        if location == stands_at:
            return
        self._expected[location].add(container)
        if not is_home:
            self._approaching[location].add(container)
            if stands_at:
                self._being_left[stands_at] = container

    def approaching(self, codes: Iterable[str]) -> set[str]:
        """The containers that have set out on a journey through any of these places."""
        return {container for code in codes for container in self._approaching.get(code, ())}

    def front_in_the_way(self, code: str | None, container: str, stands_at: str | None) -> str | None:
        """A front slot that is only kept for a container's return is not in the way: that one can wait."""
        front = self.floor[code].behind if code else None
        if front and (self.standing(front) > (stands_at == front) or self._approaching[front] - {container}):
            return front
        return None

    def why_closed(self, end: str, container: str) -> Wait | None:
        place = self.floor[end]
        if not place.enabled:
            return Wait(Cause.BLOCKED if place.blocked else Cause.DISABLED, end)
        if place.container_types and not place.takes(self.types.of(container)):
            return Wait(Cause.WRONG_TYPE, end)
        if container not in self._expected[end]:
            used = self.standing(end) + len(self._expected[end])
            if used >= place.capacity or (place.kind != STORAGE and used / place.capacity > self.watermark):
                return Wait(Cause.FULL, end)
        rear = self.floor.rear_of.get(end)
        is_served = rear and (self._expected[rear] - {container} or self._being_left.get(rear, container) != container)
        return Wait(Cause.REAR_IN_USE, rear) if rear and is_served and container not in self._approaching[end] else None

    def free_slots(self, container: str, stands_at: str | None) -> Iterator[str]:
        if self._spare is None:
            self._spare = [slot.code for slot in self.floor.slots]
            self.look_at(self._spare)
        self._spare = [code for code in self._spare if self._standing[code] < self.floor[code].capacity]
        return self.free_among(self._spare, container, stands_at)

    def free_among(self, slots: Collection[str], container: str, stands_at: str | None) -> Iterator[str]:
        self.look_at(slots)
        for code in slots:
            if (
                code != stands_at
                and self._standing[code] < self.floor[code].capacity
                and not (self.why_closed(code, container) or self.front_in_the_way(code, container, stands_at))
            ):
                yield code
