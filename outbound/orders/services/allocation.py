"""Setting stock aside for orders, by priority and then age, and sharing it out again where that helps."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from dispatch.assignment.rules.waits import Cause
from dispatch.engine_pass import Moment
from dispatch.models import Step
from dispatch.states import Status, StepStatus
from dispatch.tasks.stations import OpenRoutes, served_stations
from outbound.orders import rules
from outbound.orders.models import IN_THE_POOL, Allocation, Order
from outbound.orders.services import reservations, stations, supply
from outbound.orders.services.proposal import Proposal
from outbound.stations.services import pool, slots
from warehouse.models import Stock
from warehouse.services.container_types import ContainerTypes
from warehouse.services.floor import layout
from warehouse.site import Site
from wes_core.db import bulk
from wes_core.db.prepared import prepared

ORDERS_PER_PASS = 50
CUT_OFF = (Cause.NO_WAY, Cause.NO_VEHICLE_REACHES, Cause.BLOCKED, Cause.WAY_BLOCKED, Cause.DISABLED, Cause.WRONG_TYPE)


@prepared
def due_for_allocation(set_aside: Collection[int]) -> QuerySet[Order, int]:
    due = Order.objects.filter(allocation_due=True).exclude(id__any_of=set_aside)
    return due.order_by("-priority", "created_at", "id").values_list("id", flat=True)[:ORDERS_PER_PASS]


def allocate(keys: Sequence[int], site: Site) -> None:
    plan = Proposal(keys, site)
    if not _take_over(plan, _rivals(plan)):
        plan.store()


def _movable() -> QuerySet[Allocation]:
    """Allocations on which no work has begun, the least urgent first."""
    has_not_set_out = Q(order__whole_containers=True, task__status=Status.POOLED, task__retry_count=0)
    movable = Allocation.objects.open().filter(Q(task=None) | has_not_set_out, revoked=False, order__held=False)
    return movable.order_by("order__priority", "-order__created_at", "-id")


def _propose_without(allocations: Sequence[Allocation], keys: Collection[int], site: Site) -> Proposal:
    """Call in a savepoint, and roll that back unless the proposal is stored."""
    bulk.delete(allocations)
    reservations.update_reserved({one.container_id for one in allocations})
    return Proposal({*keys, *(one.order_id for one in allocations)}, site)


def _store_instead(better: Proposal, replaced: Sequence[Allocation], still_due: Collection[int] = ()) -> None:
    better.store(still_due)
    reservations.offer({sku for sku in {one.sku for one in replaced} if better.stock.free(sku)})


# Stock that another order has


def _take_over(plan: Proposal, rivals: Sequence[Allocation]) -> bool:
    """Shares the stock out again without these allocations, if an order gains and none that ranks before it loses."""
    if not rivals:
        return False
    given_up: Counter[int] = Counter()
    for one in rivals:
        given_up[one.order_id] += one.qty
    with transaction.atomic():
        better = _propose_without(rivals, planned := plan.missing(), plan.site)
        after = better.missing()
        before = [planned.get(key, better.unallocated[key] - given_up[key]) for key in after]
        gains = list(after.values()) < before and any(after[key] < planned[key] for key in planned)
        if gains:
            # Only so many rivals were read, so an urgent order that is short now may find others.
            _store_instead(better, rivals, {order.id for order in better.orders if order.priority and after[order.id]})
        transaction.set_rollback(not gains)
    return gains


def _rivals(plan: Proposal) -> list[Allocation]:
    """As many allocations as could make up for what the plan is short of."""
    short = [(order, need) for order in plan.orders if not order.held for need in plan.needs[order.id] if need.qty]
    urgent = [(order, need) for order, need in short if order.priority]
    found: dict[int, Allocation] = {}
    if for_exits := [(order, need) for order, need in urgent if order.whole_containers]:
        found |= {one.id: one for one in _outranked_containers(for_exits)}
    searches = [*_outranked([pair for pair in urgent if not pair[0].whole_containers]), *_exchangeable(short, plan)]
    for candidates, units in searches:
        rows = (one for one in candidates.iterator(chunk_size=100) if one.id not in found)
        while units > 0 and (one := next(rows, None)):
            found[one.id], units = one, units - one.qty
    if found:
        # A whole container goes with all that is in it.
        whole = _movable().filter(container__any_of={one.container_id for one in found.values()})
        found |= {one.id: one for one in whole.filter(order__whole_containers=True)}
    return list(found.values())


Shortages = Sequence[tuple[Order, rules.Need]]  # The most urgent first.
Search = tuple[QuerySet[Allocation], int]  # Where to look, and for how many units.


def _by_lot(short: Shortages) -> dict[tuple[str, str], tuple[int, int]]:
    """By SKU and batch, named batches first: the units missing, and the highest priority that misses them."""
    totals: dict[tuple[str, str], tuple[int, int]] = {}
    for order, need in sorted(short, key=lambda pair: not pair[1].batch):
        units, priority = totals.get((need.sku, need.batch), (0, order.priority))
        totals[need.sku, need.batch] = units + need.qty, priority
    return totals


def _outranked(short: Shortages) -> Iterator[Search]:
    if not short:
        return
    lower = _movable().filter(
        sku__any_of={need.sku for _order, need in short}, order__priority__lt=short[0][0].priority
    )
    contested = set(lower.order_by().values_list("sku", flat=True).distinct())
    for (sku, batch), (units, priority) in _by_lot(short).items():
        if sku in contested:
            yield _movable().filter(Q(batch=batch) if batch else Q(), sku=sku, order__priority__lt=priority), units


def _exchangeable(short: Shortages, plan: Proposal) -> Iterator[Search]:
    """A line that takes any batch can give up the one that another line names, while other batches are free."""
    for (sku, batch), (units, _priority) in _by_lot(short).items():
        if batch and (free := plan.stock.free(sku)):
            yield _movable().filter(sku=sku, batch=batch, line__batch=""), min(units, free)


def _outranked_containers(short: Shortages) -> QuerySet[Allocation]:
    """All the allocations in containers that less urgent orders have, and that might go to an exit whole."""
    most: defaultdict[int, int] = defaultdict(int)
    for order, need in short:
        most[order.id] += need.qty
    skus, batches = {need.sku for _order, need in short}, {need.batch for _order, need in short}
    lower = _movable().filter(order__priority__lt=short[0][0].priority)
    fits = Q(sku__any_of=skus, qty__lte=max(most.values())) & (Q() if "" in batches else Q(batch__any_of=batches))
    other_goods = Stock.objects.filter(container=OuterRef("container")).exclude(fits)
    kept = (
        Allocation.objects.open()
        .filter(container=OuterRef("container"))
        .exclude(Exists(lower.filter(id=OuterRef("id"))))
    )
    candidates = lower.filter(~Exists(other_goods), ~Exists(kept), sku__any_of=skus).values_list("container", flat=True)
    return lower.filter(container__any_of=set(candidates[: rules.SEARCHED_CONTAINERS]))


# Stock that cannot be fetched


@prepared
def _stuck() -> QuerySet[Allocation, Any]:
    steps = Step.objects.filter(status=StepStatus.DUE, waiting_cause__in=CUT_OFF, is_return=False)
    allocations = _movable().filter(container__in=steps.values("container"), container__location__isnull=False)
    return allocations.values_list("id", "sku", "line__batch", "container", "container__location", "order__destination")


@prepared
def _first_in_the_pool() -> QuerySet[Allocation, Any]:
    first = Order.objects.filter(IN_THE_POOL, destination=None).order_by(*pool.RANK).values("id")[: pool.WINDOW]
    allocations = _movable().filter(order__in=first, container__location__isnull=False)
    return allocations.values_list("id", "sku", "line__batch", "container", "container__location", "order__destination")


def out_of_reach(moment: Moment) -> list[int]:
    """Allocations that no open route serves, where other stock or another station might do."""
    floor = layout(moment.site)
    # An order in the pool has no trip that could show it to be stuck.
    if not (
        stuck := [
            *_stuck(),
            *(() if floor.unblocked is floor and not floor.has_container_types else _first_in_the_pool()),
        ]
    ):
        return []
    routes, served = OpenRoutes(moment.site, moment.now), served_stations(moment.site, moment.now)

    types, has_route = ContainerTypes(floor), cache(routes.leads)

    def leads(row: Any, end: str | None) -> bool:
        ends = (code for code in ([end] if end else served) if types.fits(row.container, code))
        return any(has_route(row.container__location, code) for code in ends)

    types.announce([one.container for one in stuck])
    stuck = [one for one in stuck if not leads(one, one.order__destination)]
    free, lots = defaultdict(list), supply.free_stock({one.sku for one in stuck})
    types.announce(row.container for row in lots)
    for row in lots:
        for batch in ("", row.batch) if row.container__location else ():
            free[row.sku, batch].append(row)

    @cache
    def has_other_stock(sku: str, batch: str, end: str | None) -> bool:
        return any(leads(row, end) for row in free[sku, batch])

    return sorted(
        {
            one.id
            for one in stuck
            if has_other_stock(one.sku, one.line__batch, one.order__destination)
            or (one.order__destination in served and leads(one, None))
        }
    )


def allocate_within_reach(allocation_keys: Sequence[int], moment: Moment) -> None:
    codes = {one.container_id for one in reservations.allocations_by_key(allocation_keys)}
    # A whole container goes with all that is in it, so it is given up as a whole.
    whole = Q(container__any_of=codes, order__whole_containers=True)
    stuck = list(_movable().filter(Q(id__any_of=allocation_keys) | whole))
    keys = {one.order_id for one in stuck}
    before = Proposal(keys, moment.site).units_in_reach()
    with transaction.atomic():
        may_leave = stations.not_begun().filter(id__any_of=keys).exclude(id__in=stations.with_picks())
        slots.free(list(may_leave.values_list("id", flat=True)))
        better = _propose_without(stuck, keys, moment.site)
        if gains := better.units_in_reach() > before:
            _store_instead(better, stuck)
        transaction.set_rollback(not gains)
