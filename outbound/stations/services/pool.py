"""The pool of orders that wait for a slot: reading it for the rule, and storing what that decided."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime, timedelta
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from django.db.models import Exists, OuterRef, QuerySet, Subquery

from dispatch.engine_pass import Moment
from dispatch.models import Task
from dispatch.states import Request, Status
from dispatch.tasks.stations import OpenRoutes, Reachability, served_stations, worked_from_page
from outbound.orders.due_times import Urgency
from outbound.orders.models import IN_THE_POOL, RANK, TASK_RANK, Allocation, Order
from outbound.orders.services import supply, trips, visits
from outbound.orders.services.orders import orders_by_key
from outbound.stations import rules
from outbound.stations.models import Tote
from outbound.stations.services import racks, slots
from warehouse.models import Location, Stock
from warehouse.services.container_types import ContainerTypes
from warehouse.services.floor import layout
from warehouse.services.stations import stations
from wes_core import clock
from wes_core.db.bulk import Rows
from wes_core.db.prepared import Keys, prepared
from wes_core.events.services import Journal

# The rule chooses among so many orders, however many wait.
WINDOW = 500
ADMISSIONS_PER_PASS = 50
LOOK_AGAIN_AFTER = timedelta(seconds=5)
COLUMNS = ("id", "destination", "priority", "urgency", "created_at", "picked_units", "passed_over")


class Displacement(NamedTuple):
    order: int


Decision = rules.Admission | Displacement


def _pool() -> QuerySet[Order]:
    return Order.objects.filter(IN_THE_POOL).order_by(*RANK)


@prepared
def _highest_ranks(codes: Collection[str]) -> QuerySet[Location, Any]:
    """By station: of the orders that are bound to it, and of those that any station may take."""
    ranks = _pool().annotate(task_rank=TASK_RANK).values("task_rank")
    bound, free = (Subquery(ranks.filter(destination=place)[:1]) for place in (OuterRef("code"), None))
    return (
        Location.objects.filter(code__any_of=codes)
        .annotate(bound=bound, free=free)
        .values_list("code", "bound", "free")
    )


@prepared
def _first_unbound(set_aside: Collection[int]) -> QuerySet[Order, Any]:
    return _pool().filter(destination=None).exclude(id__any_of=set_aside).values_list(*COLUMNS)[:WINDOW]


@prepared
def _first_bound_to(codes: Collection[str], set_aside: Collection[int]) -> QuerySet[Location, Any]:
    first = _pool().filter(destination=OuterRef("code")).exclude(id__any_of=set_aside).values("id")[:WINDOW]
    return Location.objects.filter(code__any_of=codes).annotate(keys=Keys(first)).values_list("keys", flat=True)


@prepared
def _orders(keys: Collection[int]) -> QuerySet[Order, Any]:
    return Order.objects.filter(id__any_of=keys).values_list(*COLUMNS)


@prepared
def _occupants() -> QuerySet[Order, Any]:
    is_leaving = Exists(Tote.objects.filter(order=OuterRef("id"), in_slot=True, leaving=True))
    columns = ("id", "destination", "slot", "task_rank", "picked_units", "is_leaving")
    return slots.on_the_wall().annotate(is_leaving=is_leaving, task_rank=TASK_RANK).values_list(*columns)


@prepared
def _promised(keys: Collection[int]) -> QuerySet[Allocation, Any]:
    columns = ("id", "sku", "expires_at", "received_at", "line__batch", "qty", "container", "batch")
    allocations = Allocation.objects.open().filter(order__any_of=keys).order_by("id")
    return allocations.values_list("order", "container__location", "task", *columns)


@prepared
def _with_stopped_tasks() -> QuerySet[Task, str]:
    stopped = Task.objects.filter(status__in=[Status.EXCEPTION, Status.SUSPENDED]).values_list("container", flat=True)
    return stopped.union(Task.objects.filter(request=Request.HOLD).values_list("container", flat=True))


@prepared
def _contents(codes: Collection[str]) -> QuerySet[Stock, Any]:
    return Stock.objects.filter(container__any_of=codes).values_list(
        "container", "sku", "batch", "expires_at", "received_at", "qty"
    )


def _promise(row: Any) -> rules.Promise:
    goods = rules.Goods(row.sku, _age(row), row.line__batch)
    return rules.Promise(row.id, goods, row.qty, row.container, row.batch)


def _age(row: Any) -> tuple[datetime | None, datetime | None]:
    return row.expires_at, row.received_at


def _by_order(rows: Sequence[Any]) -> defaultdict[int, list[Any]]:
    grouped = defaultdict(list)
    for row in rows:
        grouped[row.order].append(row)
    return grouped


class _Survey:
    """The walls, the racks and the routes at one moment. Each part is read when it is first needed."""

    def __init__(self, moment: Moment) -> None:
        self.moment, self.site, self.settings = moment, moment.site, stations(moment.site)
        self.occupants = defaultdict(list)
        for order in _occupants():
            self.occupants[order.destination].append(order)
        self._types = ContainerTypes(layout(moment.site))
        self._by_container: dict[str, list[rules.Lot]] = {}
        self._by_sku: dict[str, list[Any]] = {}
        self._reached: dict[str | None, frozenset[str]] = {None: frozenset(self.settings)}

    def free_slots(self, station: str) -> list[int]:
        """A wall may have been made smaller than the number of orders on it."""
        count, used = self.settings[station].slots, {order.slot for order in self.occupants[station]}
        return [slot for slot in range(1, count + 1) if slot not in used][: max(0, count - len(used))]

    def has_less_urgent(self, station: str, rank: float) -> bool:
        return any(order.task_rank < rank and not order.picked_units for order in self.occupants[station])

    @cached_property
    def served(self) -> dict[str, bool]:
        return served_stations(self.site, self.moment.now)

    def takes_orders(self, station: str) -> bool:
        return self.served.get(station) or station not in worked_from_page(self.site)

    @cached_property
    def _routes(self) -> OpenRoutes:
        return OpenRoutes(self.site, self.moment.now)

    @cached_property
    def _routes_without_blocks(self) -> Reachability:
        return Reachability(self.site, self.moment.now)

    @cached_property
    def _stopped(self) -> set[str]:
        return set(_with_stopped_tasks())

    def _reached_from(self, place: str | None) -> frozenset[str]:
        if place not in self._reached:
            self._reached[place] = frozenset(code for code in self.settings if self._routes.leads(str(place), code))
        return self._reached[place]

    def _reached_by(self, row: Any) -> frozenset[str]:
        reached = self._reached_from(row.container__location)
        if not self._types.floor.has_container_types:
            return reached
        return frozenset(code for code in reached if self._types.fits(row.container, code))

    def _can_fetch(self, row: Any, station: str) -> bool:
        return row.container not in self._stopped and station in self._reached_by(row)

    @cached_property
    def promised(self) -> defaultdict[int, list[Any]]:
        """To the orders on the walls."""
        return _by_order(_promised([order.id for orders in self.occupants.values() for order in orders]))

    def stalled(self) -> set[int]:
        return {
            order.id
            for station, orders in self.occupants.items()
            for order in orders
            if (rows := self.promised[order.id]) and not any(row.task or self._can_fetch(row, station) for row in rows)
        }

    def walls(self, stalled: Collection[int]) -> list[rules.Wall]:
        walls = {code: rules.Wall(code, self.free_slots(code)) for code in self.settings if self.takes_orders(code)}
        for visit in visits.about_to_return():
            if wall := walls.get(visit.container__location):
                wall.at_hand.add(visit.container)
        for code, wall in walls.items():
            rows = [row for order in self.occupants[code] for row in self.promised[order.id]]
            wall.at_hand |= {row.container for row in rows if row.task}
            wall.racks = wall.at_hand | {row.container for row in rows if self._can_fetch(row, code)}
            wall.lines = len(rows)
            wall.occupants = [
                rules.Occupant(order.id, order.task_rank, self._is_fresh(order), order.id in stalled)
                for order in self.occupants[code]
                if not order.is_leaving
            ]
        return list(walls.values())

    def _is_fresh(self, order: Any) -> bool:
        rows = self.promised[order.id]
        has_set_out = any(row.task or row.container__location in (None, order.destination) for row in rows)
        return bool(rows) and not (order.picked_units or has_set_out)

    def waiting(self, orders: Sequence[Any]) -> Iterator[rules.Waiting]:
        promised = _by_order(_promised([order.id for order in orders]))
        self._types.announce(row.container for rows in list(promised.values()) for row in rows)
        anywhere = self._manned_among(self.served)
        for order in sorted(orders, key=lambda order: (order.created_at, order.id)):
            rows = promised[order.id]
            if order.destination:
                choice: Collection[str] = [order.destination]
            elif all(self.served.keys() <= self._reached_by(row) for row in rows):
                choice = anywhere
            else:
                choice = self._manned_among(self._best_reached(rows))
            if station := next(iter(choice), None):
                is_cut_off = not all(self._can_fetch(row, station) for row in rows)
                risk = order.urgency if Urgency(order.urgency).is_at_risk else 0
                claim = rules.Claim(is_cut_off, -order.priority, -risk, not order.picked_units)
                promises = [_promise(row) for row in rows]
                yield rules.Waiting(order.id, claim, choice, promises, order.passed_over, order.urgency == Urgency.LATE)

    def _manned_among(self, codes: Collection[str]) -> list[str]:
        return [code for code in codes if self.served[code]] or list(codes)

    def _best_reached(self, rows: Sequence[Any]) -> list[str]:
        def units_missed(station: str) -> tuple[int, int]:
            cut_off = [row for row in rows if station not in self._reached_by(row)]
            for_good = [
                row
                for row in cut_off
                if not (
                    self._types.fits(row.container, station)
                    and self._routes_without_blocks.leads(row.container__location, station)
                )
            ]
            return sum(row.qty for row in cut_off), sum(row.qty for row in for_good)

        missed = {station: units_missed(station) for station in self.served}
        return [station for station in missed if missed[station] == min(missed.values())]

    def contents(self, containers: Collection[str]) -> list[rules.Lot]:
        if unread := set(containers) - self._by_container.keys():
            self._by_container |= {code: [] for code in unread}
            for row in _contents(unread):
                self._by_container[row.container].append(
                    rules.Lot(row.container, row.sku, row.batch, _age(row), row.qty)
                )
        return [lot for code in sorted(containers) for lot in self._by_container[code]]

    def _usable(self, skus: Collection[str]) -> list[Any]:
        if unread := set(skus) - self._by_sku.keys():
            self._by_sku |= {sku: [] for sku in unread}
            for row in supply.usable_stock(unread):
                self._by_sku[row.sku].append(row)
        return [row for sku in sorted(skus) for row in self._by_sku[sku]]

    def read_ahead(self, pool: Sequence[rules.Waiting]) -> None:
        """Two queries for all these orders, instead of two for each that gets a slot."""
        skus = {one.goods.sku for order in pool for one in order.promises}
        self.contents({row.container for row in self._usable(skus)})

    def holding(self, skus: Collection[str], station: str) -> list[rules.Lot]:
        floor = self._routes.floor
        return [
            rules.Lot(row.container, row.sku, row.batch, _age(row), row.qty, row.is_buried)
            for row in self._usable(skus)
            if self._can_fetch(row, station)
            and not (row.container__location and floor[row.container__location].blocked)
        ]


class Pool:
    def __init__(self) -> None:
        self._looked_at: datetime | None = None
        self._stalled: set[int] = set()
        self._in_vain: object = None  # How things stood when a full window had nothing to give.
        self._read_to = 0

    def decide(self, moment: Moment) -> list[Decision]:
        if not (codes := list(stations(moment.site))):
            return []
        heads = {row.code: row for row in _highest_ranks(codes) if (row.bound, row.free) != (None, None)}
        if not heads:
            return []
        survey, stalled = _Survey(moment), set[int]()
        if is_thorough := not clock.is_within(LOOK_AGAIN_AFTER, self._looked_at, moment.now):
            # Twice in a row, so that neither a short fault nor a change to other stock costs an order its slot.
            self._looked_at, before, self._stalled = moment.now, self._stalled, survey.stalled()
            stalled = before & self._stalled
        with_room = [
            code
            for code, head in heads.items()
            if (
                survey.free_slots(code) or survey.has_less_urgent(code, max(head.bound or 0, head.free or 0)) or stalled
            )
            and survey.takes_orders(code)
        ]
        state = with_room and (with_room, heads, dict(survey.occupants), survey.served)
        if not state or (state == self._in_vain and not is_thorough):
            return []
        unbound = _first_unbound(moment.set_aside_ids) if self._wants_unbound(survey, with_room) else []
        named = [code for code in with_room if heads[code].bound is not None]
        windows = _first_bound_to(named, moment.set_aside_ids) if named else []
        bound = _orders([key for keys in windows for key in keys or ()]) if named else []
        decisions = _decide(survey, [*unbound, *bound], stalled)
        if not decisions and len(unbound) == WINDOW:
            decisions = _decide(survey, self._further_page(), stalled)
        self._in_vain = state if not decisions and len(unbound) + len(bound) >= WINDOW else None
        return decisions

    @staticmethod
    def _wants_unbound(survey: _Survey, with_room: Sequence[str]) -> bool:
        return any(code in survey.served for code in with_room)

    def _further_page(self) -> list[Any]:
        """So that orders for one part of the site cannot hide those that another part's station could pick."""
        start = self._read_to or WINDOW
        rows = list(_pool().filter(destination=None).values_list(*COLUMNS, named=True)[start : start + WINDOW])
        self._read_to = start + WINDOW if len(rows) == WINDOW else 0
        return rows


