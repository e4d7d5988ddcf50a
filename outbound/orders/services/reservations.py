"""Keeping each stock row's `reserved` equal to its open allocations, and giving allocations up."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

from django.db.models import QuerySet, Sum

from dispatch.tasks.services import drop_steps
from outbound.orders.models import Allocation, Order, OrderLine
from warehouse.services.inventory import Pickable, reserve
from wes_core.db import bulk
from wes_core.db.prepared import prepared


@prepared
def _open_totals(codes: Collection[str]) -> QuerySet[Allocation, Any]:
    allocations = Allocation.objects.open().filter(container__any_of=codes)
    return allocations.values_list("container", "sku", "batch", "expires_at").annotate(total=Sum("qty"))


@prepared
def open_on(codes: Collection[str]) -> QuerySet[Allocation]:
    return Allocation.objects.open().filter(container__any_of=codes).order_by("id")


@prepared
def allocations_by_key(keys: Collection[int]) -> QuerySet[Allocation]:
    return Allocation.objects.filter(id__any_of=keys).order_by("id")


@prepared
def awaiting_for_order(key: int) -> QuerySet[Allocation]:
    return Allocation.objects.awaiting_a_trip().filter(order=key)


def open_totals(codes: Collection[str]) -> dict[Pickable, int]:
    return {row[:4]: row.total for row in _open_totals(codes)}


def update_reserved(codes: Collection[str]) -> None:
    if codes:
        reserve(codes, open_totals(codes))


def allocate_again(order_keys: Collection[int]) -> None:
    if order_keys:
        Order.objects.filter(id__any_of=order_keys, finished_at=None).update(allocation_due=True)


def offer(skus: Collection[str]) -> None:
    """Stock of these has come free, so the orders that wait for it try again."""
    if skus:
        waiting = OrderLine.objects.filter(sku__any_of=skus, missing_qty__gt=0).values("order")
        Order.objects.filter(id__in=waiting, finished_at=None, allocation_due=False).update(allocation_due=True)


def revoke(allocations: Sequence[Allocation]) -> None:
    """One that is assigned to a task is only marked. It goes when its step or task has ended."""
    discard([one for one in allocations if not one.task_id])
    assigned = bulk.Rows(one for one in allocations if one.task_id)
    for allocation in assigned:
        allocation.revoked = True
    assigned.save()
    drop_picks(allocations)


def drop_picks(allocations: Sequence[Allocation]) -> None:
    steps = defaultdict(list)
    for allocation in allocations:
        if allocation.task_id and allocation.step_id:
            steps[allocation.task_id].append(allocation.step_id)
    if steps:
        drop_steps(steps)


def discard(allocations: Sequence[Allocation]) -> None:
    bulk.delete(allocations)
    update_reserved({one.container_id for one in allocations})
    allocate_again({one.order_id for one in allocations})
    offer({one.sku for one in allocations})
