"""Changing the priority, times and group of orders at any time before they end."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from outbound.orders.models import Order, OrderGroup, OrderLine
from outbound.orders.services import holds, orders, reservations, trips
from warehouse.site import Site, current_site
from wes_core.db.locks import writing
from wes_core.errors import Conflict

FIELDS = ("priority", "due_at", "release_at", "group")


def own_values(order: Order) -> dict[str, Any]:
    due_at = order.due_at if order.has_own_due_time else None
    return {"priority": order.priority, "due_at": due_at, "release_at": order.release_at, "group": order.group_id}


def _comparable(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value.timestamp() if isinstance(value, datetime) else value or None for name, value in values.items()}


@writing()
def change(chosen: QuerySet[Order], values: Mapping[str, Any], by: str) -> int:
    """`values` has any of `FIELDS`. Finished orders are left alone. Returns how many orders that changed."""
    site, changed, reranked, raised = current_site(), 0, [], []
    with holds.changing(chosen, by) as (rows, journal):
        groups = orders.groups_named({values.get("group", order.group_id) for order in rows})
        for order in rows:
            own, before = own_values(order), orders.schedule_of(order)
            _apply(order, values, groups, site, journal.now)
            if own_values(order) == own:
                continue
            changed += 1
            order.as_submitted = order.as_submitted or _comparable(own)
            journal.record("order.rescheduled", **(after := orders.schedule_of(order)), by=by)
            if after["due_at"] != before["due_at"]:
                order.judge_again()
            if order.priority > own["priority"]:
                raised.append(order.id)
            if order.priority != own["priority"] or not order.due_at:
                reranked.append(order.id)
    # They may now take stock from orders that they outrank.
    lacking = OrderLine.objects.filter(order__any_of=raised, missing_qty__gt=0)
    reservations.allocate_again(set(lacking.values_list("order", flat=True)))
    trips.follow(reranked, site, with_priority="priority" in values)
    return changed


def _apply(
    order: Order, values: Mapping[str, Any], groups: Mapping[str, OrderGroup], site: Site, now: datetime
) -> None:
    before = order.group_id, order.release_at, order.has_own_due_time
    order.priority = values.get("priority", order.priority)
    order.release_at = values.get("release_at", order.release_at)
    if "due_at" in values:
        order.due_at, order.has_own_due_time = values["due_at"] or order.due_at, bool(values["due_at"])
    if (group := values.get("group", order.group_id) or None) != order.group_id:
        order.group_id, order.held_with_group = group, bool(group and groups[group].held)
    if (order.group_id, order.release_at, order.has_own_due_time) != before:
        orders.inherit_due_time(order, groups, site, now)


@writing()
def change_one(order_id: str, values: Mapping[str, Any], by: str) -> None:
    """A repeat that finds the order finished as it asks is no error."""
    order = (chosen := Order.objects.filter(order_id=order_id)).get()
    if order.finished_at and not _comparable(values).items() <= _comparable(own_values(order)).items():
        raise Conflict("order_finished", _("%(id)s is already completed or cancelled.") % {"id": order_id})
    change(chosen, values, by)


@writing()
def follow_source(body: Mapping[str, Any], by: str) -> None:
    """Takes over what the source has changed since its last version. What people changed here stays otherwise."""
    if not (order := (chosen := Order.objects.filter(order_id=body["order_id"], finished_at=None)).first()):
        return
    sent = {name: body.get(name) for name in FIELDS}
    before, now = order.as_submitted or _comparable(own_values(order)), _comparable(sent)
    if news := {name: sent[name] for name in FIELDS if now[name] != before[name]}:
        change(chosen, news, by)
        chosen.update(as_submitted=now)
