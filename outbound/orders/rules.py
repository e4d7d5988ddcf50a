"""Which stock goes to which line, and which station picks an order."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

# Bounds on the search for whole containers that add up exactly. Past them, the oldest that fit are taken.
SEARCHED_CONTAINERS = 200
SEARCH_STEPS = 5000


@dataclass(slots=True)
class Lot:
    container: str
    sku: str
    batch: str
    qty: int
    free: int


@dataclass(slots=True)
class Need:
    line: int
    sku: str
    batch: str
    qty: int


class Share(NamedTuple):
    line_id: int
    container_id: str
    sku: str
    batch: str
    qty: int


class FreeStock:
    """Give it lots oldest first, and then orders by rank. What it hands out comes off the lots and the needs."""

    def __init__(self, lots: Sequence[Lot]) -> None:
        self._lots: defaultdict[tuple[str, str], deque[Lot]] = defaultdict(deque)
        self._contents: defaultdict[str, list[Lot]] = defaultdict(list)
        for lot in lots:
            self._contents[lot.container].append(lot)
            for batch in {"", lot.batch}:
                self._lots[lot.sku, batch].append(lot)
        self._age = {container: position for position, container in enumerate(self._contents)}

    def pick(self, needs: Sequence[Need]) -> list[Share]:
        shares = []
        for need in _named_batches_first(needs):
            lots = self._lots[need.sku, need.batch]
            while need.qty and lots:
                if lots[0].free:
                    shares.append(_share(need, lots[0]))
                else:
                    lots.popleft()
        return shares

    def ship_whole(self, needs: Sequence[Need]) -> list[Share]:
        """Only untouched containers that hold nothing beyond what is needed."""
        wanted: Counter[tuple[str, str]] = Counter()
        for need in needs:
            wanted[need.sku, need.batch] += need.qty
        holders = sorted(
            {lot.container for key in wanted for lot in self._lots[key] if lot.free}, key=self._age.__getitem__
        )
        contents = (self._contents[code] for code in holders)
        untouched = [lots for lots in contents if all(lot.free == lot.qty for lot in lots)]
        chosen = _containers_for(+wanted, untouched)
        return FreeStock([lot for lots in chosen for lot in lots]).pick(needs)


def _named_batches_first(needs: Sequence[Need]) -> list[Need]:
    """A line that takes any batch must not use up the one that another line names."""
    return sorted(needs, key=lambda need: not need.batch)


def _share(need: Need, lot: Lot) -> Share:
    qty = min(need.qty, lot.free)
    need.qty -= qty
    lot.free -= qty
    return Share(need.line, lot.container, lot.sku, lot.batch, qty)


def _covered_by(lots: Sequence[Lot], wanted: Counter[tuple[str, str]]) -> Counter[tuple[str, str]] | None:
    """What this container would take off the wanted quantities, or None if it holds more."""
    used: Counter[tuple[str, str]] = Counter()
    for lot in lots:
        named = min(lot.qty, wanted[lot.sku, lot.batch]) if lot.batch else 0
        used[lot.sku, lot.batch] += named
        used[lot.sku, ""] += lot.qty - named
    return used if all(qty <= wanted[key] for key, qty in used.items()) else None


def _containers_for(wanted: Counter[tuple[str, str]], containers: Sequence[list[Lot]]) -> list[list[Lot]]:
    fitting = [lots for lots in containers if _covered_by(lots, wanted)]
    left, oldest = wanted.copy(), []
    for lots in fitting:
        if used := _covered_by(lots, left):
            left.subtract(used)
            oldest.append(lots)
    if not left.total():
        return oldest
    budget = iter(range(SEARCH_STEPS))
    return _exact_set(wanted, wanted.total(), fitting[:SEARCHED_CONTAINERS], budget) or oldest


def _exact_set(
    wanted: Counter[tuple[str, str]], units: int, containers: Sequence[list[Lot]], budget: Iterator[int]
) -> list[list[Lot]] | None:
    if not units:
        return []
    for position, lots in enumerate(containers):
        if next(budget, None) is None:
            break
        if used := _covered_by(lots, wanted):
            wanted.subtract(used)
            rest = _exact_set(wanted, units - used.total(), containers[position + 1 :], budget)
            wanted.update(used)
            if rest is not None:
                return [lots, *rest]
    return None


def choose_station(
    manned: Mapping[str, bool], workload: Mapping[str, int], is_in_reach: Callable[[str], bool], turn: int
) -> str | None:
    """One that the stock can reach, with a picker, and the least to do. Equals take turns."""
    stations = list(manned)
    rotated = stations[turn % len(stations) :] + stations[: turn % len(stations)] if stations else []
    return min(rotated, key=lambda code: (not is_in_reach(code), not manned[code], workload.get(code, 0)), default=None)
