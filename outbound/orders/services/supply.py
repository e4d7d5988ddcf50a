"""Which containers orders may take from, and what follows when that changes."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from operator import attrgetter
from typing import Any

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from dispatch.models import Task
from dispatch.states import ACTIVE_STEP, StepStatus
from outbound.deliveries.models import Handcart
from outbound.orders.models import IN_DOUBT, TASK_ORIGIN, Allocation
from outbound.orders.services import reservations, shipments
from warehouse.models import Container, Kind, Stock
from warehouse.services.floor import layout
from warehouse.services.inventory import Inventory
from warehouse.site import Site
from wes_core.db.prepared import prepared
from wes_core.events.services import Journal

ON_THE_WAY_OUT = (Kind.EXIT, Kind.BERTH, Kind.WAITING)
REVIEWED_PER_PASS = 500


def _usable() -> QuerySet[Container]:
    leaving = Task.objects.unfinished().filter(container=OuterRef("code"), end_point__kind__in=ON_THE_WAY_OUT)
    is_inside = Q(location__isnull=False) | Q(device_code__gt="")
    is_cart = Exists(Handcart.objects.in_service().filter(container=OuterRef("code")))
    containers = Container.objects.filter(is_inside, ~Exists(leaving.exclude(origin=TASK_ORIGIN)), ~is_cart, held=False)
    return containers.exclude(location__kind__in=ON_THE_WAY_OUT)


def _first_out_first(stock: QuerySet[Stock]) -> QuerySet[Stock, Any]:
    """What expires first, and then the oldest. Among equals, what needs no dig-out comes first."""
    usable = stock.filter(Exists(_usable().filter(code=OuterRef("container"))))
    is_buried = Exists(Container.objects.filter(location=OuterRef("container__location__behind")))
    soonest = F("expires_at").asc(nulls_last=True)
    ranked = usable.annotate(is_buried=is_buried).order_by(soonest, "received_at", "is_buried", "container_id", "id")
    return ranked.values_list(
        "container", "sku", "batch", "qty", "reserved", "container__location", "received_at", "expires_at", "is_buried"
    )


@prepared
def free_stock(skus: Collection[str]) -> QuerySet[Stock, Any]:
    return _first_out_first(
        Stock.objects.filter(sku__any_of=skus, reserved__lt=F("qty"), expired=False, shipped_for="")
    )


@prepared
def usable_stock(skus: Collection[str]) -> QuerySet[Stock, Any]:
    """Reserved or not."""
    return _first_out_first(Stock.objects.filter(sku__any_of=skus, expired=False, shipped_for=""))


@prepared
def contents_of_holders(skus: Collection[str]) -> QuerySet[Stock, Any]:
    """All that is in the containers which have free stock of these SKUs, expired, shipped or not."""
    holders = Stock.objects.filter(sku__any_of=skus, reserved__lt=F("qty")).values("container")
    return _first_out_first(Stock.objects.filter(Q(shipped_for="") | Q(reserved=F("qty")), container__in=holders))


@prepared
def _usable_among(codes: Collection[str]) -> QuerySet[Container, str]:
    return _usable().filter(code__any_of=codes).values_list("code", flat=True)


@prepared
def _allocation_states(codes: Collection[str]) -> QuerySet[Allocation, Any]:
    allocations = Allocation.objects.open().filter(container__any_of=codes)
    return allocations.values_list(
        "id", "order__whole_containers", "order__hold_reason", "order__order_id", "step__status"
    )


@prepared
def to_review(set_aside: Collection[str]) -> QuerySet[Container, str]:
    due = Container.objects.filter(review_due=True).exclude(code__any_of=set_aside)
    return due.order_by("code").values_list("code", flat=True)[:REVIEWED_PER_PASS]


def review(codes: Sequence[str], site: Site) -> None:
    inventory, usable = Inventory(codes, Journal()), set(_usable_among(codes))
    states, allocations = {row.id: row for row in _allocation_states(codes)}, defaultdict(list)
    for allocation in reservations.open_on(codes):
        allocations[allocation.container_id].append(allocation)
    floor = layout(site)
    shipments.review(inventory, floor)
    invalid: list[Allocation] = []
    for code in codes:
        inventory[code].review_due = False
        stock = inventory.stock_in(code)
        place = inventory[code].location_id
        if code not in usable:
            invalid += allocations[code]
        elif place and floor[place].blocked:
            # Allocating again takes this stock only if there is no other.
            invalid += [one for one in allocations[code] if not one.step_id or _has_expired(one, stock)]
        else:
            invalid += _uncovered(allocations[code], stock, states)
    # An order in doubt may have shipped, and its allocations then say where the goods were taken from.
    invalid = [one for one in invalid if not (one.revoked or states[one.id].order__hold_reason in IN_DOUBT)]
    for one in invalid:
        if _has_expired(one, inventory.stock_in(one.container_id)):
            lot = {"container_code": one.container_id, "sku": one.sku, "batch": one.batch or None, "qty": one.qty}
            inventory.journal.record("order.stock_expired", order_id=states[one.id].order__order_id, **lot)
    inventory.save()
    inventory.journal.save()
    reservations.revoke(invalid)
    reservations.update_reserved(codes)
    reservations.offer({row.sku for code in usable for row in inventory.stock_in(code)})


_goods = attrgetter("sku", "batch", "expires_at")


def _has_expired(allocation: Allocation, stock: list[Stock]) -> bool:
    """Or it never was what its order was promised, since the batch's expiry has been corrected."""
    same = [row for row in stock if (row.sku, row.batch) == (allocation.sku, allocation.batch)]
    rows = [row for row in same if row.expires_at == allocation.expires_at] or same
    return bool(rows) and all(row.expired for row in rows)


def _uncovered(allocations: list[Allocation], stock: list[Stock], states: dict[int, Any]) -> Iterator[Allocation]:
    """Where a lot no longer covers its allocations, all go, and rank decides anew who gets the rest."""
    there, allocated = Counter[Any](), Counter[Any]()
    for row in stock:
        there[_goods(row)] += 0 if row.shipped_for else row.qty
    for allocation in allocations:
        allocated[_goods(allocation)] += allocation.qty
    is_unchanged = allocated == there and not any(row.expired for row in stock)
    for allocation in allocations:
        about, key = states[allocation.id], _goods(allocation)
        # A pick that has been sent ends by its report, short if need be. Only expiry takes it back.
        is_in_hand = about.step__status in (*ACTIVE_STEP, StepStatus.FAILED)
        if about.order__whole_containers:
            if not is_unchanged:
                yield allocation
        elif _has_expired(allocation, stock) or (allocated[key] > there[key] and not is_in_hand):
            yield allocation
