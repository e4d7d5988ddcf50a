"""What each line of an order waits for. These are the first links of its chains."""

from collections.abc import Iterator
from operator import attrgetter
from typing import Any

from django.db.models import F, QuerySet
from django.utils.timezone import localtime
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from dispatch.models import DeviceType
from outbound.orders.alarms import HELD_TEXT
from outbound.orders.models import UNFINISHED_ORDER, Allocation, HoldReason, Order, OrderLine, OrderStatus
from outbound.orders.services.supply import ON_THE_WAY_OUT
from warehouse.services.stations import stations as station_settings
from wes_site.dashboard.waiting.chains import blocks
from wes_site.dashboard.waiting.chains.facts import Facts, grouped
from wes_site.dashboard.waiting.chains.links import BUSY, NEXT_PASS, SITE, ChainLink, ChainNode
from wes_site.dashboard.waiting.chains.places import DEVICES, MOST_OFFERED
from wes_site.dashboard.waiting.fixes.offers import AdminLink, Fix

COLUMNS = (
    "id",
    "line_no",
    "sku",
    "batch",
    "missing_qty",
    "order",
    "order__order_id",
    "order__destination",
    "order__slot",
    "order__whole_containers",
    "order__status",
    "order__held",
    "order__hold_reason",
    "order__group",
    "order__release_at",
)
HELD_ORDERS = [
    AdminLink(_("Open the held orders"), "outbound.order", query={"held__exact": 1}),
    AdminLink(_("Release all held orders"), "outbound.order", view="release_all"),
]


def unfinished() -> QuerySet[Order]:
    return Order.objects.filter(status__in=UNFINISHED_ORDER)


def first_links(facts: Facts, orders: QuerySet[Order]) -> Iterator[tuple[int, ChainLink]]:
    """Each with its line's number, most urgent order first. A line has one for each container, and one if short."""
    lines = OrderLine.objects.filter(order__in=orders, picked_qty__lt=F("qty"))
    allocations = Allocation.objects.open().filter(order__in=orders).order_by("id")
    set_aside = grouped(allocations.values_list("line", "container", named=True), attrgetter("line"))
    ranked = lines.order_by("-order__priority", "-order__urgency", "order__created_at", "order_id", "line_no")
    for line in ranked.values_list(*COLUMNS, named=True):
        node = ChainNode("order", line.order__order_id)
        if line.order__held:
            yield line.line_no, _held(node, line)
            continue
        is_pooled = not (line.order__slot or line.order__whole_containers)
        if is_pooled and set_aside[line.id]:
            yield line.line_no, _for_slot(facts, node, line.order__destination)
        for code in () if is_pooled else dict.fromkeys(one.container for one in set_aside[line.id]):
            yield line.line_no, _for_container(facts, node, code, line.order__destination)
        if line.missing_qty:
            template, values = (
                _("Order %(code)s is short of %(qty)d × %(sku)s."),
                {"qty": line.missing_qty, "sku": line.sku},
            )
            then = ChainNode("stock", line.sku, line.batch)
            fixes = [Fix("close-order", line.order)] if line.order__status == OrderStatus.SHORT else []
            yield line.line_no, ChainLink(node, "short", template, values, then, fixes)
        elif not set_aside[line.id] and line.order__status != OrderStatus.SHORT:
            yield (
                line.line_no,
                ChainLink(node, "unallocated", _("Order %(code)s has no stock set aside yet."), then=NEXT_PASS),
            )


