"""What a layout asks of each type of vehicle at a node and on a path, and how that is written as JSON."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

ANY_TYPE = ""  # A rule for this holds for each type that has no rule of its own.
REQUIRED, CONDITIONAL, OPTIONAL = "REQUIRED", "CONDITIONAL", "OPTIONAL"
PICK, DROP, START_CHARGING = "pick", "drop", "startCharging"

POLYLINE_WITHIN_M = 0.02
MEASURED_WITHIN_M = 0.001
MOST_HALVINGS = 30
CURVE_MEETS_NODE_M = 0.25

Point = tuple[float, float]
Weighted = tuple[float, ...]  # x, y and 1, each times the weight. In these a NURBS is a plain B-spline.


class RequiredAction(NamedTuple):
    type: str
    blocking: str = "HARD"
    parameters: tuple[tuple[str, Any], ...] = ()  # Keys and values. Each value can be written as JSON as it is.
    requirement: str = REQUIRED


@dataclass(frozen=True)
class Curve:
    """A NURBS, with control points as (x, y, weight)."""

    degree: int
    knots: tuple[float, ...]
    control_points: tuple[tuple[float, float, float], ...]

    def points(self) -> tuple[Point, ...]:
        """A polyline that stays within 2 cm of the curve, both ends included."""
        return self._polyline

    @cached_property
    def length(self) -> float:
        return sum(math.dist(a, b) for a, b in pairwise(self._flattened(MEASURED_WITHIN_M)))

    def reversed(self) -> "Curve":
        # Rounded, so that reversing twice gives the same knots.
        knots = tuple(round(self.knots[0] + self.knots[-1] - knot, 12) for knot in self.knots[::-1])
        return Curve(self.degree, knots, self.control_points[::-1])

    def joins(self, start: Point, end: Point) -> bool:
        return max(math.dist(self._polyline[0], start), math.dist(self._polyline[-1], end)) <= CURVE_MEETS_NODE_M

    @cached_property
    def _polyline(self) -> tuple[Point, ...]:
        return self._flattened(POLYLINE_WITHIN_M)

    def _flattened(self, within_m: float) -> tuple[Point, ...]:
        pieces = list(self._bezier_pieces())
        return _plain(pieces[0][0]), *(point for piece in pieces for point in _chord_ends(piece, within_m))

    def _bezier_pieces(self) -> Iterator[list[Weighted]]:
        for span in range(self.degree, len(self.control_points)):
            low, high = self.knots[span : span + 2]
            if low < high:
                yield [self._blossom(span, [low] * (self.degree - n) + [high] * n) for n in range(self.degree + 1)]

    def _blossom(self, span: int, parameters: list[float]) -> Weighted:
        """De Boor's algorithm, with a parameter of its own for each round."""
        row: list[Weighted] = [(x * w, y * w, w) for x, y, w in self.control_points[span - self.degree : span + 1]]
        for at in parameters:
            lows, highs = self.knots[span - len(row) + 2 : span + 1], self.knots[span + 1 : span + len(row)]
            shares = ((at - low) / (high - low) for low, high in zip(lows, highs, strict=True))
            row = [_between(a, b, share) for (a, b), share in zip(pairwise(row), shares, strict=True)]
        return row[0]


def _between(a: Weighted, b: Weighted, share: float) -> Weighted:
    return tuple((1 - share) * one + share * other for one, other in zip(a, b, strict=True))


def _plain(point: Weighted) -> Point:
    return point[0] / point[2], point[1] / point[2]


def _chord_ends(piece: list[Weighted], within_m: float, halvings: int = 0) -> Iterator[Point]:
    """A Bezier curve lies within the hull of its control points, so it is as near to its chord as they are."""
    start, *inner, end = map(_plain, piece)
    if halvings == MOST_HALVINGS or all(_off_chord(point, start, end) <= within_m for point in inner):
        yield end
        return
    rows = [piece]
    while len(rows[-1]) > 1:
        rows.append([_between(a, b, 0.5) for a, b in pairwise(rows[-1])])
    yield from _chord_ends([row[0] for row in rows], within_m, halvings + 1)
    yield from _chord_ends([row[-1] for row in reversed(rows)], within_m, halvings + 1)


def _off_chord(point: Point, start: Point, end: Point) -> float:
    offset, chord = complex(*point) - complex(*start), complex(*end) - complex(*start)
    return abs(offset - chord * min(max((offset / chord).real, 0), 1) if chord else offset)


