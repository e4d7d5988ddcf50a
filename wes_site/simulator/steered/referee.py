"""Finding collisions from where the vehicles really are. It shares nothing with traffic control."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import product
from typing import NamedTuple

TOLERANCE_M = 1e-3
Cell = tuple[int, int, int]


class Stretch(NamedTuple):
    """A straight drive at an even speed, after which the vehicle stands. Points are complex numbers."""

    since: float
    until: float
    start: complex
    end: complex
    level: int

    def at(self, time: float) -> complex:
        share = 1 if time >= self.until else (time - self.since) / (self.until - self.since)
        return self.start + (self.end - self.start) * share


class Referee:
    def __init__(self, radii: Mapping[str, float]) -> None:
        self.radii, self._cell_m = radii, max(2, 4 * max(radii.values()))
        self._stretches: dict[str, tuple[Stretch, list[Cell]]] = {}
        self._in_cell: defaultdict[Cell, set[str]] = defaultdict(set)

    def note(self, code: str, stretch: Stretch) -> list[str]:
        """The vehicle's last stretch ends as this one begins. Returns the vehicles that it met during the last."""
        met = []
        if code in self._stretches:
            last, cells = self._stretches[code]
            for cell in cells:
                self._in_cell[cell].remove(code)
            near = sorted({other for cell in cells for other in self._in_cell[cell]})
            met = [other for other in near if self._meet(code, last, other, stretch.since)]
        self._stretches[code] = stretch, (cells := list(self._cells(stretch, self.radii[code])))
        for cell in cells:
            self._in_cell[cell].add(code)
        return met

    def is_clear(self, code: str, point: complex, level: int, margin_m: float) -> bool:
        """Of every other vehicle, and of all that it is driving now."""
        others = ((self.radii[other], one) for other, (one, _cells) in self._stretches.items() if other != code)
        return all(
            one.level != level or _least(one.start - point, one.end - point) > self.radii[code] + radius + margin_m
            for radius, one in others
        )

    def _cells(self, stretch: Stretch, radius: float) -> Iterator[Cell]:
        a, b, size = stretch.start, stretch.end, self._cell_m
        xs = range(int((min(a.real, b.real) - radius) // size), int((max(a.real, b.real) + radius) // size) + 1)
        ys = range(int((min(a.imag, b.imag) - radius) // size), int((max(a.imag, b.imag) + radius) // size) + 1)
        return product(xs, ys, (stretch.level,))

    def _meet(self, code: str, own: Stretch, other: str, now: float) -> bool:
        """What came before the later of the two began was looked at then."""
        theirs = self._stretches[other][0]
        since = max(own.since, theirs.since)
        times = sorted([since, *(min(max(one.until, since), now) for one in (own, theirs)), now])
        gaps = [own.at(time) - theirs.at(time) for time in times]
        return min(map(_least, gaps, gaps[1:])) < self.radii[code] + self.radii[other] - TOLERANCE_M


def _least(first: complex, last: complex) -> float:
    """How near the line between these two comes to 0."""
    change = last - first
    return (
        abs(first + change * min(1, max(0, -(first / change).real)))
        if not math.isclose(abs(change), 0, abs_tol=1e-12)
        else abs(first)
    )