def _held(node: ChainNode, line: Any) -> ChainLink:
    key, reason = line.order, line.order__hold_reason
    if reason == HoldReason.MANUAL:
        template = _("Order %(code)s was put on hold, and waits until someone releases it.")
        return ChainLink(node, "held", template, fixes=[Fix("end-order-hold", key)])
    if reason == HoldReason.GROUP:
        whole, fixes = ChainNode("group", line.order__group), [Fix("end-order-hold", key)]
        return ChainLink(node, "held", _("Order %(code)s is on hold with its group."), then=whole, fixes=fixes)
    if reason == HoldReason.RELEASE_TIME:
        template, at = (
            _("Order %(code)s is released at %(time)s."),
            f"{localtime(line.order__release_at):%Y-%m-%d %H:%M}",
        )
        fixes = [Fix("change-release-time", key)]
        return ChainLink(node, "release_time", template, {"time": at}, ChainNode("release"), fixes)
    fixes = [Fix("mark-order-shipped", key), Fix("release-order", key)]
    if reason != HoldReason.RESTORE:
        aside = [AdminLink(_("Open the orders set aside"), "ordersync.setasideorder")]
        template, values = _("%(code)s is on hold: %(reason)s"), {"reason": str(HoldReason(reason).label)}
        return ChainLink(node, "held", template, values, fixes=aside if reason == HoldReason.NEWER_VERSION else fixes)
    return ChainLink(node, "held", _("Order %(code)s is on hold."), then=ChainNode("restore"), fixes=fixes)


def group(facts: Facts, node: ChainNode) -> ChainLink:
    template = _("The group %(code)s is on hold until someone releases it.")
    return ChainLink(node, "group_held", template, fixes=[Fix("release-group", node.code)])


def release(facts: Facts, node: ChainNode) -> ChainLink:
    return ChainLink(node, "not_released", _("These orders start at their release time."), clears_itself=True)


def restore(facts: Facts, node: ChainNode) -> ChainLink:
    return ChainLink(node, "orders_held", gettext(HELD_TEXT), fixes=HELD_ORDERS)


def _for_slot(facts: Facts, node: ChainNode, station: str | None) -> ChainLink:
    served = {code for one in facts.devices.values() if one.type == DeviceType.HANDHELD for code in one.serves}
    settings = station_settings(facts.site)
    choice = [station] if station else sorted(code for code in served if code in settings and facts.floor[code].enabled)
    if not choice:
        template = _("Order %(code)s has no station to be picked at.")
        return ChainLink(node, "no_station", template, then=ChainNode("stations"))
    template, values = _("Order %(code)s waits for a slot at %(place)s."), {"place": ", ".join(choice[:MOST_OFFERED])}
    absent = {code: _absent_picker(facts, code) for code in choice}
    if not (manned := [code for code in choice if not absent[code]]):
        return ChainLink(node, "no_slot", template, values, absent[choice[0]])
    if any(code in settings and len(facts.walls[code]) < settings[code].slots for code in manned):
        return ChainLink(node, "no_slot", template, values, NEXT_PASS)
    occupants = [order for code in manned for order in facts.walls[code]]
    if not any(order.status == OrderStatus.OPEN and not order.held for order in occupants):
        template = _("Order %(code)s waits for a slot at %(place)s. The picker must first scan totes out of the wall.")
        return ChainLink(node, "wall_not_cleared", template, values)
    if trips := [trip for code in manned for trip in facts.trips_to[code]]:
        return ChainLink(node, "no_slot", template, values, ChainNode("task", str(trips[0].id)))
    return ChainLink(node, "no_slot", template, values, SITE if facts.site.paused else BUSY)


def _for_container(facts: Facts, node: ChainNode, code: str, destination: str) -> ChainLink:
    values, template = {"load": code, "place": destination}, _("Order %(code)s waits for %(load)s.")
    if code in facts.task_of:
        return ChainLink(node, "needs", template, values, ChainNode("container", code))
    if (holder := facts.containers.get(code)) and holder.held:
        return ChainLink(node, "needs", template, values, ChainNode("hold", code))
    if closed := _why_closed(facts, destination) or _absent_picker(facts, destination):
        return ChainLink(node, "needs", _("Order %(code)s goes to %(place)s."), values, closed)
    if trips := facts.trips_to[destination]:
        template = _("Order %(code)s waits for %(load)s, which is sent for when the queue for %(place)s has room.")
        return ChainLink(node, "queued", template, values, ChainNode("task", str(trips[0].id)))
    return ChainLink(node, "needs", template, values, SITE if facts.site.paused else NEXT_PASS)