class NodeRule(NamedTuple):
    theta: float | None = None
    actions: tuple[RequiredAction, ...] = ()
    loaded: bool = True
    unloaded: bool = True
    load_sets: tuple[str, ...] = ()  # Kept for the export. `loaded` says whether the site's containers are among them.
    forbidden: tuple[str, ...] = ()  # Types of action.

    def names(self, action: str) -> bool:
        return any(one.type == action for one in self.actions)

    def offers(self, action: str) -> bool:
        """A node that names one of pick and drop does not allow the other. One that names neither allows both."""
        other = {PICK: DROP, DROP: PICK}.get(action)
        return action not in self.forbidden and (self.names(action) or not (other and self.names(other)))


class EdgeRule(NamedTuple):
    orientation: float | None = None
    orientation_type: str | None = None
    rotation_allowed: bool | None = None
    max_speed: float | None = None
    max_rotation_speed: float | None = None
    min_height: float | None = None
    max_height: float | None = None
    loaded: bool = True
    unloaded: bool = True
    curve: Curve | None = None
    actions: tuple[RequiredAction, ...] = ()
    reentry_allowed: bool | None = None
    rotation_at_start: str | None = None
    rotation_at_end: str | None = None
    load_sets: tuple[str, ...] = ()
    # A vehicle that knows its layout knows each direction by the id in the maker's file.
    edge_id: str = ""
    back_edge_id: str = ""

    def reversed(self) -> "EdgeRule":
        """The same rule for the way back."""
        return self._replace(
            curve=self.curve and self.curve.reversed(),
            rotation_at_start=self.rotation_at_end,
            rotation_at_end=self.rotation_at_start,
            edge_id=self.back_edge_id,
            back_edge_id=self.edge_id,
        )


Rule = TypeVar("Rule", NodeRule, EdgeRule)
Rules = tuple[tuple[str, Rule], ...]  # Each after its vehicle type. With none, every type is free.


def rules_for(rules: Rules[Rule], vehicle_type: str) -> list[Rule]:
    own = [rule for name, rule in rules if name == vehicle_type]
    return own or [rule for name, rule in rules if name == ANY_TYPE]


def read_rules(kind: type[Rule], entries: Iterable[Mapping[str, Any]]) -> Rules[Rule]:
    """From `vehicle_rules`, as a site file has them."""
    return tuple((entry.get("vehicle_type", ANY_TYPE), _read_rule(kind, entry)) for entry in entries)


def _read_rule(kind: type[Rule], entry: Mapping[str, Any]) -> Rule:
    values = {name: _frozen(entry[name]) for name in kind._fields if name in entry}
    if curve := values.get("curve"):
        points = tuple((x, y, weight[0] if weight else 1.0) for x, y, *weight in curve["control_points"])
        values["curve"] = Curve(curve["degree"], curve["knots"], points)
    values["actions"] = tuple(
        RequiredAction(**{**action, "parameters": tuple(sorted(action.get("parameters", {}).items()))})
        for action in values.get("actions", ())
    )
    return kind(**values)


def write_rules(rules: Rules[Rule]) -> list[dict[str, Any]]:
    """Without what is as by default, so that equal rules are written alike."""
    return [({"vehicle_type": name} if name else {}) | _write_rule(rule) for name, rule in rules]


def _write_rule(rule: NodeRule | EdgeRule) -> dict[str, Any]:
    values = {name: value for name, value in rule._asdict().items() if value != rule._field_defaults[name]}
    if curve := values.get("curve"):
        values["curve"] = {"degree": curve.degree, "knots": curve.knots, "control_points": curve.control_points}
    if rule.actions:
        values["actions"] = [action._asdict() | {"parameters": dict(action.parameters)} for action in rule.actions]
    return dict(_thawed(values))


class _FrozenObject(dict[str, Any]):
    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))


def _frozen(value: Any) -> Any:
    if isinstance(value, Mapping):
        return _FrozenObject({key: _frozen(inner) for key, inner in value.items()})
    return tuple(map(_frozen, value)) if isinstance(value, list | tuple) else value


def _thawed(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _thawed(inner) for key, inner in value.items()}
    return list(map(_thawed, value)) if isinstance(value, list | tuple) else value
