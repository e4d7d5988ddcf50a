"""What some orders would get from the stock that is free."""

from collections import Counter, defaultdict
from collections.abc import Collection
from functools import cached_property, partial
from typing import Any

from django.db.models import F, QuerySet, Sum

from dispatch.tasks.stations import OpenRoutes, Reachability, served_stations
from outbound.orders import rules
from outbound.orders.models import Allocation, OnShort, Order, OrderLine, OrderStatus
from outbound.orders.services import reservations, supply, trips
from outbound.orders.services.orders import change_statuses, orders_by_key
from warehouse.models import Kind
from warehouse.services.container_types import ContainerTypes
from warehouse.services.floor import layout
from warehouse.site import Site
from wes_core import clock
from wes_core.db import bulk
from wes_core.db.prepared import prepared
from wes_core.events.services import Journal


@prepared
def _unfilled_lines(keys: Collection[int]) -> QuerySet[OrderLine]:
    return OrderLine.objects.filter(order__any_of=keys, picked_qty__lt=F("qty")).order_by("order", "line_no")


@prepared
def _allocated(keys: Collection[int]) -> QuerySet[Allocation, Any]:
    allocations = Allocation.objects.open().filter(order__any_of=keys)
    return allocations.values_list("order", "line", "container", "container__location", "qty", "task")


@prepared
def _named_by_other_orders(skus: Collection[str], keys: Collection[int]) -> QuerySet[OrderLine, Any]:
    due = Order.objects.filter(allocation_due=True).exclude(id__any_of=keys)
    lines = OrderLine.objects.filter(order__in=due, sku__any_of=skus, batch__gt="")
    return lines.values_list("sku", "batch").annotate(total=Sum(F("qty") - F("picked_qty")))


