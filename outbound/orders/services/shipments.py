"""Containers that counted for an order at its exit, and came back instead of leaving."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from django.db.models import F
from django.utils.translation import gettext as _

from dispatch.models import Task
from outbound.orders import alarms
from outbound.orders.models import SHIPPED, Order, OrderLine, OrderStatus
from outbound.orders.services import orders
from warehouse.layout import Layout
from warehouse.models import Kind, Stock
from warehouse.services.containers import open_inventory
from warehouse.services.floor import layout
from warehouse.services.inventory import Inventory
from wes_core.db.locks import writing
from wes_core.errors import Conflict


def _come_back(inventory: Inventory, floor: Layout) -> dict[str, list[str]]:
    """By order, the containers that stand elsewhere than at an exit, and are not on their way to one."""
    shipped_for = {
        container.code: row.shipped_for
        for container in inventory.containers
        if container.location_id and floor[container.location_id].kind != Kind.EXIT
        for row in inventory.stock_in(container.code)
        if row.shipped_for
    }
    if not shipped_for:
        return {}
    leaving = Task.objects.unfinished().filter(container__any_of=shipped_for, end_point__kind=Kind.EXIT)
    by_order = defaultdict(list)
    for code in sorted(shipped_for.keys() - set(leaving.values_list("container", flat=True))):
        by_order[shipped_for[code]].append(code)
    return by_order


def review(inventory: Inventory, floor: Layout) -> None:
    """Upstream has been told of a completed order, so only a person reopens one."""
    for container in inventory.containers:
        if container.location_id or container.left_at:  # Of one in transit, nothing is known yet.
            inventory.journal.close_alarm(alarms.shipped_subject(container.code))
    for order_id, codes in _come_back(inventory, floor).items():
        order = Order.objects.get(order_id=order_id)
        if order.status in SHIPPED:
            for code in codes:
                inventory.journal.raise_alarm(alarms.shipped_container_back(code, order_id))
        else:
            _take_back(order, codes, inventory)


@writing()
def take_back(order_id: str, by: str) -> None:
    """The containers that have come back no longer count. Their stock is free, and the order needs as much again."""
    order = Order.objects.get(order_id=order_id)
    shipped = Stock.objects.filter(container__in=order.allocations.values("container"), shipped_for=order_id)
    with open_inventory(set(shipped.values_list("container", flat=True))) as inventory:
        if codes := _come_back(inventory, layout()).get(order_id):
            _take_back(order, codes, inventory, by=by)
        elif not order.allocations.filter(picked_qty=0, revoked=True, step=None).exists():  # Or this is a repeat.
            message = _("No container of %(id)s has come back from its exit.")
            raise Conflict("nothing_came_back", message % {"id": order_id})


def _take_back(order: Order, codes: Collection[str], inventory: Inventory, **more: Any) -> None:
    for code in codes:
        for row in inventory.stock_in(code):
            row.shipped_for, row.reserved = "", 0
        inventory[code].review_due = True
        # The container may have been refilled and shipped for this order more than once.
        credited = list(order.allocations.filter(container=code, picked_qty__gt=0).order_by("id"))
        last_trip = [one for one in credited if one.task_id == credited[-1].task_id]
        for one in last_trip:
            OrderLine.objects.filter(id=one.line_id).update(picked_qty=F("picked_qty") - one.picked_qty)
        order.allocations.filter(id__any_of=[one.id for one in last_trip]).update(picked_qty=0, revoked=True)
        units = sum(one.picked_qty or 0 for one in last_trip)
        order.picked_units -= units
        inventory.journal.close_alarm(alarms.shipped_subject(code))
        inventory.journal.record("order.taken_back", order_id=order.order_id, container_code=code, units=units, **more)
    if order.status in SHIPPED:
        order.finished_at = None
        orders.change_statuses([(order, OrderStatus.OPEN)], inventory.journal, **more)
    order.allocation_due = not order.finished_at
    order.save()
