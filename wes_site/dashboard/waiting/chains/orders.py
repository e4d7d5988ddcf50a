"""What each line of an order waits for. These are the first links of its chains."""

from collections.abc import Iterator
from operator import attrgetter
from typing import Any

from django.db.models import F, QuerySet
from django.utils.translation import gettext_lazy as _

from outbound.orders.models import Allocation, Order, OrderLine, OrderStatus
from outbound.orders.services.supply import ON_THE_WAY_OUT
from wes_site.dashboard.waiting.chains.facts import Facts, grouped
from wes_site.dashboard.waiting.chains.links import NEXT_PASS, SITE, Link, Node
from wes_site.dashboard.waiting.chains.places import DEVICES
from wes_site.dashboard.waiting.fixes.offers import Visit

COLUMNS = ("id", "line_no", "sku", "batch", "missing_qty", "order__order_id", "order__destination")


def unfinished() -> QuerySet[Order]:
    return Order.objects.filter(status__in=[OrderStatus.OPEN, OrderStatus.SHORT])


def first_links(facts: Facts, orders: QuerySet[Order]) -> Iterator[tuple[int, Link]]:
    """Each with its line's number, most urgent order first. A line has one for each container, and one if short."""
    lines = OrderLine.objects.filter(order__in=orders, picked_qty__lt=F("qty"))
    allocations = Allocation.objects.open().filter(order__in=orders).order_by("id")
    set_aside = grouped(allocations.values_list("line", "container", named=True), attrgetter("line"))
    ranked = lines.order_by("-order__priority", "order__created_at", "order_id", "line_no")
    for line in ranked.values_list(*COLUMNS, named=True):
        node = Node("order", line.order__order_id)
        for code in dict.fromkeys(one.container for one in set_aside[line.id]):
            yield line.line_no, _for_container(facts, node, code, line.order__destination)
        if line.missing_qty:
            words, values = (
                _("Order %(code)s is short of %(qty)d × %(sku)s."),
                {"qty": line.missing_qty, "sku": line.sku},
            )
            then = Node("stock", line.sku, line.batch)
            yield line.line_no, Link(node, "short", words, values, then)
        elif not set_aside[line.id]:
            yield (
                line.line_no,
                Link(node, "unallocated", _("Order %(code)s has no stock set aside yet."), then=NEXT_PASS),
            )


def _for_container(facts: Facts, node: Node, code: str, destination: str | None) -> Link:
    values, words = {"load": code, "place": destination}, _("Order %(code)s waits for %(load)s.")
    if code in facts.task_of:
        return Link(node, "needs", words, values, Node("container", code))
    if not destination:
        return Link(node, "no_station", _("Order %(code)s has no station to be picked at."), then=Node("stations"))
    if trips := facts.trips_to[destination]:
        words = _("Order %(code)s waits for %(load)s, which is sent for when the queue for %(place)s has room.")
        return Link(node, "queued", words, values, Node("task", str(trips[0].id)))
    return Link(node, "needs", words, values, SITE if facts.site.paused else NEXT_PASS)


def stations(facts: Facts, node: Node) -> Link:
    words = _("No picking station is enabled, served by a handheld and within reach of the stock.")
    return Link(node, "no_station", words, fixes=[DEVICES, Visit(_("Open the locations"), "warehouse.location")])


def stock(facts: Facts, node: Node) -> Link:
    lots = [lot for lot in facts.missed_stock[node.code] if node.aspect in ("", lot.batch)]
    found = [(lot, facts.containers[lot.container]) for lot in lots if lot.container in facts.containers]
    values: dict[str, Any] = {"what": f"{node.code} ({node.aspect})" if node.aspect else node.code}
    for lot, holder in found:
        if holder.held or not (holder.location or holder.device_code):
            words = _("%(load)s holds %(qty)d × %(what)s, which orders may not take.")
            then = Node("hold" if holder.held else "container", holder.code)
            return Link(node, "stock_unusable", words, values | {"load": holder.code, "qty": lot.qty}, then)
    staying = [lot for lot, holder in found if not _is_leaving(facts, holder)]
    if any(lot.reserved < lot.qty for lot in staying):
        cause, words = "no_whole_container", _("There is %(what)s, but in no container that can be shipped whole.")
    elif staying:
        cause, words = "stock_reserved", _("All the %(what)s in stock is set aside already.")
    elif found:
        cause, words = "stock_leaving", _("The only %(what)s in the building is on its way out.")
    else:
        cause, words = "no_stock", _("There is no %(what)s in stock.")
    book_in = Visit(_("Book a container in"), "warehouse.container", adds=True)
    return Link(
        node, cause, words, values, fixes=[book_in, Visit(_("Open the stock"), "warehouse.stock", search=node.code)]
    )


def _is_leaving(facts: Facts, holder: Any) -> bool:
    task = facts.tasks.get(facts.task_of.get(holder.code, ""))
    places = (facts.floor.places.get(code or "") for code in (holder.location, task.end_point if task else None))
    return any(place and place.kind in ON_THE_WAY_OUT for place in places)
