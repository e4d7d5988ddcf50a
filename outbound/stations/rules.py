"""Which order takes a free slot, from which racks it is picked, and which order must give its slot up."""

from bisect import insort
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from dispatch.tasks.rules.ranks import rank_of

# The first order in the pool gets the next slot once so many have gone to later ones.
PASSED_OVER_AT_MOST = 25
# To save a visit, a station takes an order although it has this many lines more to pick than another.
IMBALANCE_IN_LINES = 12
# Only so many of the racks that hold a lot are weighed against each other.
RACKS_WEIGHED = 20


class Goods(NamedTuple):
    """Units that can stand in for each other."""

    sku: str
    age: Hashable
    batch: str  # Blank: any.


class Lot(NamedTuple):
    container: str
    sku: str
    batch: str
    age: Hashable
    qty: int
    is_buried: bool = False

    @property
    def serves(self) -> set[Goods]:
        return {Goods(self.sku, self.age, batch) for batch in ("", self.batch)}


class Promise(NamedTuple):
    """An open allocation."""

    key: int
    goods: Goods
    qty: int
    container: str
    batch: str


class Claim(NamedTuple):
    """An order's claim on a slot. Less is stronger, and only orders with the same claim are batched."""

    is_cut_off: bool  # Some of its stock cannot be fetched now.
    minus_priority: int
    minus_risk: int  # 0 for an order that has time to spare, or is late already.
    is_fresh: bool  # Nothing has been picked for it.

    @property
    def rank(self) -> float:
        return rank_of(-self.minus_priority, bool(self.minus_risk))


@dataclass(slots=True)
class Waiting:
    key: int
    claim: Claim
    stations: Collection[str]
    promises: Sequence[Promise]
    passed_over: int = 0
    is_late: bool = False


class Occupant(NamedTuple):
    key: int
    rank: float
    is_fresh: bool  # Nothing has been picked for it, and none of its racks has set out.
    is_stalled: bool  # None of the racks that it still needs can be fetched.


@dataclass
class Wall:
    station: str
    free_slots: list[int]
    occupants: Sequence[Occupant] = ()
    lines: int = 0  # Still to pick.
    racks: set[str] = field(default_factory=set)  # At the station, or wanted there.
    at_hand: set[str] = field(default_factory=set)  # At the station, and not yet sent back.


class Racks(Protocol):
    """What the rule looks up only when it needs to."""

    def contents(self, containers: Collection[str]) -> Sequence[Lot]: ...

    def holding(self, skus: Collection[str], station: str) -> Sequence[Lot]:
        """The lots that can be brought to the station."""


class Admission(NamedTuple):
    order: int
    station: str
    slot: int
    moves: Mapping[int, Lot]  # The allocations that change to another lot.
    passed: int | None  # The order that was first in the pool, if this is another.


class _Offer:
    """What the racks of one wall can serve."""

    def __init__(self, wall: Wall) -> None:
        self.wall, self.coming, self.at_hand = wall, set[Goods](), set[Goods]()

    def add(self, lots: Iterable[Lot]) -> None:
        for lot in lots:
            if lot.container in self.wall.racks:
                self.coming |= lot.serves
            if lot.container in self.wall.at_hand:
                self.at_hand |= lot.serves

    def new_racks(self, order: Waiting) -> set[str]:
        return {one.container for one in order.promises if one.goods not in self.coming} - self.wall.racks

    def cost(self, order: Waiting) -> tuple[bool, bool, int]:
        """First an order that can be finished on the spot. A new rack is fetched for a late order before any other.

        Then a line that rides along outweighs a new rack.
        """
        goods = [one.goods for one in order.promises]
        at_hand = sum(map(self.at_hand.__contains__, goods))
        riding = sum(map(self.coming.__contains__, goods))
        new_racks = len(self.new_racks(order))
        return at_hand < len(goods), bool(new_racks) and not order.is_late, new_racks - 2 * riding - at_hand


class _Choice(NamedTuple):
    order: Waiting
    first: Waiting