def _decide(survey: _Survey, orders: Sequence[Any], stalled: Collection[int]) -> list[Decision]:
    if not (pool := list(survey.waiting(orders)) if orders else []):
        return []
    walls = survey.walls(stalled)
    if sum(len(wall.free_slots) for wall in walls) >= len(pool):
        survey.read_ahead(pool)
    taken = (_promise(row) for rows in survey.promised.values() for row in rows)
    admissions = islice(rules.SlotFiller(walls, pool, taken, survey).admissions(), ADMISSIONS_PER_PASS)
    return list[Decision](admissions) or [Displacement(key) for key in rules.to_displace(walls, pool)]


def carry_out(decisions: Sequence[Decision], moment: Moment) -> None:
    if displaced := [one.order for one in decisions if isinstance(one, Displacement)]:
        slots.free(displaced)
    if admissions := [one for one in decisions if isinstance(one, rules.Admission)]:
        _admit(admissions, moment)


def _admit(admissions: Sequence[rules.Admission], moment: Moment) -> None:
    passed = Counter(one.passed for one in admissions if one.passed)
    orders, journal = Rows(orders_by_key({*passed, *(one.order for one in admissions)})), Journal()
    for key, times in passed.items():
        orders[key].passed_over += times
    for one in admissions:
        order = orders[one.order]
        order.destination_id, order.slot, order.passed_over = one.station, one.slot, 0
        journal.record("order.took_slot", order_id=order.order_id, station=one.station, slot=one.slot)
    orders.save()
    journal.save()
    racks.change({key: lot for one in admissions for key, lot in one.moves.items()})
    if urgent := [one.order for one in admissions if orders[one.order].rank]:
        allocations = Allocation.objects.awaiting_a_trip().filter(order__any_of=urgent)
        trips.expedite(list(allocations.order_by("-order__priority", "-order__urgency")), orders, moment.site)
