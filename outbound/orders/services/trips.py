"""The tasks that orders need: a visit to a station, or a whole container's trip to an exit."""

from bisect import insort
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery
from django.db.models.expressions import RawSQL

from dispatch.engine_pass import Moment
from dispatch.models import CARRYING, Step, Task, TaskType
from dispatch.states import Request, Status, StepStatus
from dispatch.tasks import services as tasks
from dispatch.tasks.rules.ranks import rank_of
from dispatch.tasks.stations import STUCK, served_stations
from outbound.orders.due_times import Urgency
from outbound.orders.models import MAY_FETCH, RANK, TASK_ORIGIN, TASK_RANK, Allocation, Order, OrderStatus
from outbound.orders.services import reservations
from outbound.orders.services.orders import orders_by_key
from outbound.stations.models import PutBack
from outbound.stations.services import slots
from warehouse.layout import Layout
from warehouse.models import Kind, Location
from warehouse.services.floor import layout
from warehouse.services.stations import keeping_vehicles
from warehouse.site import Site
from wes_core.db.bulk import Rows
from wes_core.db.prepared import Keys, prepared

ORDERS_PER_PASS = 100
ALLOCATIONS_PER_PASS = 1000
# A loose index scan, where DISTINCT would read every open order.
_LOWEST = f"""
    SELECT MIN(destination_id) FROM outbound_order
    WHERE status = '{OrderStatus.OPEN}' AND NOT held AND (whole_containers OR slot IS NOT NULL)
"""
EACH_DESTINATION = f"""
    WITH RECURSIVE places(place) AS (
        {_LOWEST} UNION ALL SELECT ({_LOWEST} AND destination_id > place) FROM places WHERE place IS NOT NULL
    ) SELECT place FROM places
"""


def order_tasks() -> QuerySet[Task]:
    return Task.objects.unfinished().filter(origin=TASK_ORIGIN)


def awaited_at(stations: Collection[str]) -> QuerySet[Allocation]:
    orders = slots.on_the_wall().filter(destination__any_of=stations, held=False)
    return Allocation.objects.awaiting_a_trip().filter(order__in=orders.values("id"))


def _fetchable(left_out: Collection[str]) -> QuerySet[Allocation]:
    busy = Task.objects.unfinished().filter(container=OuterRef("container"))
    free = Allocation.objects.awaiting_a_trip().filter(~Exists(busy)).exclude(container__any_of=left_out)
    return free.filter(container__review_due=False)  # Or what it holds may no longer be what was allocated.


def _open_orders_to_here() -> QuerySet[Order]:
    orders = Order.objects.filter(MAY_FETCH, status=OrderStatus.OPEN, destination=OuterRef("code"))
    return orders.order_by(*RANK)


@prepared
def open_destinations() -> QuerySet[Location, Any]:
    """Where open orders go, each with the highest rank among them."""
    places = Location.objects.filter(code__in=RawSQL(EACH_DESTINATION, []))
    highest = Subquery(_open_orders_to_here().annotate(task_rank=TASK_RANK).values("task_rank")[:1])
    return places.annotate(highest=highest).values_list("code", "highest")


@prepared
def _first_to_fetch_for(destinations: Collection[str], left_out: Collection[str]) -> QuerySet[Location, Any]:
    orders = _open_orders_to_here().filter(Exists(_fetchable(left_out).filter(order=OuterRef("id"))))
    places = Location.objects.filter(code__any_of=destinations)
    return places.annotate(keys=Keys(orders.values("id")[:ORDERS_PER_PASS])).values_list("keys", flat=True)


@prepared
def _queued_trips() -> QuerySet[Step, Any]:
    due = Step.objects.filter(status=StepStatus.DUE, action__in=CARRYING, is_return=False, task__has_moved=False)
    return (
        due.filter(task__in=order_tasks()).exclude(waiting_cause__in=STUCK).values_list("task__end_point", "priority")
    )


@prepared
def _containers_to_fetch(keys: Collection[int], left_out: Collection[str]) -> QuerySet[Allocation, Any]:
    allocations = _fetchable(left_out).filter(order__any_of=keys)
    ranked = allocations.order_by("-order__priority", "-order__urgency", "order__created_at", "order_id", "id")
    return ranked.values_list("order", "container")[:ALLOCATIONS_PER_PASS]


def wanted(moment: Moment) -> list[tasks.NewTask]:
    """A station without a picker gets no container that a picker elsewhere waits for, and keeps no vehicle."""
    if not (destinations := dict(open_destinations())):
        return []
    floor, keeping = layout(moment.site), keeping_vehicles(moment.site)
    trips = _fill_queues(destinations, moment.set_aside, floor)
    stations = {code for code in destinations if floor[code].kind == Kind.STATION}
    if (len(stations) < 2 and not keeping) or not any(trip.is_visit for trip in trips):
        return trips
    manned = {code for code, is_manned in served_stations(moment.site, moment.now).items() if is_manned}
    unmanned = {code: destinations.pop(code) for code in stations - manned}
    if not any(trip.end_point in unmanned for trip in trips):
        return trips
    unmanned = {code: priority for code, priority in unmanned.items() if code not in keeping}
    awaited = awaited_at(manned).values_list("container", flat=True).distinct()
    return [
        *_fill_queues(destinations, moment.set_aside, floor),
        *_fill_queues(unmanned, [*moment.set_aside, *awaited], floor),
    ]


