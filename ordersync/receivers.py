"""What the sync does when `outbound`, which cannot call it, announces a change."""

from collections.abc import Collection
from typing import Any

from django.dispatch import receiver

from ordersync.models import OrderSource, SyncedOrder
from ordersync.services import holds
from outbound.orders.services.holds import released_after_restore


@receiver(released_after_restore)
def hold_again(order_ids: Collection[str], **more: Any) -> None:
    """The hold after a restore took the place of any that a source had asked for."""
    for code in OrderSource.objects.values_list("code", flat=True):
        synced = SyncedOrder.objects.filter(source=code, order_id__any_of=order_ids)
        holds.review(code, list(synced.values_list("upstream_id", flat=True)))
