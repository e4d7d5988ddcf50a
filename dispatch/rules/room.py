"""Where a container may go: what stands at each place, what is on its way, and what is in the way."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping

from dispatch.rules.waits import Cause, Wait
from wes_site.warehouse.layout import STORAGE, Layout


class Room:
    def __init__(
        self,
        floor: Layout,
        watermark: float,
        claims: Iterable[tuple[str, str, str | None]],
        count_standing: Callable[[Collection[str]], Mapping[str, int]],
        named_slots: Callable[[], Collection[str]] = tuple,
    ) -> None:
        """A claim is (location, container, where that container stands now)."""
        self.floor, self.watermark = floor, watermark
        self._count_standing, self._named_slots = count_standing, named_slots
        self._standing: dict[str, int] = {}
        self._expected: defaultdict[str, set[str]] = defaultdict(set)
        self._being_left: dict[str, str] = {}
        self._spare: tuple[list[str], Collection[str]] | None = None
        for location, container, stands_at in claims:
            if location != stands_at:
                self.take(location, container, stands_at)

    def look_at(self, codes: Iterable[str | None]) -> None:
        """Read these places, and the slots in front of them, in one go."""
        wanted = {code for code in codes if code}
        wanted |= {front for code in wanted if (front := self.floor[code].behind)}
        if unread := wanted - self._standing.keys():
            self._standing.update(self._count_standing(unread))

    def take(self, end: str, container: str, start: str | None) -> None:
        self._expected[end].add(container)
        if start:
            self._being_left[start] = container

    def why_buried(self, code: str, container: str, stands_at: str | None) -> Wait | None:
        front = self.floor[code].behind
        if front and (self._standing[front] > (stands_at == front) or self._expected[front] - {container}):
            return Wait(Cause.FRONT_OCCUPIED, front)
        return None

    def why_closed(self, end: str, container: str, stands_at: str | None) -> Wait | None:
        place = self.floor[end]
        if not place.enabled:
            return Wait(Cause.DISABLED, end)
        if container not in self._expected[end]:
            used = self._standing[end] + len(self._expected[end])
            if used >= place.capacity or (place.kind != STORAGE and used / place.capacity > self.watermark):
                return Wait(Cause.FULL, end)
            rear = self.floor.rear_of.get(end)
            if rear and (self._expected[rear] - {container} or self._being_left.get(rear, container) != container):
                return Wait(Cause.REAR_IN_USE, rear)
        return self.why_buried(end, container, stands_at)

    def free_slot(self, start: str, container: str, stands_at: str | None) -> str | None:
        """The nearest one. It leaves the slots that other tasks name, and fills a pair from the rear."""
        if self._spare is None:
            self.look_at(slot.code for slot in self.floor.slots)
            codes = [slot.code for slot in self.floor.slots if self._standing[slot.code] < slot.capacity]
            self._spare = codes, set(self._named_slots())
        spare, named = self._spare
        spare[:] = [
            code for code in spare if self._standing[code] + len(self._expected[code]) < self.floor[code].capacity
        ]
        choices = (
            (code in named, code in self.floor.rear_of, self.floor.distance(start, code), code)
            for code in spare
            if self.floor.reaches(start, code) and not self.why_closed(code, container, stands_at)
        )
        best = min(choices, default=None)
        return best[-1] if best else None
