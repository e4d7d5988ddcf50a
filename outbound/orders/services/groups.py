"""Holding, hurrying and rescheduling a whole group of orders."""

from django.db.models import QuerySet

from outbound.orders.models import HoldReason, Order, OrderGroup
from outbound.orders.services import holds, scheduling
from wes_core.db.locks import writing
from wes_core.events.services import record


def orders_of(name: str) -> QuerySet[Order]:
    return Order.objects.filter(group=name, finished_at=None)


@writing()
def hold(name: str, by: str) -> None:
    """Also the orders that join it later."""
    if OrderGroup.objects.filter(name=name, held=False).update(held=True):
        record("order_group.held", group=name, by=by)
    with holds.changing(orders_of(name).filter(held_with_group=False), by) as (rows, _journal):
        for order in rows:
            order.held_with_group = True


@writing()
def release(name: str, by: str) -> None:
    if OrderGroup.objects.filter(name=name, held=True).update(held=False):
        record("order_group.released", group=name, by=by)
    holds.lift(orders_of(name), [HoldReason.GROUP], by)


def set_priority(name: str, priority: int, by: str) -> int:
    return scheduling.change(orders_of(name), {"priority": priority}, by)