def _fill_queues(destinations: Mapping[str, float], left_out: Collection[str], floor: Layout) -> list[tasks.NewTask]:
    """A destination queues as many trips as it has places. A longer queue would only keep containers from others."""
    queues = defaultdict(list)
    for destination, priority in _queued_trips():
        queues[destination].append(priority)
    for queue in queues.values():
        queue.sort()

    def to_beat(code: str) -> float:
        """The rank of the last trip that has a place."""
        return queues[code][-floor[code].capacity] if len(queues[code]) >= floor[code].capacity else -1

    if not (with_room := [code for code, highest in destinations.items() if highest > to_beat(code)]):
        return []
    first = orders_by_key([key for keys in _first_to_fetch_for(with_room, left_out) for key in keys or ()])
    orders = [order for order in first if order.rank > to_beat(str(order.destination_id))]
    served = {order.id: order for order in orders[:ORDERS_PER_PASS]}
    trips: dict[str, tasks.NewTask] = {}
    for key, code in _containers_to_fetch(served, left_out) if served else ():
        if code not in trips and (order := served[key]).rank > to_beat(str(order.destination_id)):
            insort(queues[order.destination_id], order.rank)
            what = (TaskType.OUTBOUND, code, str(order.destination_id), order.priority, order.order_id)
            trips[code] = tasks.NewTask(
                *what, origin=TASK_ORIGIN, is_visit=not order.whole_containers, at_risk=order.at_risk
            )
    return list(trips.values())


def send_for(trips: Sequence[tasks.NewTask], moment: Moment) -> None:
    created = tasks.create(trips, moment.site)
    if whole := {task.container_id: task.id for task, trip in zip(created, trips, strict=True) if not trip.is_visit}:
        allocations = Rows(reservations.open_on(whole))
        for allocation in allocations:
            allocation.task_id = whole[allocation.container_id]
        allocations.save()


@prepared
def _trips_of(codes: Collection[str]) -> QuerySet[Task, Any]:
    trips = order_tasks().filter(container__any_of=codes)
    return trips.values_list("id", "container", "priority", "at_risk", "end_point", "status", "request", "retry_count")


def expedite(allocations: Sequence[Allocation], orders: Rows[Order], site: Site) -> None:
    """An urgent order must not wait for a container at the pace of a less urgent one. Allocations come by rank."""
    ranked = ((one.container_id, orders[one.order_id]) for one in reversed(allocations))
    most_urgent = {code: order for code, order in ranked if order.rank and not order.held}
    raised, needless = {}, []
    for trip in _trips_of(most_urgent) if most_urgent else ():
        if (order := most_urgent[trip.container]).rank > rank_of(trip.priority, trip.at_risk):
            is_waiting = trip.status == Status.POOLED and not (trip.retry_count or trip.request)
            if trip.end_point != order.destination_id and is_waiting:
                needless.append(trip.id)
            else:
                raised[trip.id] = order.priority, order.at_risk
    if raised:
        tasks.rerank(raised, site)
    if needless:
        tasks.call_off(needless, site)


def follow(order_keys: Collection[int], site: Site, with_priority: bool = False) -> None:
    """These orders have changed rank. Each trip that one waits for takes that of the most urgent order which does."""
    is_served = Q(order__slot__isnull=False) | Q(order__whole_containers=True)
    awaited = Allocation.objects.open().filter(is_served, revoked=False, order__held=False)
    trips = order_tasks().filter(container__in=awaited.filter(order__any_of=order_keys).values("container"))
    if not (current := {trip.container_id: trip for trip in trips}):
        return
    waiting = awaited.filter(container__any_of=current).order_by("order__priority", "order__urgency")
    best = {
        code: (priority if with_priority else current[code].priority, Urgency(urgency).is_at_risk)
        for code, priority, urgency in waiting.values_list("container", "order__priority", "order__urgency")
    }
    ranks = {trip.id: best[code] for code, trip in current.items() if best[code] != (trip.priority, trip.at_risk)}
    if ranks:
        tasks.rerank(ranks, site)


@prepared
def unneeded() -> QuerySet[Task, int]:
    """Trips that have not arrived, and that no line needs any more."""
    on_its_way = Step.objects.filter(task=OuterRef("id"), ended_at=None, is_return=False, action__in=CARRYING)
    to_ship = Allocation.objects.open().filter(task=OuterRef("id"), revoked=False, order__held=False)
    from_it = Allocation.objects.open().filter(order=OuterRef("id"), container=OuterRef(OuterRef("container")))
    to_pick = slots.on_the_wall().filter(
        Exists(from_it.filter(revoked=False)), destination=OuterRef("end_point"), held=False
    )
    to_put = PutBack.objects.by_command().filter(container=OuterRef("container"), station=OuterRef("end_point"))
    trips = order_tasks().exclude(request=Request.CANCEL).exclude(status=Status.EXCEPTION)
    # A new trip would not be on hold, so a held one stays for as long as any order counts on its container.
    promised = Allocation.objects.open().filter(container=OuterRef("container"), revoked=False)
    may_go = ~Q(request=Request.HOLD) | ~Exists(promised)
    unneeded = trips.filter(Exists(on_its_way), ~Exists(to_pick), ~Exists(to_ship), ~Exists(to_put), may_go)
    return unneeded.values_list("id", flat=True)


def call_off(task_ids: Sequence[int], moment: Moment) -> None:
    tasks.call_off(task_ids, moment.site)
