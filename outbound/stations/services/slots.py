"""Taking orders off the wall."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from django.db.models import Exists, OuterRef, Q, QuerySet

from dispatch.engine_pass import Moment
from outbound.orders.models import Allocation, Order, OrderStatus
from outbound.stations.models import PutBack, Tote
from outbound.stations.services.contents import totes_of
from warehouse.services.stations import stations
from wes_core.db.bulk import Rows
from wes_core.db.prepared import prepared
from wes_core.events.services import Journal


def on_the_wall() -> QuerySet[Order]:
    # The condition on the station lets the query enter the index of slots, whatever the table's statistics.
    return Order.objects.filter(destination__gt="", slot__isnull=False)


def _holding_goods() -> QuerySet[Tote]:
    goods = Allocation.objects.filter(order=OuterRef("order"), tote=OuterRef("id"))
    return Tote.objects.filter(Exists(goods))


@prepared
def _done_with_their_slots() -> QuerySet[Order, int]:
    has_pick_out = Exists(Allocation.objects.open().filter(order=OuterRef("id"), step__isnull=False))
    has_tote = Exists(_holding_goods().filter(order=OuterRef("id"), in_slot=True))
    stopped = on_the_wall().filter(~Q(status=OrderStatus.OPEN) | Q(held=True))
    return stopped.filter(~has_pick_out, ~has_tote).values_list("id", flat=True)


@prepared
def _orders(keys: Collection[int]) -> QuerySet[Order]:
    return Order.objects.filter(id__any_of=keys, slot__isnull=False).order_by("id")


def to_free(moment: Moment) -> list[int]:
    return _done_with_their_slots() if stations(moment.site) else []


def free(keys: Sequence[int]) -> None:
    """An order whose goods stand in a tote keeps the slot until the picker has taken that out."""
    orders, journal, totes = Rows(_orders(keys)), Journal(), defaultdict(list)
    blocked = _settle_totes(found) if (found := totes_of(keys)) else set()
    for tote in totes_of(keys) if found else ():
        totes[tote.order_id].append(tote.code)
    for order in orders:
        if order.id not in blocked:
            about = {"station": order.destination_id, "slot": order.slot, "status": order.status}
            goods = {"units": order.picked_units, "totes": totes[order.id]}
            journal.record("order.left_slot", order_id=order.order_id, **about, **goods)
            order.slot = None
            if not (order.picked_units or order.finished_at):
                order.destination_id = order.end_point_id
    orders.save()
    journal.save()


def _settle_totes(totes: Sequence[Tote]) -> set[int]:
    """Forgets the empty ones in these orders' slots, and marks the rest. Returns the orders of those."""
    standing = [tote.id for tote in totes if tote.in_slot]
    filled = _holding_goods().filter(id__any_of=standing)
    filled.update(leaving=True)
    empty = Tote.objects.filter(id__any_of=standing, leaving=False)
    empty.filter(~Exists(PutBack.objects.filter(order=OuterRef("order"), tote=OuterRef("id")))).delete()
    empty.update(in_slot=False)
    return set(filled.values_list("order", flat=True))
