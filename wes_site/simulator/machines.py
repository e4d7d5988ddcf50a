"""One simulated device, and how it gets from place to place."""

from collections.abc import Generator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from typing import Any

from dispatch.assignment.rules.routes import Track
from dispatch.fleet.rules.devices import AGV, CONVEYOR
from warehouse.layout import Layout

Message = dict[str, Any]
Activity = Generator[float, None, None]  # Yields the seconds that each part of a command takes.

CHARGE_PER_S = 1


@dataclass
class Machine:
    code: str
    type: str
    at: str | None
    serves: list[str] = field(default_factory=list)
    speed: float = 1
    handling_s: float = 0
    capacity: int = 1
    commands: dict[str, Message] = field(default_factory=dict)
    cargo: list[str] = field(default_factory=list)
    drive: tuple[str, str, float] | None = None  # From, to, and when it set out.
    # Without a battery it never needs a charger.
    battery: float | None = None
    drain_per_m: float = 0
    charging_since: float | None = None

    @property
    def holding(self) -> str | None:
        return self.cargo[-1] if self.cargo else None

    @property
    def working_on(self) -> str | None:
        return next(iter(self.commands), None)

    @property
    def is_full(self) -> bool:
        return len(self.commands) >= (self.capacity if self.type == CONVEYOR else 1)

    def can_go(self, start: str, end: str, layout: Layout) -> bool:
        if self.type == AGV:
            return layout.reaches(start, end)
        return end in self.serves and (start == end or self.type != CONVEYOR or self._track.links(start, end))

    def metres(self, start: str, end: str, layout: Layout) -> float:
        return layout.distance(start, end) if self.type == AGV else self._track.metres(layout, start, end)

    @property
    def _track(self) -> Track:
        return Track(self.code, self.type, self.serves)

    def battery_at(self, now: float) -> float | None:
        if self.battery is None or self.charging_since is None:
            return self.battery
        return min(100, self.battery + CHARGE_PER_S * (now - self.charging_since))

    def set_out(self, start: str, end: str, now: float) -> None:
        self.battery, self.charging_since, self.drive = self.battery_at(now), None, (start, end, now)

    def arrive(self, place: str, metres: float) -> None:
        self.at, self.drive = place, None
        if self.battery is not None:
            self.battery = max(0, self.battery - metres * self.drain_per_m)

    def whereabouts(self, layout: Layout, now: float) -> tuple[str, float, float] | None:
        """The last place that it has passed, and its position."""
        if not self.drive or self.type != AGV:
            return (self.at, layout[self.at].x, layout[self.at].y) if self.at else None
        start, end, set_out_at = self.drive
        covered = (now - set_out_at) * self.speed
        for a, b in pairwise(map(layout.__getitem__, _route(layout, start, end))):
            before, after = layout.distance(start, a.code), layout.distance(start, b.code)
            if covered < after:
                share = (covered - before) / (after - before)
                return a.code, a.x + (b.x - a.x) * share, a.y + (b.y - a.y) * share
        return end, layout[end].x, layout[end].y


@lru_cache(maxsize=1024)
def _route(layout: Layout, start: str, end: str) -> list[str]:
    return layout.route(start, end)
