"""What is in each tote, as packing is told."""

from collections import Counter, defaultdict
from collections.abc import Collection
from typing import Any

from django.db.models import QuerySet

from outbound.orders.models import Allocation
from outbound.stations.models import PutBack, Tote
from wes_core.db.prepared import prepared

FIELDS = ("line_no", "line_ref", "sku", "batch")


@prepared
def totes_of(order_keys: Collection[int]) -> QuerySet[Tote]:
    return Tote.objects.filter(order__any_of=order_keys).order_by("id")


def asked_back(order_keys: Collection[int]) -> Counter[int | None]:
    """By allocation, the picked units that no longer count for its order."""
    units = Counter[int | None]()
    for key, qty in PutBack.objects.filter(order__any_of=order_keys).values_list("allocation", "qty"):
        units[key] += qty
    return units


def tote_contents(order_keys: Collection[int]) -> dict[int, list[dict[str, Any]]]:
    """By tote, what counts for its order. Goods that are to be put back are not among it."""
    units, returned = defaultdict[int, Counter[tuple[Any, ...]]](Counter), asked_back(order_keys)
    picked = Allocation.objects.filter(order__any_of=order_keys, tote__isnull=False).order_by("line__line_no", "id")
    columns = ("id", "tote", "picked_qty", "line__line_no", "line__line_ref", "sku", "batch")
    for key, tote, qty, *lot in picked.values_list(*columns):
        units[tote][tuple(lot)] += qty - returned[key]
    return {
        tote: [
            {name: value or None for name, value in zip(FIELDS, lot, strict=True)} | {"qty": qty}
            for lot, qty in (+lots).items()
        ]
        for tote, lots in units.items()
    }


def totes_by_order(order_keys: Collection[int]) -> defaultdict[int, list[dict[str, Any]]]:
    found = defaultdict(list)
    if order_keys and (totes := totes_of(order_keys)):
        contents = tote_contents({tote.order_id for tote in totes})
        for tote in totes:
            if lines := contents.get(tote.id):
                found[tote.order_id].append({"code": tote.code, "lines": lines})
    return found