def _why_closed(facts: Facts, code: str) -> ChainNode | None:
    if not (place := facts.floor.unblocked.places.get(code)) or facts.floor[code].enabled:
        return None
    return blocks.closing(facts, code) if place.enabled else ChainNode("location", code, "disabled")


def _absent_picker(facts: Facts, station: str) -> ChainNode | None:
    pickers = [one.code for one in facts.devices.values() if one.type == DeviceType.HANDHELD and station in one.serves]
    return ChainNode("device", pickers[0]) if pickers and all(map(facts.is_stuck, pickers)) else None


def stations(facts: Facts, node: ChainNode) -> ChainLink:
    served = {code for one in facts.devices.values() if one.type == DeviceType.HANDHELD for code in one.serves}
    closed = {code: why for code in sorted(served) if (why := _why_closed(facts, code))}
    if closed:
        # A block is meant to be lifted, so it is the likelier way out.
        first, *others = sorted(dict.fromkeys(closed.values()), key=lambda why: why.kind != "block")
        names = {why: code for code, why in reversed(closed.items())}
        fixes = [
            Fix("lift-block" if why.kind == "block" else "enable-location", why.code, names[why])
            for why in others[:MOST_OFFERED]
            if why != NEXT_PASS
        ]
        template = _("The stations that could take it are blocked or disabled: %(stations)s.")
        return ChainLink(node, "stations_closed", template, {"stations": ", ".join(closed)}, first, fixes)
    template = _("No picking station is enabled, served by a handheld and within reach of the stock.")
    return ChainLink(
        node, "no_station", template, fixes=[DEVICES, AdminLink(_("Open the locations"), "warehouse.location")]
    )


def stock(facts: Facts, node: ChainNode) -> ChainLink:
    lots = [lot for lot in facts.missed_stock[node.code] if node.aspect in ("", lot.batch)]
    fresh = [lot for lot in lots if not lot.expired]
    found = [(lot, facts.containers[lot.container]) for lot in fresh if lot.container in facts.containers]
    values: dict[str, Any] = {"what": f"{node.code} ({node.aspect})" if node.aspect else node.code}
    for lot, holder in found:
        if holder.held or not (holder.location or holder.device_code):
            template = _("%(load)s holds %(qty)d × %(what)s, which orders may not take.")
            then = ChainNode("hold" if holder.held else "container", holder.code)
            return ChainLink(node, "stock_unusable", template, values | {"load": holder.code, "qty": lot.qty}, then)
    on_carts = [lot for lot, holder in found if holder.code in facts.carts]
    found = [(lot, holder) for lot, holder in found if holder.code not in facts.carts]
    staying = [lot for lot, holder in found if not _is_leaving(facts, holder)]
    if any(lot.reserved < lot.qty for lot in staying):
        cause, template = "no_whole_container", _("There is %(what)s, but in no container that can be shipped whole.")
    elif staying:
        cause, template = "stock_reserved", _("All the %(what)s in stock is set aside already.")
    elif found:
        cause, template = "stock_leaving", _("The only %(what)s in the building is on its way out.")
    elif on_carts:
        cause, template = "stock_on_carts", _("The only %(what)s is on delivery carts, which orders never pick from.")
    elif lots and not fresh:
        cause, template = "stock_expired", _("All the %(what)s in stock has expired.")
    else:
        cause, template = "no_stock", _("There is no %(what)s in stock.")
    book_in = AdminLink(_("Book a container in"), "warehouse.container", adds=True)
    return ChainLink(
        node,
        cause,
        template,
        values,
        fixes=[book_in, AdminLink(_("Open the stock"), "warehouse.stock", search=node.code)],
    )


def _is_leaving(facts: Facts, holder: Any) -> bool:
    task = facts.tasks.get(facts.task_of.get(holder.code, ""))
    places = (facts.floor.places.get(code or "") for code in (holder.location, task.end_point if task else None))
    return any(place and place.kind in ON_THE_WAY_OUT for place in places)
