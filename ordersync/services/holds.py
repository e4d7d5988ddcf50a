"""Keeping an order from the floor while its source has said something that must be settled first."""

from collections.abc import Collection

from ordersync.models import SetAsideOrder, SyncedOrder
from outbound.orders.models import IN_DOUBT, HoldReason, Order
from outbound.orders.services import holds

# These end with their cause. Any other hold waits for a person.
FOLLOWED = (HoldReason.NEWER_VERSION, HoldReason.SOURCE, HoldReason.SHIPPED)


def review(code: str, upstream_ids: Collection[str]) -> None:
    """Holds or releases each of these orders, by its newest version and by what is set aside."""
    if not upstream_ids:
        return
    taken = SyncedOrder.objects.filter(source=code, upstream_id__any_of=upstream_ids).exclude(fingerprint="")
    synced = {one.upstream_id: one for one in taken}
    reasons = {one.order_id: one.hold for one in synced.values()}
    waiting = SetAsideOrder.objects.open().filter(source=code, upstream_id__any_of=list(synced))
    for upstream_id, time, kind in waiting.values_list("upstream_id", "updated_at", "code"):
        if not time or time >= synced[upstream_id].updated_at or kind == "ambiguous_version":
            reasons[synced[upstream_id].order_id] = HoldReason.NEWER_VERSION
    unfinished = Order.objects.filter(order_id__any_of=list(reasons), finished_at=None)
    for order_id, reason in list(unfinished.values_list("order_id", "hold_reason")):
        held_for = reason if reason in IN_DOUBT else ""
        if reasons[order_id] == held_for or (held_for and held_for not in FOLLOWED):
            continue
        if reasons[order_id]:
            holds.hold(order_id, reasons[order_id])
        else:
            holds.release(order_id, f"source:{code}", held_for)
