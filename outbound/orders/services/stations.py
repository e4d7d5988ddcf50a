"""Work that leaves a station whose picker has gone."""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from dispatch.engine_pass import Moment
from dispatch.models import STATION_WORK, Step, Task
from dispatch.states import Status, StepStatus
from dispatch.tasks.stations import Reachability, served_stations
from outbound.orders.models import Allocation, Order, OrderStatus
from outbound.orders.services import reservations, trips
from warehouse.models import Kind
from wes_core.db.prepared import prepared

# A pick that was sent so lately is left to the picker, who may be finishing it before the break.
GRACE_PERIOD = timedelta(seconds=20)


def with_picks() -> QuerySet[Allocation, Any]:
    """The keys of the orders that have a PICK planned."""
    return Allocation.objects.open().filter(task__isnull=False).values("order")


def not_begun() -> QuerySet[Order]:
    """Orders that are free to change station: they name none, and no picker has been sent a line of them."""
    sent = with_picks().exclude(step__status__in=[StepStatus.PENDING, StepStatus.DUE])
    return Order.objects.filter(status=OrderStatus.OPEN, held=False, end_point=None, picked_units=0).exclude(
        id__in=sent
    )


def stranded(moment: Moment) -> list[int]:
    """Orders that have not begun, at a station that is disabled or has no picker, while another would do better."""
    stations = served_stations(moment.site, moment.now)
    better = [code for code, is_manned in stations.items() if is_manned] or list(stations)
    if not better:
        return []
    routes = Reachability(moment.site, moment.now)
    elsewhere = not_begun().exclude(destination__any_of=better, destination__isnull=False)
    return [
        key
        for key, station in elsewhere.values_list("id", "destination")
        if not station or any(routes.leads(station, other) for other in better)
    ]


def choose_again(keys: Sequence[int], moment: Moment) -> None:
    reservations.revoke(list(Allocation.objects.open().filter(order__any_of=keys, step__isnull=False)))
    Order.objects.filter(id__any_of=keys).update(destination=None, allocation_due=True)


@prepared
def _contested_visits(manned: Collection[str], since: datetime) -> QuerySet[Task, int]:
    steps = Step.objects.filter(task=OuterRef("id"), ended_at=None, is_return=False)
    is_being_worked = Exists(steps.filter(action__in=STATION_WORK, started_at__gt=since))
    is_wanted = Exists(trips.awaited_at(manned).filter(container=OuterRef("container")))
    visits = trips.order_tasks().filter(is_wanted, Exists(steps), ~is_being_worked, request="")
    unattended = visits.filter(end_point__kind=Kind.STATION).exclude(end_point__any_of=manned)
    return unattended.exclude(status=Status.EXCEPTION).values_list("id", flat=True)


def to_recall(moment: Moment) -> list[int]:
    """Visits that keep a container at or for a station without a picker, while a picker elsewhere waits for it."""
    if len(trips.open_destinations()) < 2:
        return []
    manned = [code for code, is_manned in served_stations(moment.site, moment.now).items() if is_manned]
    return _contested_visits(manned, moment.now - GRACE_PERIOD) if manned else []
