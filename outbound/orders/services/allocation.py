"""Setting stock aside for orders, by priority and then age."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any

from django.db import transaction
from django.db.models import Count, F, Q, QuerySet, Sum

from dispatch.engine_pass import Moment
from dispatch.states import Status
from dispatch.tasks.stations import Reachability, served_stations
from outbound.orders import rules
from outbound.orders.models import Allocation, Order, OrderLine, OrderStatus
from outbound.orders.services import reservations, supply, trips
from outbound.orders.services.orders import change_statuses, orders_by_key
from warehouse.services.floor import layout
from warehouse.site import Site
from wes_core import clock
from wes_core.db import bulk
from wes_core.db.prepared import prepared
from wes_core.events.services import Journal

ORDERS_PER_PASS = 50


@prepared
def due_for_allocation() -> QuerySet[Order, int]:
    due = Order.objects.filter(allocation_due=True).order_by("-priority", "created_at", "id")
    return due.values_list("id", flat=True)[:ORDERS_PER_PASS]


@prepared
def _unfilled_lines(keys: Collection[int]) -> QuerySet[OrderLine]:
    return OrderLine.objects.filter(order__any_of=keys, picked_qty__lt=F("qty")).order_by("order", "line_no")


@prepared
def _allocated(keys: Collection[int]) -> QuerySet[Allocation, Any]:
    allocations = Allocation.objects.open().filter(order__any_of=keys)
    return allocations.values_list("order", "line", "container__location").annotate(total=Sum("qty"))


@prepared
def _workloads() -> QuerySet[Allocation, Any]:
    return Allocation.objects.open().values_list("order__destination").annotate(count=Count("*"))


class _Proposal:
    """What these orders would get from the stock that is free. Nothing is written until `store`."""

    def __init__(self, keys: Collection[int], site: Site) -> None:
        self.site, self.now = site, clock.now()
        self.orders, self.lines = bulk.Rows(orders_by_key(keys)), bulk.Rows(_unfilled_lines(keys))
        self.needs: defaultdict[int, list[rules.Need]] = defaultdict(list)
        self.sources: defaultdict[int, set[str | None]] = defaultdict(set)
        allocated: Counter[int] = Counter()
        for order, line_id, location, total in _allocated(keys):
            allocated[line_id] += total
            self.sources[order].add(location)
        for line in self.lines:
            qty = line.qty - line.picked_qty - allocated[line.id]
            self.needs[line.order_id].append(rules.Need(line.id, line.sku, line.batch, qty))
        self.shares = self._share_out()

    def _share_out(self) -> dict[int, list[rules.Share]]:
        skus = {need.sku for needs in self.needs.values() for need in needs if need.qty}
        read = supply.contents_of_holders if any(order.whole_containers for order in self.orders) else supply.free_stock
        floor = layout(self.site)
        stock = sorted(
            read(skus), key=lambda row: bool(row.container__location and floor[row.container__location].blocked)
        )
        shelves = rules.FreeStock(
            [rules.Lot(row.container, row.sku, row.batch, row.qty, row.qty - row.reserved) for row in stock]
        )
        locations, shares = {row.container: row.container__location for row in stock}, {}
        for order in self.orders:
            shares[order.id] = (shelves.ship_whole if order.whole_containers else shelves.pick)(self.needs[order.id])
            self.sources[order.id] |= {locations[share.container_id] for share in shares[order.id]}
        return shares

    def shortages(self) -> dict[str, int]:
        """Each SKU that is missing, with the highest priority that misses it."""
        lowest_first = reversed([order for order in self.orders if not order.held])
        return {need.sku: order.priority for order in lowest_first for need in self.needs[order.id] if need.qty}

    def missing(self, keys: Sequence[int]) -> list[int]:
        return [sum(need.qty for need in self.needs[key]) for key in keys]

    def store(self) -> None:
        journal, allocations = Journal(), []
        for order in self.orders:
            order.allocation_due = False
            if not order.destination_id and self.sources[order.id]:
                self._choose_station(order)
            for need in self.needs[order.id]:
                self.lines[need.line].missing_qty = need.qty
            allocations += [Allocation(order_id=order.id, **share._asdict()) for share in self.shares[order.id]]
        statuses = [(order, OrderStatus.OPEN if self.sources[order.id] else OrderStatus.SHORT) for order in self.orders]
        change_statuses(statuses, journal)
        bulk.insert(allocations)
        for changed in (self.lines, self.orders, journal):
            changed.save()
        reservations.update_reserved({allocation.container_id for allocation in allocations})
        trips.expedite(allocations, self.orders, self.site)

    @cached_property
    def stations(self) -> dict[str, bool]:
        return served_stations(self.site, self.now)

    @cached_property
    def routes(self) -> Reachability:
        return Reachability(self.site, self.now)

    @cached_property
    def workload(self) -> Counter[Any]:
        return Counter(dict(_workloads()))

    def _choose_station(self, order: Order) -> None:
        def is_in_reach(station: str) -> bool:
            return all(self.routes.leads(source, station) for source in self.sources[order.id] if source)

        order.destination_id = rules.choose_station(self.stations, self.workload, is_in_reach, turn=order.id)
        self.workload[order.destination_id] += len(self.shares[order.id])


def allocate(keys: Sequence[int], site: Site) -> None:
    plan = _Proposal(keys, site)
    if not _take_over(plan, _outranked(plan.shortages())):
        plan.store()


def _take_over(plan: _Proposal, outranked: list[Allocation]) -> bool:
    """Shares the stock out again without these allocations, but only if a more urgent order gains by it."""
    if not outranked:
        return False
    keys = [order.id for order in plan.orders]
    with transaction.atomic():
        reservations.discard(outranked)
        better = _Proposal({*keys, *(allocation.order_id for allocation in outranked)}, plan.site)
        gains = better.missing(keys) < plan.missing(keys)
        if gains:
            better.store()
        transaction.set_rollback(not gains)
    return gains


def _outranked(shortages: dict[str, int]) -> list[Allocation]:
    """Allocations that a more urgent order may take over, because no work on them has begun."""
    if not any(shortages.values()):
        return []
    has_not_set_out = Q(order__whole_containers=True, task__status=Status.POOLED, task__retry_count=0)
    movable = Allocation.objects.open().filter(Q(task=None) | has_not_set_out, revoked=False, order__held=False)
    rivals = movable.filter(sku__any_of=shortages, order__priority__lt=max(shortages.values()))
    outranked = [one for one in rivals.select_related("order") if one.order.priority < shortages[one.sku]]
    # A whole container goes with all that is in it.
    whole = {one.container_id for one in outranked if one.order.whole_containers}
    return [*(one for one in outranked if one.container_id not in whole), *movable.filter(container__any_of=whole)]


def _without_a_picker(manned: Collection[str]) -> QuerySet[Order, Any]:
    begun = Allocation.objects.open().filter(task__isnull=False).values("order")
    movable = Order.objects.filter(status=OrderStatus.OPEN, held=False, end_point=None, picked_units=0).exclude(
        id__in=begun
    )
    return movable.exclude(destination__any_of=manned, destination__isnull=False).values_list("id", "destination")


def stranded(moment: Moment) -> list[int]:
    """Orders that have not begun, at a station that is disabled or has no picker, while another would do better."""
    stations = served_stations(moment.site, moment.now)
    better = [code for code, is_manned in stations.items() if is_manned] or list(stations)
    if not better:
        return []
    routes = Reachability(moment.site, moment.now)
    return [
        key
        for key, station in _without_a_picker(better)
        if not station or any(routes.leads(station, other) for other in better)
    ]


def choose_stations_again(keys: Sequence[int], moment: Moment) -> None:
    Order.objects.filter(id__any_of=keys).update(destination=None, allocation_due=True)
