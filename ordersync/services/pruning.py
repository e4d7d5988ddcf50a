"""Forgetting finished work. Each source's last slice stays, for the next to start from, and so do synced orders."""

from collections.abc import Sequence
from datetime import timedelta

from django.db.models import F, Q

from dispatch.engine_pass import Moment
from ordersync.models import SetAsideOrder, Slice

KEPT_FOR = timedelta(days=30)
SLICES_PER_PASS = 50
ORDERS_PER_PASS = 500


def old_slices(moment: Moment) -> list[int]:
    has_successor = Q(is_reread=True) | Q(end__lt=F("source__finished_until"))
    old = Slice.objects.filter(has_successor, finished_at__lt=moment.now - KEPT_FOR)
    return list(old.values_list("id", flat=True)[:SLICES_PER_PASS])


def prune_slices(keys: Sequence[int], moment: Moment) -> None:
    Slice.objects.filter(id__in=keys).delete()


def old_set_aside(moment: Moment) -> list[int]:
    old = SetAsideOrder.objects.filter(resolved_at__lt=moment.now - KEPT_FOR)
    return list(old.values_list("id", flat=True)[:ORDERS_PER_PASS])


def prune_set_aside(keys: Sequence[int], moment: Moment) -> None:
    SetAsideOrder.objects.filter(id__in=keys).delete()
