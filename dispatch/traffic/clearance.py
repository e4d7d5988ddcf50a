"""Which nodes and paths lie so near each other that two vehicles cannot use them at once.

Nodes and lanes are both called resources, and are numbered in one series, nodes first. A vehicle on a path holds both
its nodes. A path is a lane only where that is not enough: it crosses another, or passes close to a node.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

Point = tuple[float, float]
Array = Any

LEVELS_APART_M = 1e7
MOST_PIECES = 200_000
ROUNDING_M = 1e-6


class Line(NamedTuple):
    """The ground that a path covers between two nodes."""

    start: int
    end: int
    points: tuple[Point, ...]


class Clearance:
    def __init__(self, nodes: Sequence[tuple[float, float, int]], lines: Sequence[Line], reach: float) -> None:
        """`nodes` are x, y and level. `reach` is the most that any two vehicles must keep between their centres."""
        # SciPy takes a third of a second to import, and only a site with paths needs it.
        from scipy.spatial import KDTree

        self.nodes, self.lines, self.reach = nodes, lines, reach
        self._points = np.array(nodes, float).reshape(-1, 3) * (1, 1, LEVELS_APART_M)
        self._cut_into_pieces()
        self._node_tree, self._piece_tree = KDTree(self._points), KDTree((self._starts + self._ends) / 2)
        # By resource: each resource within reach, itself included, and how far away that is.
        self.near: list[list[tuple[int, float]]] = [[(node, 0)] for node in range(len(nodes))]
        self.lanes: dict[int, int] = {}  # By line.
        for a, b in self._node_tree.query_pairs(reach, output_type="ndarray").tolist():
            self._link(a, b, self._between(a, b))
        passes = self._lines_passing_nodes()
        for (line, node), metres in passes.items():
            if metres < min(self._between(end, node) for end in lines[line][:2]) - ROUNDING_M:
                self._link(self._lane(line), node, metres)
        for (one, other), metres in self._lines_passing_lines().items():
            at_ends = (passes.get((a, end), math.inf) for a, b in ((one, other), (other, one)) for end in lines[b][:2])
            if metres < min(at_ends) - ROUNDING_M:
                self._link(self._lane(one), self._lane(other), metres)

    def _cut_into_pieces(self) -> None:
        """Short straight pieces, so that those near each other can be found by their middles."""
        on_one_level = (n for n, line in enumerate(self.lines) if self.nodes[line.start][2] == self.nodes[line.end][2])
        segments = [(n, *a, *b) for n in on_one_level for a, b in pairwise(self.lines[n].points)]
        table = np.array(segments, float).reshape(-1, 5)
        line, starts, spans = table[:, 0].astype(int), table[:, 1:3], table[:, 3:5] - table[:, 1:3]
        lengths = np.hypot(*spans.T)
        self._piece_m = max(1, self.reach, lengths.sum() / MOST_PIECES)
        counts = np.maximum(1, np.ceil(lengths / self._piece_m)).astype(int)
        segment = np.repeat(np.arange(len(line)), counts)
        nth, step = np.arange(len(segment)) - (counts.cumsum() - counts)[segment], (spans / counts[:, None])[segment]
        self._line_of = line[segment]
        self._nodes_of = np.array([one[:2] for one in self.lines], int).reshape(-1, 2)[self._line_of]
        heights = self._points[self._nodes_of[:, 0], 2]
        self._starts = np.column_stack([starts[segment] + nth[:, None] * step, heights])
        self._ends = np.column_stack([starts[segment] + (nth[:, None] + 1) * step, heights])

    def _between(self, a: int, b: int) -> float:
        one, other = self.nodes[a], self.nodes[b]
        return math.dist(one[:2], other[:2]) if one[2] == other[2] else math.inf

    def _link(self, a: int, b: int, metres: float) -> None:
        self.near[a].append((b, metres))
        self.near[b].append((a, metres))

    def _lane(self, line: int) -> int:
        if line not in self.lanes:
            self.lanes[line] = len(self.near)
            self.near.append([(len(self.near), 0)])
        return self.lanes[line]

    def _lines_passing_nodes(self) -> dict[tuple[int, int], float]:
        within = self.reach + self._piece_m / 2
        pairs = self._piece_tree.sparse_distance_matrix(self._node_tree, within, output_type="ndarray")
        pairs = pairs[(self._nodes_of[pairs["i"]] != pairs["j"][:, None]).all(axis=1)]
        metres = _off_segments(self._points[pairs["j"]], self._starts[pairs["i"]], self._ends[pairs["i"]])
        return self._least(self._line_of[pairs["i"]], pairs["j"], metres)

    def _lines_passing_lines(self) -> dict[tuple[int, int], float]:
        one, other = self._piece_tree.query_pairs(self.reach + self._piece_m, output_type="ndarray").T
        share_no_node = (self._nodes_of[one][:, :, None] != self._nodes_of[other][:, None, :]).all(axis=(1, 2))
        one, other = one[share_no_node], other[share_no_node]
        a, b, c, d = self._starts[one], self._ends[one], self._starts[other], self._ends[other]
        cross = (_side(a, b, c) * _side(a, b, d) < 0) & (_side(c, d, a) * _side(c, d, b) < 0)
        apart = np.minimum.reduce([_off_segments(*ends) for ends in ((a, c, d), (b, c, d), (c, a, b), (d, a, b))])
        return self._least(self._line_of[one], self._line_of[other], np.where(cross, 0, apart))

    def _least(self, firsts: Array, seconds: Array, metres: Array) -> dict[tuple[int, int], float]:
        least: dict[tuple[int, int], float] = defaultdict(lambda: math.inf)
        close = metres < self.reach
        for first, second, one in zip(*(row[close].tolist() for row in (firsts, seconds, metres)), strict=True):
            least[first, second] = min(one, least[first, second])
        return least

    def nodes_around(self, x: float, y: float, level: int, within: float) -> list[tuple[float, int]]:
        """Each after its distance, nearest first."""
        found = self._node_tree.query_ball_point((x, y, level * LEVELS_APART_M), within)
        return sorted((math.dist((x, y), self.nodes[node][:2]), node) for node in found)

    def lines_around(self, x: float, y: float, level: int, within: float) -> Iterator[tuple[float, Line]]:
        """Each after its distance, nearest first."""
        point = np.array([x, y, level * LEVELS_APART_M])
        pieces = np.array(self._piece_tree.query_ball_point(point, within + self._piece_m / 2), int)
        metres, seen = _off_segments(point, self._starts[pieces], self._ends[pieces]), set()
        for one, line in sorted(zip(metres.tolist(), self._line_of[pieces].tolist(), strict=True)):
            if one <= within and line not in seen:
                seen.add(line)
                yield one, self.lines[line]


def _off_segments(points: Array, starts: Array, ends: Array) -> Array:
    spans, offsets = ends - starts, points - starts
    shares = np.clip((offsets * spans).sum(axis=1) / np.maximum((spans * spans).sum(axis=1), 1e-18), 0, 1)
    return np.linalg.norm(offsets - shares[:, None] * spans, axis=1)


def _side(starts: Array, ends: Array, points: Array) -> Array:
    spans, offsets = ends - starts, points - starts
    return spans[:, 0] * offsets[:, 1] - spans[:, 1] * offsets[:, 0]
