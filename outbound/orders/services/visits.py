"""The picks and put-backs that a container gets while it is at a station."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import F, Q, QuerySet

from dispatch.engine_pass import Moment
from dispatch.models import Step
from dispatch.states import StepStatus
from dispatch.tasks import services as tasks
from dispatch.tasks.rules import planning
from outbound.orders.models import Allocation
from outbound.orders.services import reservations
from outbound.orders.services.trips import order_tasks
from outbound.stations.models import PutBack
from outbound.stations.services import slots
from warehouse.models import Stock
from wes_core.db.bulk import Rows
from wes_core.db.prepared import prepared

PICKS_AT_A_TIME = 50


class Work(NamedTuple):
    task_id: int
    puts: dict[int, planning.PlannedStep]  # By put-back.
    picks: dict[int, planning.PlannedStep]  # By allocation.


@prepared
def about_to_return() -> QuerySet[Step, Any]:
    visits = order_tasks().filter(request="", container__location=F("end_point"))
    steps = Step.objects.filter(status=StepStatus.DUE, is_return=True, task__in=visits)
    return steps.values_list("container", "task", "container__location")


@prepared
def _pickable(codes: Collection[str], now: datetime) -> QuerySet[Allocation, Any]:
    orders = slots.on_the_wall().filter(held=False).values("id")
    here = Allocation.objects.awaiting_a_trip().filter(
        Q(expires_at=None) | Q(expires_at__gt=now),
        container__any_of=codes,
        order__in=orders,
        order__destination=F("container__location"),
    )
    ranked = here.order_by("-order__priority", "-order__urgency", "order__created_at", "order_id", "line_id")
    return ranked.values_list(
        "container", "id", "order__destination", "sku", "batch", "qty", "order__order_id", "order__slot", "expires_at"
    )


@prepared
def _to_put_back(codes: Collection[str]) -> QuerySet[PutBack, Any]:
    here = PutBack.objects.by_command().filter(container__any_of=codes, station=F("container__location"), step=None)
    return here.order_by("id").values_list(
        "container", "id", "station", "sku", "batch", "qty", "order__order_id", "expires_at"
    )


@prepared
def _lots(codes: Collection[str]) -> QuerySet[Stock, Any]:
    lots = Stock.objects.filter(container__any_of=codes).exclude(compartment="", outbound_at=None)
    return lots.values_list("container", "sku", "batch", "expires_at", "received_at", "compartment", "outbound_at")


def due(moment: Moment) -> list[Work]:
    """Before a container leaves a station, it serves every line there that needs it."""
    if not (visits := {row.container: Work(row.task, {}, {}) for row in about_to_return()}):
        return []
    for code, key, *details in _to_put_back(visits):
        visits[code].puts[key] = planning.put(*details)
    for code, key, *details in _pickable(visits, moment.now):
        if len(visits[code].picks) < PICKS_AT_A_TIME:
            visits[code].picks[key] = planning.pick(*details)
    return [work for work in visits.values() if work.puts or work.picks]


def add(due: Sequence[Work], moment: Moment) -> None:
    plans = {work.task_id: [*work.puts.values(), *work.picks.values()] for work in due}
    step_ids = tasks.add_station_work(plans, moment.site)
    allocations = Rows(reservations.allocations_by_key([key for work in due for key in work.picks]))
    lots = _lots({one.container_id for one in allocations})
    compartments = {lot[:3]: lot.compartment for lot in lots if lot.compartment}
    due_out = {lot[:5]: lot.outbound_at for lot in lots}
    for task_id, puts, picks in due:
        added = iter(step_ids[task_id])
        for key in puts:
            PutBack.objects.filter(id=key).update(step=next(added))
        for key in picks:
            one = allocations[key]
            one.task_id, one.step_id = task_id, next(added)
            one.compartment = compartments.get(goods := (one.container_id, one.sku, one.batch), "")
            one.outbound_at = due_out.get((*goods, one.expires_at, one.received_at))
    allocations.save()
