"""Changing allocations to equally old lots in other racks, once their order has a slot."""

from collections.abc import Mapping

from django.db.models import Q

from outbound.orders.models import Allocation
from outbound.orders.services import reservations
from outbound.stations.rules import Lot
from wes_core.db import bulk


def change(moves: Mapping[int, Lot]) -> None:
    """What orders in the pool were promised of a lot, they get from the one that is given up. No order loses."""
    touched: set[str] = set()
    for key, lot in moves.items():
        allocation = next(iter(reservations.allocations_by_key([key])), None)
        if allocation and not allocation.task_id and _make_room(allocation, lot):
            touched |= {allocation.container_id, lot.container}
            _move(allocation, allocation.qty, lot.container, lot.batch)
    reservations.update_reserved(touched)
    # A line that names a batch may be waiting for the one that was given up.
    reservations.offer({lot.sku for lot in moves.values() if lot.batch})


def _make_room(allocation: Allocation, lot: Lot) -> bool:
    goods = {"container": lot.container, "sku": lot.sku, "batch": lot.batch, "expires_at": allocation.expires_at}
    promised = reservations.open_totals([lot.container]).get(
        (lot.container, lot.sku, lot.batch, allocation.expires_at), 0
    )
    if (lacking := promised + allocation.qty - lot.qty) <= 0:
        return True
    if lacking > allocation.qty:  # The rack has further lots of this batch, and those are promised too.
        return False
    in_the_pool = Q(order__slot=None, order__held=False, order__whole_containers=False)
    others = Allocation.objects.awaiting_a_trip().filter(in_the_pool, line__batch__in=["", allocation.batch], **goods)
    shares = []
    for other in others.order_by("-id")[:lacking]:
        if share := min(other.qty, lacking):
            shares.append((other, share))
            lacking -= share
    for other, share in () if lacking else shares:
        _move(other, share, allocation.container_id, allocation.batch)
    return not lacking


def _move(allocation: Allocation, qty: int, container: str, batch: str) -> None:
    """A line has one allocation for each lot, since each becomes a PICK."""
    rows = bulk.Rows(reservations.awaiting_for_order(allocation.order_id))
    old, lot = rows[allocation.id], (allocation.line_id, container, batch)
    alike = (one for one in rows if (one.received_at, one.expires_at) == (old.received_at, old.expires_at))
    if same := next((one for one in alike if (one.line_id, one.container_id, one.batch) == lot), None):
        same.qty += qty
    else:
        kept = {name: getattr(old, name) for name in ("order_id", "line_id", "sku", "received_at", "expires_at")}
        rows.add(bulk.new(Allocation, container_id=container, batch=batch, qty=qty, **kept))
    old.qty -= qty
    if not old.qty:
        rows.remove(old)
    rows.save()
