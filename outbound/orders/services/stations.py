"""Work that leaves a station whose picker has gone."""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from dispatch.engine_pass import Moment
from dispatch.models import STATION_WORK, Step, Task
from dispatch.states import Status, StepStatus
from dispatch.tasks.stations import Reachability, served_stations
from outbound.orders.models import Allocation, Order
from outbound.orders.services import reservations, trips
from outbound.stations.services import slots
from warehouse.models import Kind
from warehouse.services.stations import keeping_vehicles
from wes_core.db.prepared import prepared

# A pick that was sent so lately is left to the picker, who may be finishing it before the break.
GRACE_PERIOD = timedelta(seconds=20)


def with_picks() -> QuerySet[Allocation, Any]:
    """The keys of the orders that have a PICK planned."""
    return Allocation.objects.open().filter(task__isnull=False).values("order")


def not_begun() -> QuerySet[Order]:
    """Orders on a wall that may change station: they name none, and no picker has been sent a line of them."""
    sent = with_picks().exclude(step__status__in=[StepStatus.PENDING, StepStatus.DUE])
    return slots.on_the_wall().filter(finished_at=None, held=False, end_point=None, picked_units=0).exclude(id__in=sent)


@prepared
def _not_begun_elsewhere(stations: Collection[str]) -> QuerySet[Order, Any]:
    return not_begun().exclude(destination__any_of=stations).values_list("id", "destination")


def stranded(moment: Moment) -> list[int]:
    """Orders that have not begun, at a station that is disabled or has no picker, while another would do better."""
    stations = served_stations(moment.site, moment.now)
    better = [code for code, is_manned in stations.items() if is_manned] or list(stations)
    if not (better and (elsewhere := _not_begun_elsewhere(better))):
        return []
    routes = Reachability(moment.site, moment.now)
    return [key for key, station in elsewhere if any(routes.leads(station, other) for other in better)]


def choose_again(keys: Sequence[int], moment: Moment) -> None:
    reservations.revoke(list(Allocation.objects.open().filter(order__any_of=keys, step__isnull=False)))
    slots.free(keys)
    reservations.allocate_again(keys)


@prepared
def _contested_visits(manned: Collection[str], keeping: Collection[str], since: datetime) -> QuerySet[Task, int]:
    steps = Step.objects.filter(task=OuterRef("id"), ended_at=None, is_return=False)
    is_being_worked = Exists(steps.filter(action__in=STATION_WORK, started_at__gt=since))
    is_wanted = Exists(trips.awaited_at(manned).filter(container=OuterRef("container")))
    visits = trips.order_tasks().filter(
        is_wanted | Q(end_point__any_of=keeping), Exists(steps), ~is_being_worked, request=""
    )
    unattended = visits.filter(end_point__kind=Kind.STATION).exclude(end_point__any_of=manned)
    return unattended.exclude(status=Status.EXCEPTION).values_list("id", flat=True)


def to_recall(moment: Moment) -> list[int]:
    """Visits to a station without a picker that keep a vehicle, or a container which a picker elsewhere waits for."""
    keeping = keeping_vehicles(moment.site)
    if not keeping and len(trips.open_destinations()) < 2:
        return []
    manned = [code for code, is_manned in served_stations(moment.site, moment.now).items() if is_manned]
    return _contested_visits(manned, keeping, moment.now - GRACE_PERIOD) if manned or keeping else []
