"""Taking orders in, and ending them."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any
from zoneinfo import ZoneInfo

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from outbound.orders import alarms
from outbound.orders.due_times import next_cut_off
from outbound.orders.models import (
    FINISHED,
    RANK,
    SHIPPED,
    Allocation,
    HoldReason,
    IntakeHold,
    OnShort,
    Order,
    OrderGroup,
    OrderLine,
    OrderStatus,
)
from outbound.orders.services.pruning import pruned_among
from outbound.orders.services.reservations import revoke
from outbound.stations.services import put_backs
from outbound.stations.services.contents import totes_by_order
from warehouse.layout import Layout
from warehouse.models import Kind
from warehouse.products.models import Sku
from warehouse.services.floor import layout, place_named
from warehouse.site import Site, current_site
from wes_core import idempotency, limits
from wes_core.audit import tracking
from wes_core.db import bulk
from wes_core.db.locks import writing
from wes_core.db.prepared import prepared
from wes_core.errors import BadInput, Conflict, TooLarge
from wes_core.events.services import Journal

STATUS_EVENTS = {
    OrderStatus.OPEN: "order.resumed",
    OrderStatus.SHORT: "order.short",
    OrderStatus.COMPLETED: "order.completed",
    OrderStatus.CLOSED: "order.closed",
    OrderStatus.CANCELED: "order.canceled",
}
EVENT_LINE = ("line_no", "line_ref", "sku", "batch", "qty", "picked_qty", "missing_qty", "attributes")


@prepared
def orders_by_key(keys: Collection[int]) -> QuerySet[Order]:
    return Order.objects.filter(id__any_of=keys).order_by(*RANK)


@prepared
def _line_totals(keys: Collection[int]) -> QuerySet[OrderLine, Any]:
    lines = OrderLine.objects.filter(order__any_of=keys).order_by("order", "line_no")
    return lines.values_list("order", *EVENT_LINE)


@prepared
def _listed(skus: Collection[str]) -> QuerySet[Sku, str]:
    return Sku.objects.filter(sku__any_of=skus).values_list("sku", flat=True)


def fingerprint(body: dict[str, Any]) -> str:
    """The same order is the same by whichever way, and whenever, it comes."""
    lines = [(line["sku"], line["batch"], line["qty"]) for line in body["lines"]]
    more = {name: body[name] for name in ("on_short", "attributes") if body.get(name) not in (None, {}, OnShort.WAIT)}
    more |= {name: int(body[name].timestamp()) for name in ("due_at", "release_at") if body.get(name)}
    more |= {"group": body["group"]} if body.get("group") else {}
    for at, line in enumerate(body["lines"]):
        more |= {f"{name} {at}": line[name] for name in ("line_ref", "attributes") if line.get(name)}
    return idempotency.fingerprint([body["priority"], body["end_point"], lines, *([more] if more else [])])


def stored_fingerprints(order_ids: Collection[str]) -> dict[str, str]:
    """Of pruned orders too. Those are read last, so that one which is pruned meanwhile is not missed."""
    return _fingerprints(order_ids) | {key: one.fingerprint for key, one in pruned_among(order_ids).items()}


def _fingerprints(order_ids: Collection[str]) -> dict[str, str]:
    return dict(Order.objects.filter(order_id__any_of=order_ids).values_list("order_id", "fingerprint"))


def check_end_point(floor: Layout, code: str) -> None:
    if code and place_named(floor, code).kind not in (Kind.STATION, Kind.EXIT):
        raise BadInput("bad_end_point", _("%(code)s is neither a station nor an exit.") % {"code": code})


def submit(bodies: Sequence[dict[str, Any]]) -> list[Order]:
    """All or none. Returns those that were new. A body may add `created_at`, from which its age counts."""
    if sum(len(body["lines"]) for body in bodies) > limits.LINES_PER_REQUEST:
        message = _("One request may have %(most)d order lines.") % {"most": limits.LINES_PER_REQUEST}
        raise TooLarge("too_many_items", message)
    keyed = [(body["order_id"], fingerprint(body)) for body in bodies]
    with writing():
        site, journal = current_site(), Journal()
        floor = layout(site)
        for body in bodies:
            check_end_point(floor, body["end_point"])
        order_ids = [order_id for order_id, _body in keyed]
        pruned = dict.fromkeys(pruned_among(order_ids), idempotency.PRUNED)
        new = idempotency.new_positions(keyed, _fingerprints(order_ids) | pruned)
        skus = {line["sku"] for at in new for line in bodies[at]["lines"]}
        unlisted = skus.difference(_listed(skus))
        groups = groups_named({bodies[at].get("group") for at in new})
        orders = [_order(bodies[at], keyed[at][1], floor, groups, journal.now) for at in new]
        for order, at in zip(orders, new, strict=True):
            inherit_due_time(order, groups, site, order.created_at)
            order.judge_again()
            flagged = sorted(unlisted.intersection(line["sku"] for line in bodies[at]["lines"]))
            journal.record("order.created", **schedule_of(order), units=order.units, unlisted_skus=flagged)
        if site.paused and (hold := IntakeHold.objects.first()):
            put_in_doubt(orders, hold.reason, journal)
        for order in orders:
            update_hold(order, journal)
            # Stock is promised at the release time, so that tomorrow's orders take none from today's.
            order.allocation_due = order.hold_reason != HoldReason.RELEASE_TIME
        Order.objects.bulk_create(orders)
        bulk.insert(
            [
                OrderLine(order_id=order.id, line_no=line_no, **line)
                for order, at in zip(orders, new, strict=True)
                for line_no, line in enumerate(bodies[at]["lines"], 1)
            ]
        )
        journal.save()
        tracking.added(orders)
    return orders


def groups_named(names: Collection[str | None]) -> dict[str, OrderGroup]:
    """Creates those that are new."""
    if not (wanted := {name for name in names if name}):
        return {}
    groups = {group.name: group for group in OrderGroup.objects.filter(name__any_of=wanted)}
    new = OrderGroup.objects.bulk_create([OrderGroup(name=name) for name in sorted(wanted - groups.keys())])
    return groups | {group.name: group for group in new}


def inherit_due_time(order: Order, groups: Mapping[str, OrderGroup], site: Site, since: datetime) -> None:
    """Unless it has its own: its group's first cut-off after `since` and after its release time."""
    if not order.has_own_due_time:
        cut_off = groups[order.group_id].cut_off if order.group_id else None
        after = max(since, order.release_at or since)
        order.due_at = next_cut_off(cut_off, after, ZoneInfo(site.timezone)) if cut_off else None


