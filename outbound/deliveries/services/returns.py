"""Putting carts away: those of withdrawn lines, and those that come back."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from dispatch.models import Task, TaskType
from dispatch.tasks import services as tasks
from outbound.deliveries.models import TASK_ORIGIN, Handcart, PlannedLine
from warehouse.models import Kind
from wes_core import clock
from wes_core.db.prepared import prepared

# Whoever announces a container usually posts its inbound task next, and must not find it busy.
LEFT_TO_UPSTREAM = timedelta(seconds=3)
CLEAR_BAY_PRIORITY = 600  # A withdrawn cart takes up a berth or a spot that another is waiting for.


class ReturnAction(StrEnum):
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


def _action_for(cart: Any, now: datetime) -> ReturnAction | None:
    kind = cart.container__location__kind
    if cart.must_return:
        if cart.is_busy:
            return None
        if kind == Kind.STORAGE or cart.container__left_at:
            return ReturnAction.FORGET
        return ReturnAction.CLEAR_BAY if kind else None
    if kind != Kind.ENTRY or cart.is_busy or cart.is_called or cart.container__held:
        return ReturnAction.FORGET if cart.at_entry_since else None
    if not cart.at_entry_since:
        return ReturnAction.NOTICE
    return ReturnAction.PUT_AWAY if abs(now - cart.at_entry_since) >= LEFT_TO_UPSTREAM else None


def due() -> list[tuple[str, ReturnAction]]:
    now = clock.now()
    return sorted((cart.container, action) for cart in _watched() if (action := _action_for(cart, now)))


def act(due: Sequence[tuple[str, ReturnAction]]) -> None:
    """Call under the write lock."""
    carts = defaultdict(list)
    for code, action in due:
        carts[action].append(code)
    if codes := carts[ReturnAction.NOTICE]:
        Handcart.objects.filter(container__any_of=codes).update(at_entry_since=clock.now())
    if codes := carts[ReturnAction.FORGET]:
        Handcart.objects.filter(container__any_of=codes).update(at_entry_since=None, must_return=False)
    for action, priority in ((ReturnAction.CLEAR_BAY, CLEAR_BAY_PRIORITY), (ReturnAction.PUT_AWAY, 0)):
        if codes := carts[action]:
            tasks.create([tasks.NewTask(TaskType.INBOUND, code, "", priority, origin=TASK_ORIGIN) for code in codes])
