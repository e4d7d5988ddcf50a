"""The arithmetic of the live floor, on plain data."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

Point = tuple[float, float]
State = dict[str, Any]

BUCKET_S = 30


def changes(old: State, new: State) -> State:
    """The parts that differ. Of a part that is a table, only the rows that differ, with None for one that is gone."""
    changed = {}
    for name, part in new.items():
        before = old.get(name)
        if before is part or before == part:
            continue
        if isinstance(part, dict) and before:
            changed[name] = {key: row for key, row in part.items() if before.get(key) != row}
            changed[name] |= dict.fromkeys(before.keys() - part.keys())
        else:
            changed[name] = part
    return changed


def corners(way: Sequence[Point]) -> list[Point]:
    """The same line, without the points at which it goes straight on."""
    turns = [
        (x, y)
        for (x0, y0), (x, y), (x1, y1) in zip(way, way[1:], way[2:], strict=False)
        if (x - x0) * (y1 - y) != (y - y0) * (x1 - x) or (x - x0) * (x1 - x) + (y - y0) * (y1 - y) <= 0
    ]
    return [way[0], *turns, way[-1]]


def bucket_of(second: float) -> int:
    return int(second // BUCKET_S) * BUCKET_S


class Gauge:
    """How many things were open over time, from their beginnings and ends in any order."""

    def __init__(self, since: int) -> None:
        self.since, self.at_first = since, 0
        self.steps: Counter[int] = Counter()
        self.seconds: defaultdict[int, float] = defaultdict(float)

    def step(self, second: float, by: int) -> None:
        if (bucket := bucket_of(second)) < self.since:
            self.at_first += by
        else:
            self.steps[bucket] += by
            self.seconds[bucket] += by * (bucket + BUCKET_S - second)

    def forget_before(self, since: int) -> None:
        for bucket in range(self.since, since, BUCKET_S):
            self.at_first += self.steps.pop(bucket, 0)
            self.seconds.pop(bucket, None)
        self.since = max(self.since, since)

    def readings(self, now: float) -> Iterator[tuple[int, int, float]]:
        """Each bucket, how many were open at its end, and the seconds that all were open in it."""
        count = self.at_first
        for bucket in range(self.since, bucket_of(now) + 1, BUCKET_S):
            seconds = count * BUCKET_S + self.seconds.get(bucket, 0)
            count += self.steps.get(bucket, 0)
            yield bucket, count, seconds - count * max(0, bucket + BUCKET_S - now)
