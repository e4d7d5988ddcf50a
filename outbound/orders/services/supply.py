"""Which containers orders may take from, and what follows when that changes."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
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


def _oldest_first(stock: QuerySet[Stock]) -> QuerySet[Stock, Any]:
    """Among equally old stock, what needs no dig-out comes first."""
    usable = stock.filter(Exists(_usable().filter(code=OuterRef("container"))), shipped_for="")
    is_buried = Exists(Container.objects.filter(location=OuterRef("container__location__behind")))
    ranked = usable.annotate(is_buried=is_buried).order_by("received_at", "is_buried", "container_id", "id")
    return ranked.values_list(
        "container", "sku", "batch", "qty", "reserved", "container__location", "received_at", "is_buried"
    )


@prepared
def free_stock(skus: Collection[str]) -> QuerySet[Stock, Any]:
    return _oldest_first(Stock.objects.filter(sku__any_of=skus, reserved__lt=F("qty")))


@prepared
def usable_stock(skus: Collection[str]) -> QuerySet[Stock, Any]:
    """Reserved or not."""
    return _oldest_first(Stock.objects.filter(sku__any_of=skus))


@prepared
def contents_of_holders(skus: Collection[str]) -> QuerySet[Stock, Any]:
    """All that is in the containers which have free stock of these SKUs."""
    holders = Stock.objects.filter(sku__any_of=skus, reserved__lt=F("qty")).values("container")
    return _oldest_first(Stock.objects.filter(container__in=holders))


@prepared
def _usable_among(codes: Collection[str]) -> QuerySet[Container, str]:
    return _usable().filter(code__any_of=codes).values_list("code", flat=True)


@prepared
def _allocation_states(codes: Collection[str]) -> QuerySet[Allocation, Any]:
    allocations = Allocation.objects.open().filter(container__any_of=codes)
    return allocations.values_list("id", "order__whole_containers", "order__hold_reason", "step__status")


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
            invalid += [allocation for allocation in allocations[code] if not allocation.step_id]
        else:
            invalid += _uncovered(allocations[code], stock, states)
    inventory.save()
    inventory.journal.save()
    # An order in doubt may have shipped, and its allocations then say where the goods were taken from.
    reservations.revoke([one for one in invalid if not (one.revoked or states[one.id].order__hold_reason in IN_DOUBT)])
    reservations.update_reserved(codes)
    reservations.offer({row.sku for code in usable for row in inventory.stock_in(code)})


def _uncovered(allocations: list[Allocation], stock: list[Stock], states: dict[int, Any]) -> Iterator[Allocation]:
    """Where a row no longer covers its allocations, all go, and rank decides anew who gets the rest."""
    there, allocated = {(row.sku, row.batch): row.qty for row in stock}, Counter[tuple[str, str]]()
    for allocation in allocations:
        allocated[allocation.sku, allocation.batch] += allocation.qty
    is_unchanged = allocated == there
    for allocation in allocations:
        about, key = states[allocation.id], (allocation.sku, allocation.batch)
        if about.order__whole_containers:
            if not is_unchanged:
                yield allocation
        # A pick that has been sent ends by its report, short if need be.
        elif allocated[key] > there.get(key, 0) and about.step__status not in (*ACTIVE_STEP, StepStatus.FAILED):
            yield allocation
