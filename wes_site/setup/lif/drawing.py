"""The preview's map: for each level, the outlines of what is new, changed, removed and the same."""

import cmath
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple, TypeVar

from warehouse.driving import Point
from warehouse.layout import Layout, Link
from warehouse.models import Kind

WIDTH, MOST_HEIGHT, MARGIN = 800, 520, 45
MOST_LABELS, MOST_ARROWS = 80, 1000
ARROW, LINE_HEIGHT = 8, 14
STATES = ("same", "removed", "new", "changed")  # The later are drawn on top.

Thing = TypeVar("Thing")
Key = TypeVar("Key")


class Drawing(NamedTuple):
    level: int
    view_box: str
    outlines: list[tuple[str, str]]  # Each as its CSS classes and its SVG path data.
    labels: list[tuple[int, int, str]]


def draw(before: Layout, after: Layout) -> list[Drawing]:
    levels: defaultdict[int, _Level] = defaultdict(_Level)
    for state, place in _states(before.places, after.places):
        shape = "node" if place.kind == Kind.WAYPOINT else "place"
        levels[place.level].spots.append((f"{shape} {state}", place.code, (place.x, place.y)))
    for state, link in _states(*({link[:3]: link for link in floor.links} for floor in (before, after))):
        floor = before if state == "removed" else after
        for line in floor.lines_of(link):
            levels[floor[link.start].level].lines.append((f"way {state}", link, line))
    return [levels[number].drawing(number) for number in sorted(levels)]


def _states(before: Mapping[Key, Thing], after: Mapping[Key, Thing]) -> Iterator[tuple[str, Thing]]:
    yield from (("removed", thing) for key, thing in before.items() if key not in after)
    for key, thing in after.items():
        yield "new" if key not in before else "same" if before[key] == thing else "changed", thing


class _Level:
    def __init__(self) -> None:
        self.spots: list[tuple[str, str, Point]] = []
        self.lines: list[tuple[str, Link, tuple[Point, ...]]] = []

    def drawing(self, number: int) -> Drawing:
        xs, ys = zip(*(spot[2] for spot in self.spots), *(at for line in self.lines for at in line[2]), strict=True)
        left, top, width, height = min(xs), max(ys), max(xs) - min(xs), max(ys) - min(ys)
        scale = min((WIDTH - 2 * MARGIN) / max(width, 1), (MOST_HEIGHT - 2 * MARGIN) / max(height, 1))
        corner = complex((WIDTH - width * scale) / 2, MARGIN)

        def on_page(point: Point) -> complex:
            return corner + complex(point[0] - left, top - point[1]) * scale

        data: defaultdict[str, list[str]] = defaultdict(list)
        for classes, link, line in self.lines:
            data[classes].append(_polyline(points := list(map(on_page, line))))
            if link.one_way and len(self.lines) <= MOST_ARROWS:
                data[classes].append(_arrow_head(points))
        codes_at: defaultdict[tuple[int, int], list[str]] = defaultdict(list)
        for classes, code, point in self.spots:
            data[classes].append(_polyline([at := on_page(point)]) + "h0")
            codes_at[round(at.real), round(at.imag)].append(code)
        labels = [
            (x, y - LINE_HEIGHT * row + 3, code)
            for (x, y), codes in (codes_at.items() if len(self.spots) <= MOST_LABELS else ())
            for row, code in enumerate(codes if len(codes) < 3 else [codes[0], f"+{len(codes) - 1}"], 1)
        ]
        order = (f"{shape} {state}" for shape in ("way", "place", "node") for state in STATES)
        outlines = [(classes, "".join(data[classes])) for classes in order if classes in data]
        return Drawing(number, f"0 0 {WIDTH} {round(height * scale) + 2 * MARGIN}", outlines, labels)


def _polyline(points: Iterable[complex]) -> str:
    return "M" + "L".join(f"{point.real:.1f} {point.imag:.1f}" for point in points)


def _arrow_head(points: list[complex]) -> str:
    """Past the middle, so that those of two opposite paths do not cover each other."""
    at = 2 * (len(points) - 1) // 3
    tip, heading = (points[at] + 2 * points[at + 1]) / 3, cmath.phase(points[at + 1] - points[at])
    return _polyline([tip - cmath.rect(ARROW, heading + 0.5), tip, tip - cmath.rect(ARROW, heading - 0.5)])