def schedule_of(order: Order) -> dict[str, Any]:
    """For events."""
    times = {"due_at": order.due_at, "release_at": order.release_at}
    told = {name: at and at.astimezone(UTC).isoformat().replace("+00:00", "Z") for name, at in times.items()}
    return {"order_id": order.order_id, "priority": order.priority, "group": order.group_id, **told}


def _order(
    body: dict[str, Any], fingerprint: str, floor: Layout, groups: Mapping[str, OrderGroup], now: datetime
) -> Order:
    end, units = body["end_point"] or None, sum(line["qty"] for line in body["lines"])
    group = body.get("group") or None
    return Order(
        order_id=body["order_id"],
        fingerprint=fingerprint,
        priority=body["priority"],
        end_point_id=end,
        destination_id=end,
        whole_containers=bool(end and floor[end].kind == Kind.EXIT),
        on_short=body.get("on_short") or OnShort.WAIT,
        attributes=body.get("attributes") or None,
        units=units,
        created_at=body.get("created_at") or now,
        due_at=body.get("due_at"),
        has_own_due_time=bool(body.get("due_at")),
        release_at=body.get("release_at"),
        group_id=group,
        held_with_group=bool(group and groups[group].held),
    )


def held_by_restore() -> QuerySet[Order]:
    return Order.objects.filter(held=True, hold_reason=HoldReason.RESTORE)


def put_in_doubt(orders: Sequence[Order], reason: str, journal: Journal) -> None:
    """The caller stores the orders."""
    for order in orders:
        order.held, order.hold_reason = True, reason
        journal.record("order.held", order_id=order.order_id, reason=reason)
    if orders and reason == HoldReason.RESTORE:
        journal.raise_alarm(alarms.orders_held())


def update_hold(order: Order, journal: Journal, by: str = "") -> None:
    """Makes `held` and `hold_reason` follow from the holds that it has. The caller stores the order."""
    reason = next(iter(order.holds(journal.now)), "")
    if reason and reason != order.hold_reason:
        journal.record("order.held", order_id=order.order_id, reason=reason, **({"by": by} if by else {}))
    elif order.held and not reason:
        journal.record("order.released", order_id=order.order_id, by=by)
        order.allocation_due = True
        order.judge_again()
    order.held, order.hold_reason = bool(reason), reason


def end_restore_alarm(no_longer_held: Sequence[Order], journal: Journal) -> None:
    if no_longer_held and not held_by_restore().exclude(id__any_of=[order.id for order in no_longer_held]).exists():
        journal.close_alarm(alarms.HELD_SUBJECT)


def change_statuses(changes: Sequence[tuple[Order, OrderStatus]], journal: Journal, **more: Any) -> None:
    """Call once the lines are stored: each event carries their picked quantities. The caller stores the orders."""
    if not (changes := [(order, status) for order, status in changes if order.status != status]):
        return
    keys, lines = [order.id for order, _status in changes], defaultdict(list)
    for key, *values in _line_totals(keys):
        line = dict(zip(EVENT_LINE, values, strict=True))
        lines[key].append(line | {name: line[name] or None for name in ("line_ref", "batch", "attributes")})
    totes = totes_by_order(keys)
    for order, status in changes:
        order.status = status
        if status in FINISHED:
            order.finished_at, order.allocation_due = journal.now, False
        told = {"lines": lines[order.id], "totes": totes[order.id], "attributes": order.attributes}
        journal.record(STATUS_EVENTS[status], order_id=order.order_id, location=order.destination_id, **told, **more)
    ended = [order for order, _status in changes if order.held and order.finished_at]
    for order in ended:
        order.held, order.hold_reason, order.held_manually, order.held_with_group = False, "", False, False
    end_restore_alarm(ended, journal)


@writing()
def cancel(order_id: str, by: str) -> None:
    """Frees what is not yet picked, and has what was picked put back."""
    order, journal = Order.objects.get(order_id=order_id), Journal()
    if order.status in SHIPPED:
        raise Conflict("order_completed", _("%(id)s is already completed.") % {"id": order_id})
    if order.status == OrderStatus.CANCELED:
        return
    order.lines.update(missing_qty=0)
    change_statuses([(order, OrderStatus.CANCELED)], journal, by=by)
    order.save()
    put_backs.ask_for_lines(order, dict(order.lines.values_list("id", "picked_qty")), journal)
    journal.save()
    revoke(list(Allocation.objects.open().filter(order=order)))
