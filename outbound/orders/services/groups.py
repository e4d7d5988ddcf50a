"""Holding, hurrying and rescheduling a whole group of orders."""

from collections.abc import Mapping, Sequence
from datetime import time
from typing import Any
from zoneinfo import ZoneInfo

from django.db.models import Max, QuerySet

from dispatch.models import Task
from outbound.orders.due_times import moved_cut_off
from outbound.orders.models import TASK_ORIGIN, UNFINISHED_ORDER, HoldReason, Order, OrderGroup
from outbound.orders.services import holds, orders, scheduling, trips
from warehouse.site import current_site
from wes_core import limits
from wes_core.audit import tracking
from wes_core.db.bulk import Rows
from wes_core.db.locks import writing
from wes_core.events.services import Journal, record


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


@writing()
def change(name: str, values: Mapping[str, Any], by: str) -> int:
    """`cut_off` is the group's own. The others go to its unfinished orders. Returns how many those changed."""
    if "cut_off" in values:
        set_cut_off(name, values["cut_off"], by)
    of_orders = {field: value for field, value in values.items() if field != "cut_off"}
    if count := scheduling.change(orders_of(name), of_orders, by) if of_orders else 0:
        record("order_group.rescheduled", group=name, changes=sorted(of_orders), by=by)
    return count


def set_priority(name: str, priority: int, by: str) -> int:
    return change(name, {"priority": priority}, by)


@writing()
def hurry(name: str, by: str) -> None:
    """Raises its orders just above all other unfinished work. None is lowered."""
    others = (
        Order.objects.filter(status__in=UNFINISHED_ORDER).exclude(group=name),
        Task.objects.unfinished().exclude(origin=TASK_ORIGIN),
    )
    highest = max(rows.aggregate(highest=Max("priority", default=0))["highest"] for rows in others)
    priority = min(highest + 1, limits.PRIORITY)
    scheduling.change(orders_of(name).filter(priority__lt=priority), {"priority": priority}, by)


@writing()
def set_cut_off(name: str, cut_off: time | None, by: str) -> None:
    """Creates the group if need be. Its orders without a due time of their own follow."""
    group, journal = orders.groups_named([name])[name], Journal()
    if group.cut_off == cut_off:
        return
    group.cut_off, site = cut_off, current_site()
    group.save(update_fields=["cut_off"])
    journal.record("order_group.rescheduled", group=name, changes=["cut_off"], by=by)
    rows = Rows(orders_of(name).filter(has_own_due_time=False).order_by("id"))
    for order in rows:
        if cut_off and order.due_at:
            began = max(order.created_at, order.release_at or order.created_at)
            order.due_at = moved_cut_off(cut_off, order.due_at, began, journal.now, ZoneInfo(site.timezone))
        else:
            orders.inherit_due_time(order, {name: group}, site, journal.now)
        order.judge_again()
        journal.record("order.rescheduled", **orders.schedule_of(order), by=by)
    rows.save()
    journal.save()
    trips.follow([order.id for order in rows if not order.due_at], site)


@writing()
def store(entries: Sequence[Mapping[str, Any]], by: str = "") -> list[OrderGroup]:
    """Adds or updates. Returns those that were new."""
    named = OrderGroup.objects.filter(name__any_of=[entry["name"] for entry in entries])
    known = list(named.values_list("name", flat=True))
    with tracking.watching(named):
        for entry in entries:
            set_cut_off(entry["name"], entry["cut_off"], by)
    return list(named.exclude(name__any_of=known))