class Proposal:
    """Nothing is written until `store`."""

    def __init__(self, keys: Collection[int], site: Site) -> None:
        self.site, self.now, self.floor = site, clock.now(), layout(site)
        self.orders, self.lines = bulk.Rows(orders_by_key(keys)), bulk.Rows(_unfilled_lines(keys))
        self.needs: defaultdict[int, list[rules.Need]] = defaultdict(list)
        # By order, the container and the quantity of each allocation, old or proposed.
        self.sources: defaultdict[int, list[tuple[str, int]]] = defaultdict(list)
        self.shares: dict[int, list[rules.Share]] = {}
        self._types = ContainerTypes(self.floor)
        self._locations: dict[str, str | None] = {}
        # By order, its destination. In the pool it is a station that all its stock should reach, and is not stored.
        self._ends: dict[int, str | None] = {}
        self._withheld: set[int] = set()  # They want all or nothing, and there is not all.
        self._in_hand: set[int] = set()
        allocated: Counter[int] = Counter()
        for order, line_id, container, location, qty, task in _allocated(keys):
            allocated[line_id] += qty
            self.sources[order].append((container, qty))
            self._locations[container] = location
            if task:
                self._in_hand.add(order)
        for line in self.lines:
            qty = max(0, line.qty - line.picked_qty - allocated[line.id])
            self.needs[line.order_id].append(rules.Need(line.id, line.sku, line.batch, qty))
        self.unallocated = self.missing()
        self.stock = self._read_stock()
        for order in self.orders:
            self._serve(order)

    def _read_stock(self) -> rules.FreeStock:
        needs = [need for needs in self.needs.values() for need in needs if need.qty]
        read = supply.contents_of_holders if any(order.whole_containers for order in self.orders) else supply.free_stock
        rows = sorted(
            read({need.sku for need in needs}),
            key=lambda row: bool(row.container__location and self.floor[row.container__location].blocked),
        )
        self._locations |= {row.container: row.container__location for row in rows}
        named: Counter[tuple[str, str]] = Counter()
        if in_batches := {row.sku for row in rows if row.batch}:
            others = _named_by_other_orders(in_batches, list(self.needs))
            named.update({(sku, batch): total for sku, batch, total in others})
        for need in needs:
            named[need.sku, need.batch] += need.qty if need.batch else 0
        lots = [
            rules.Lot(row.container, row.sku, row.batch, row.qty, self._free_in(row), row.received_at, row.expires_at)
            for row in rows
        ]
        self._types.announce(self._locations)
        return rules.FreeStock(lots, named)

    def _free_in(self, row: Any) -> int:
        return 0 if row.expires_at and row.expires_at <= self.now else int(row.qty - row.reserved)

    def _serve(self, order: Order) -> None:
        needs, sources = self.needs[order.id], self.sources[order.id]
        end = self._ends[order.id] = order.destination_id or self._best_station(order)
        if not order.whole_containers:
            shares = self.stock.pick(needs, self._reach(self._open_routes, end))
        elif end and self.floor[end].kind == Kind.EXIT:
            shares = self.stock.ship_whole(needs, self._reach(self._open_routes, end))
        else:
            shares = []  # The exit has become something else, where nothing would ever leave.
        has_begun = order.picked_units or order.id in self._in_hand
        if order.on_short == OnShort.ALL_OR_NOTHING and not has_begun and any(need.qty for need in needs):
            self.stock.take_back(shares, needs)
            self._withheld.add(order.id)
            shares = []
            sources.clear()
        self.shares[order.id] = shares
        sources += [(share.container_id, share.qty) for share in shares]

    @cached_property
    def _stations(self) -> dict[str, bool]:
        return served_stations(self.site, self.now)

    @cached_property
    def _open_routes(self) -> OpenRoutes:
        return OpenRoutes(self.site, self.now)

    @cached_property
    def _all_routes(self) -> Reachability:
        return Reachability(self.site, self.now)

    def _reach(self, routes: OpenRoutes | Reachability, end: str | None) -> rules.Reach:
        def reaches(container: str) -> bool:
            start = self._locations[container]
            return not end or (self._types.fits(container, end) and (not start or routes.leads(start, end)))

        return reaches

    def _best_station(self, order: Order) -> str | None:
        if len(self._stations) < 2:
            return next(iter(self._stations), None)
        return min(self._stations, key=partial(self._prospect, order))

    def _prospect(self, order: Order, station: str) -> rules.Prospect:
        def outlook(routes: OpenRoutes | Reachability) -> tuple[int, int]:
            missing, youth = self.stock.outlook(self.needs[order.id], reach := self._reach(routes, station))
            return missing + sum(qty for container, qty in self.sources[order.id] if not reach(container)), youth

        cut_off, youth = outlook(self._open_routes)
        without_route = cut_off and outlook(self._all_routes)[0]
        return rules.Prospect(cut_off, without_route, not self._stations[station], youth)

    def missing(self) -> dict[int, int]:
        """By order, in rank: the units that it goes without."""
        lacking = {order.id: sum(need.qty for need in self.needs[order.id]) for order in self.orders}
        return lacking | {key: self.unallocated[key] for key in self._withheld}

    def units_in_reach(self) -> int:
        reaches = ((order, self._reach(self._open_routes, self._ends[order.id])) for order in self.orders)
        return sum(qty for order, reach in reaches for container, qty in self.sources[order.id] if reach(container))

    def store(self, still_due: Collection[int] = ()) -> None:
        journal, allocations = Journal(), []
        for order in self.orders:
            order.allocation_due = order.id in still_due
            for need in self.needs[order.id]:
                self.lines[need.line].missing_qty = need.qty
            allocations += [Allocation(order_id=order.id, **share._asdict()) for share in self.shares[order.id]]
        statuses = [(order, OrderStatus.OPEN if self.sources[order.id] else OrderStatus.SHORT) for order in self.orders]
        self.lines.save()
        change_statuses(statuses, journal)
        bulk.insert(allocations)
        self.orders.save()
        journal.save()
        reservations.update_reserved({allocation.container_id for allocation in allocations})
        if self._withheld:
            reservations.discard(list(Allocation.objects.open().filter(order__any_of=self._withheld)))
        under_way = {order.id for order in self.orders if order.slot or order.whole_containers}
        trips.expedite([one for one in allocations if one.order_id in under_way], self.orders, self.site)
