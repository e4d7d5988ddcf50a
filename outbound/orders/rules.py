"""Which stock goes to which line."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from operator import attrgetter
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
    received_at: datetime | None = None
    expires_at: datetime | None = None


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
    received_at: datetime | None = None
    expires_at: datetime | None = None


Reach = Callable[[str], bool]  # Tells of a container whether it can get to where the order goes.


_identity = attrgetter("sku", "batch", "received_at", "expires_at")


def _anywhere(container: str) -> bool:
    return True


class FreeStock:
    """Give it lots first out first, then orders by rank. What it hands out comes off the lots and the needs.

    `named` is what waiting lines need of each SKU and batch that they name. Other lines take those units last.
    """

    def __init__(self, lots: Sequence[Lot], named: Mapping[tuple[str, str], int] | None = None) -> None:
        self._lots: defaultdict[tuple[str, str], deque[Lot]] = defaultdict(deque)
        self._used_up: defaultdict[tuple[str, str], list[Lot]] = defaultdict(list)
        self._contents: defaultdict[str, list[Lot]] = defaultdict(list)
        self._spare: Counter[tuple[str, str]] = Counter()
        for lot in lots:
            self._contents[lot.container].append(lot)
            self._spare[lot.sku, lot.batch] += lot.free
            for batch in {"", lot.batch}:
                self._lots[lot.sku, batch].append(lot)
        self._spare.subtract(named or {})
        self._age = {container: position for position, container in enumerate(self._contents)}

    def free(self, sku: str) -> int:
        return sum(lot.free for lot in self._lots[sku, ""])

    def outlook(self, needs: Sequence[Need], reach: Reach) -> tuple[int, int]:
        """How many units are not to be had within reach, and how young the rest are. It hands nothing out."""
        missing = youth = 0
        for key, qty in _totals(needs).items():
            lots = (lot for lot in self._lots[key] if lot.free and reach(lot.container))
            while qty > 0 and (lot := next(lots, None)):
                qty, youth = qty - lot.free, youth + self._age[lot.container]
            missing += max(0, qty)
        return missing, youth

    def pick(self, needs: Sequence[Need], reach: Reach = _anywhere) -> list[Share]:
        shares = []
        for need in _named_batches_first(needs):
            offers = self._offers(need, reach)
            while need.qty and (offer := next(offers, None)):
                if offer[1] > 0:
                    shares.append(self._share(need, *offer))
        return _merged(shares)

    def _offers(self, need: Need, reach: Reach) -> Iterator[tuple[Lot, int]]:
        """Each lot with how much it may give: what is in reach and spare, then what is in reach, then any."""
        lots = self._lots[need.sku, need.batch]
        while lots and not lots[0].free:
            self._used_up[need.sku, need.batch].append(lots.popleft())
        if not need.batch:
            in_reach = (lot for lot in lots if lot.free and reach(lot.container))
            yield from ((lot, min(lot.free, self._spare[lot.sku, lot.batch])) for lot in in_reach)
        yield from ((lot, lot.free) for lot in lots if lot.free and reach(lot.container))
        yield from ((lot, lot.free) for lot in lots)

    def _share(self, need: Need, lot: Lot, most: int) -> Share:
        qty = min(need.qty, most)
        need.qty -= qty
        lot.free -= qty
        self._spare[lot.sku, lot.batch] -= 0 if need.batch else qty
        return Share(need.line, lot.container, lot.sku, lot.batch, qty, lot.received_at, lot.expires_at)

    def take_back(self, shares: Sequence[Share], needs: Sequence[Need]) -> None:
        """Undoes the handing out of these shares. The needs go on saying what there was no stock for."""
        unnamed = {need.line for need in needs if not need.batch}
        for share in shares:
            lots = self._contents[share.container_id]
            next(lot for lot in lots if _identity(lot) == _identity(share)).free += share.qty
            self._spare[share.sku, share.batch] += share.qty if share.line_id in unnamed else 0
            for key in ((share.sku, ""), (share.sku, share.batch)):
                self._lots[key].extendleft(reversed(self._used_up.pop(key, [])))

    def ship_whole(self, needs: Sequence[Need], reach: Reach = _anywhere) -> list[Share]:
        """Only untouched containers that hold nothing beyond what is needed."""
        wanted = _totals(needs)
        holders = sorted(
            {lot.container for key in wanted for lot in self._lots[key] if lot.free}, key=self._age.__getitem__
        )
        untouched = [code for code in holders if all(lot.free == lot.qty for lot in self._contents[code])]
        near = [self._contents[code] for code in untouched if reach(code)]
        far = [self._contents[code] for code in untouched if not reach(code)]
        spare, claimed = self._split_off_spare(near, wanted)
        choice: list[Lot] = []
        candidates: list[list[Lot]] = []
        for more in filter(None, (spare, claimed, far)):
            candidates += more
            choice = [lot for lots in _containers_for(wanted, candidates) for lot in lots]
            if sum(lot.qty for lot in choice) == wanted.total():
                break
        shares, unnamed = FreeStock(choice).pick(needs), {need.line for need in needs if not need.batch}
        for share in shares:
            self._spare[share.sku, share.batch] -= share.qty if share.line_id in unnamed else 0
        return shares

    def _split_off_spare(
        self, containers: Sequence[list[Lot]], wanted: Counter[tuple[str, str]]
    ) -> tuple[list[list[Lot]], list[list[Lot]]]:
        """Those that leave enough for the batches that other orders name, and the rest."""
        used: Counter[tuple[str, str]] = Counter()
        spare, claimed = [], []
        for lots in containers:
            units = sum((Counter({(lot.sku, lot.batch): lot.qty}) for lot in lots if lot.batch), Counter())
            if all(used[key] + qty <= max(0, self._spare[key]) + wanted[key] for key, qty in units.items()):
                used.update(units)
                spare.append(lots)
            else:
                claimed.append(lots)
        return spare, claimed


def _totals(needs: Sequence[Need]) -> Counter[tuple[str, str]]:
    totals: Counter[tuple[str, str]] = Counter()
    for need in needs:
        totals[need.sku, need.batch] += need.qty
    return +totals


def _named_batches_first(needs: Sequence[Need]) -> list[Need]:
    """A line that takes any batch must not use up the one that another line names."""
    return sorted(needs, key=lambda need: not need.batch)


def _merged(shares: Sequence[Share]) -> list[Share]:
    """One for each line and lot, since each becomes a PICK."""
    totals: Counter[Share] = Counter()
    for share in shares:
        totals[share._replace(qty=0)] += share.qty
    return [share._replace(qty=qty) for share, qty in totals.items()]


def _covered_by(lots: Sequence[Lot], wanted: Counter[tuple[str, str]]) -> Counter[tuple[str, str]] | None:
    """What this container would take off the wanted quantities, or None if it holds more."""
    used: Counter[tuple[str, str]] = Counter()
    for lot in lots:
        named = min(lot.qty, wanted[lot.sku, lot.batch] - used[lot.sku, lot.batch]) if lot.batch else 0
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


class Prospect(NamedTuple):
    """How well the stock that reaches a station serves an order. Less is better, and earlier fields weigh more."""

    units_cut_off: int
    units_without_route: int  # Even if every block were lifted.
    has_no_picker: bool
    youth_of_stock: int
