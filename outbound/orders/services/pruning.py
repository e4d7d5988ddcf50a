"""Deleting orders that ended long ago. Their keys stay."""

from collections.abc import Collection, Sequence
from datetime import datetime

from django.db.models import Exists, OuterRef, Q

from dispatch.engine_pass import Moment
from dispatch.models import Step
from outbound.orders.models import Allocation, Order, OrderStatus
from outbound.stations.models import PutBack, Tote
from wes_core import ids
from wes_core.models import PrunedKey

PER_PASS = 20


def ended_before(moment: datetime, set_aside: Collection[int]) -> list[int]:
    """Without those that still matter on the floor."""
    own = {"order": OuterRef("id")}
    has_stock = Q(picked_qty=None) | Q(container__stock__shipped_for=OuterRef("order_id"))
    may_be_reported = Step.objects.filter(task__lt=ids.first_at(moment)).values("order_id")
    old = Order.objects.filter(
        ~Exists(Allocation.objects.filter(has_stock, **own)),
        ~Exists(PutBack.objects.filter(Q(finished_at=None) | Q(finished_at__gte=moment), **own)),
        ~Q(order_id__in=may_be_reported),
        finished_at__lt=moment,
        slot=None,
    )
    return list(old.exclude(id__any_of=set_aside).order_by("finished_at").values_list("id", flat=True)[:PER_PASS])


def prune(keys: Sequence[int], moment: Moment) -> None:
    old = Order.objects.filter(id__any_of=keys)
    PrunedKey.objects.bulk_create(
        PrunedKey(
            kind=PrunedKey.ORDER, key=order_id, fingerprint=fingerprint, was_canceled=status == OrderStatus.CANCELED
        )
        for order_id, fingerprint, status in old.values_list("order_id", "fingerprint", "status")
    )
    for model in (PutBack, Allocation, Tote):  # The first two protect their totes.
        model.objects.filter(order__any_of=keys).delete()
    old.delete()


def pruned_among(order_ids: Collection[str]) -> dict[str, PrunedKey]:
    return {one.key: one for one in PrunedKey.objects.filter(kind=PrunedKey.ORDER, key__any_of=order_ids)}
