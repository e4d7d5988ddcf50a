"""Changing the priority, times and group of orders at any time before they end."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from django.db.models import QuerySet

from outbound.orders.models import Order, OrderGroup
from outbound.orders.services import holds, orders
from warehouse.site import Site, current_site


def change(chosen: QuerySet[Order], values: Mapping[str, Any], by: str) -> int:
    """`values` has any of `priority`, `due_at`, `release_at` and `group`. Returns how many orders that changed."""
    with holds.changing(chosen, by) as (rows, journal):
        site, changed = current_site(), []
        groups = orders.groups_named({values.get("group", order.group_id) for order in rows})
        for order in rows:
            before = orders.schedule_of(order)
            _apply(order, values, groups, site, journal.now)
            if (after := orders.schedule_of(order)) != before:
                journal.record("order.rescheduled", **after, by=by)
                changed.append(order)
    return len(changed)


def _apply(
    order: Order, values: Mapping[str, Any], groups: Mapping[str, OrderGroup], site: Site, now: datetime
) -> None:
    before = order.group_id, order.release_at, order.has_own_due_time
    order.priority = values.get("priority", order.priority)
    order.release_at = values.get("release_at", order.release_at)
    if "due_at" in values:
        order.due_at, order.has_own_due_time = values["due_at"], bool(values["due_at"])
    if (group := values.get("group", order.group_id) or None) != order.group_id:
        order.group_id, order.held_with_group = group, bool(group and groups[group].held)
    if (order.group_id, order.release_at, order.has_own_due_time) != before:
        orders.inherit_due_time(order, groups, site, now)