class SlotFiller:
    """Give it the pool oldest first, and what the orders on the walls have been promised."""

    def __init__(self, walls: Sequence[Wall], pool: Sequence[Waiting], taken: Iterable[Promise], racks: Racks) -> None:
        self.walls, self.racks = walls, racks
        self.pool = {order.key: order for order in sorted(pool, key=lambda order: (order.claim, not order.is_late))}
        self.demand = Counter(one.goods for order in pool for one in order.promises)
        self.taken = Counter[tuple[str, str, str]]()
        for one in taken:
            self.taken[one.container, one.goods.sku, one.batch] += one.qty
        self.offers = {wall.station: _Offer(wall) for wall in walls if wall.free_slots}
        lots = racks.contents({code for offer in self.offers.values() for code in offer.wall.racks})
        for offer in self.offers.values():
            offer.add(lots)

    def admissions(self) -> Iterator[Admission]:
        choices: dict[str, _Choice | None] = {}
        while True:
            for station in self.offers.keys() - choices.keys():
                choices[station] = self._choose(self.offers[station])
            if not (options := {station: choice for station, choice in sorted(choices.items()) if choice}):
                return
            order, first = options[station := self._whose_turn(options)]
            yield self._admit(order, first, self.offers[station])
            for code, choice in options.items():
                if code == station or order in choice or choice.first.passed_over >= PASSED_OVER_AT_MOST:
                    del choices[code]

    def _choose(self, offer: _Offer) -> _Choice | None:
        eligible = [order for order in self.pool.values() if offer.wall.station in order.stations]
        if not (eligible and offer.wall.free_slots):
            return None
        if (first := eligible[0]).passed_over >= PASSED_OVER_AT_MOST:
            return _Choice(first, first)
        return _Choice(min((order for order in eligible if order.claim == first.claim), key=offer.cost), first)

    def _whose_turn(self, options: Mapping[str, _Choice]) -> str:
        """The station with the least to do, unless another can serve its choice without a further visit."""

        def rank(station: str) -> tuple[Claim, int]:
            offer, order = self.offers[station], options[station].order
            return order.claim, offer.wall.lines - (0 if offer.new_racks(order) else IMBALANCE_IN_LINES)

        return min(options, key=rank)

    def _admit(self, order: Waiting, first: Waiting, offer: _Offer) -> Admission:
        del self.pool[order.key]
        self.demand.subtract(one.goods for one in order.promises)
        first.passed_over += 1
        wall, moves = offer.wall, {}
        lots = self._lots_for(order, wall)
        contents = defaultdict(list)
        for found in self.racks.contents(lots.keys() | {one.container for one in order.promises}):
            contents[found.container].append(found)
        for one, lot in self._sources(order, offer, lots, contents):
            container, batch = (lot.container, lot.batch) if lot else (one.container, one.batch)
            self.taken[container, one.goods.sku, batch] += one.qty
            wall.racks.add(container)
            offer.add(contents[container])
            if lot and (container, batch) != (one.container, one.batch):
                moves[one.key] = lot
        wall.lines += len(order.promises)
        return Admission(order.key, wall.station, wall.free_slots.pop(0), moves, None if first is order else first.key)

    def _lots_for(self, order: Waiting, wall: Wall) -> dict[str, list[Lot]]:
        """By rack, the lots that are as old as those promised."""
        holders = defaultdict(list)
        for lot in self.racks.holding({one.goods.sku for one in order.promises}, wall.station):
            for goods in lot.serves:
                holders[goods].append(lot)
        by_rack: defaultdict[str, list[Lot]] = defaultdict(list)
        for one in order.promises:
            likeliest = sorted(
                holders[one.goods],
                key=lambda lot: (lot.container not in wall.racks, lot.container != one.container, lot.is_buried),
            )
            for lot in likeliest[:RACKS_WEIGHED]:
                by_rack[lot.container].append(lot)
        return by_rack

    def _sources(
        self, order: Waiting, offer: _Offer, lots: Mapping[str, list[Lot]], contents: Mapping[str, list[Lot]]
    ) -> Iterator[tuple[Promise, Lot | None]]:
        """A greedy set cover. None leaves a promise where it is. The caller counts each as taken before the next."""
        left, wall = list(order.promises), offer.wall
        elsewhere = {code for other in self.walls if other is not wall for code in other.racks}
        suits = {code: {goods for lot in lots[code] for goods in lot.serves} for code in lots}
        for_the_pool = {
            code: sum(self.demand[goods] for lot in contents[code] for goods in lot.serves - offer.coming)
            for code in lots
        }

        def merit(code: str) -> tuple[int, ...]:
            served = [one for one in left if one.goods in suits[code] and self._lot_for(one, lots[code])]
            return (
                *(bool(served), code in wall.at_hand, code in wall.racks, len(served), not lots[code][0].is_buried),
                *(code not in elsewhere, for_the_pool[code], any(one.container == code for one in served)),
            )

        # A rack's merit only falls as promises are placed, so one that still leads after a fresh look is the best.
        ranked = sorted((merit(code), code) for code in lots)
        while left and ranked:
            code = ranked.pop()[1]
            if ranked and (now := (merit(code), code)) < ranked[-1]:
                insort(ranked, now)
                continue
            for one in [one for one in left if one.goods in suits[code]]:
                if lot := self._lot_for(one, lots[code]):
                    left.remove(one)
                    yield one, lot
        yield from ((one, None) for one in left)

    def _lot_for(self, promise: Promise, lots: Sequence[Lot]) -> Lot | None:
        fitting = (
            lot
            for lot in lots
            if promise.goods in lot.serves and lot.qty - self.taken[lot.container, lot.sku, lot.batch] >= promise.qty
        )
        return min(fitting, key=lambda lot: lot.batch != promise.batch, default=None)


def to_displace(walls: Sequence[Wall], pool: Sequence[Waiting]) -> Iterator[int]:
    """For orders that find no free slot: one that is stalled, or else a less urgent one that has not begun."""
    occupants = sorted(
        ((one, wall.station) for wall in walls for one in wall.occupants if one.is_stalled or one.is_fresh),
        key=lambda pair: (not pair[0].is_stalled, pair[0].rank, -pair[0].key),
    )
    for order in sorted(pool, key=lambda order: order.claim):
        yielding = (
            (one, station)
            for one, station in occupants
            if station in order.stations and (one.is_stalled or one.rank < order.claim.rank)
        )
        if not order.claim.is_cut_off and (found := next(yielding, None)):
            occupants.remove(found)
            yield found[0].key
