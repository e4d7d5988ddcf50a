"""Putting carts away: those of withdrawn lines, and those that come back."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from dispatch.models import Task, TaskType
from dispatch.services import tasks
from outbound.deliveries.models import TASK_ORIGIN, Handcart, PlannedLine
from wes_site.core import clock
from wes_site.core.queries import prepared
from wes_site.warehouse.models import Kind

# Whoever announces a container usually posts its inbound task next, and must not find it busy.
LEFT_TO_UPSTREAM = timedelta(seconds=3)
CLEAR_BAY_PRIORITY = 600  # A withdrawn cart takes up a berth or a spot that another is waiting for.


class Errand(StrEnum):
    NOTICE = "notice"
    PUT_AWAY = "put away"
    CLEAR_BAY = "clear the bay"
    FORGET = "forget"


@prepared
def _watched() -> QuerySet[Handcart, Any]:
    carts = Handcart.objects.filter(
        Q(must_return=True) | Q(at_entry_since__isnull=False) | Q(container__location__kind=Kind.ENTRY)
    )
    return carts.annotate(
        is_busy=Exists(Task.objects.unfinished().filter(container=OuterRef("container"))),
        is_called=Exists(PlannedLine.objects.outbound().filter(handcart=OuterRef("container"))),
    ).values_list(
        *("container", "must_return", "at_entry_since", "is_busy", "is_called"),
        *("container__location__kind", "container__left_at", "container__held"),
    )


def _errand(cart: Any, now: datetime) -> Errand | None:
    kind = cart.container__location__kind
    if cart.must_return:
        if cart.is_busy:
            return None
        if kind == Kind.STORAGE or cart.container__left_at:
            return Errand.FORGET
        return Errand.CLEAR_BAY if kind else None
    if kind != Kind.ENTRY or cart.is_busy or cart.is_called or cart.container__held:
        return Errand.FORGET if cart.at_entry_since else None
    if not cart.at_entry_since:
        return Errand.NOTICE
    return Errand.PUT_AWAY if abs(now - cart.at_entry_since) >= LEFT_TO_UPSTREAM else None


def due() -> list[tuple[str, Errand]]:
    now = clock.now()
    return sorted((cart.container, errand) for cart in _watched() if (errand := _errand(cart, now)))


def act(errands: Sequence[tuple[str, Errand]]) -> None:
    """Call under the write lock."""
    carts = defaultdict(list)
    for code, errand in errands:
        carts[errand].append(code)
    if codes := carts[Errand.NOTICE]:
        Handcart.objects.filter(container__any_of=codes).update(at_entry_since=clock.now())
    if codes := carts[Errand.FORGET]:
        Handcart.objects.filter(container__any_of=codes).update(at_entry_since=None, must_return=False)
    for errand, priority in ((Errand.CLEAR_BAY, CLEAR_BAY_PRIORITY), (Errand.PUT_AWAY, 0)):
        if codes := carts[errand]:
            tasks.create([tasks.NewTask(TaskType.INBOUND, code, "", priority, origin=TASK_ORIGIN) for code in codes])
