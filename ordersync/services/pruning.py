"""Forgetting finished work. Each source's last slice stays, for the next to start from, and so do synced orders."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from django.db.models import F, Q, QuerySet

from ordersync.models import SetAsideOrder, Slice
from wes_site.core.phases import Moment
from wes_site.core.queries import prepared

KEPT_FOR = timedelta(days=30)
SLICES_PER_PASS = 50
ORDERS_PER_PASS = 500


@prepared
def _slices_finished_before(time: datetime) -> QuerySet[Slice, int]:
    has_successor = Q(is_reread=True) | Q(end__lt=F("source__finished_until"))
    return Slice.objects.filter(has_successor, finished_at__lt=time).values_list("id", flat=True)[:SLICES_PER_PASS]


@prepared
def _resolved_before(time: datetime) -> QuerySet[SetAsideOrder, int]:
    return SetAsideOrder.objects.filter(resolved_at__lt=time).values_list("id", flat=True)[:ORDERS_PER_PASS]


def old_slices(moment: Moment) -> list[int]:
    return _slices_finished_before(moment.now - KEPT_FOR)


def prune_slices(keys: Sequence[int], moment: Moment) -> None:
    Slice.objects.filter(id__in=keys).delete()


def old_set_aside(moment: Moment) -> list[int]:
    return _resolved_before(moment.now - KEPT_FOR)


def prune_set_aside(keys: Sequence[int], moment: Moment) -> None:
    SetAsideOrder.objects.filter(id__in=keys).delete()
