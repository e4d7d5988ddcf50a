"""The count that a short pick is owed, and the counts that make way for orders."""

from collections.abc import Sequence
from datetime import timedelta

from django.db.models import Exists, OuterRef, QuerySet

from dispatch.engine_pass import Moment
from dispatch.models import Task, TaskType
from dispatch.tasks import counting
from dispatch.tasks import services as tasks
from dispatch.tasks.stations import served_stations
from outbound.deliveries.models import Handcart
from outbound.orders.models import Order, OrderStatus
from warehouse.models import Kind, WriteOff
from warehouse.services.container_types import ContainerTypes
from warehouse.services.floor import layout
from wes_core.db.prepared import prepared

TASK_ORIGIN = "short_pick"


@prepared
def _uncounted() -> QuerySet[WriteOff, str]:
    this = {"container": OuterRef("container")}
    is_free = ~Exists(Task.objects.unfinished().filter(**this)) & ~Exists(Handcart.objects.in_service().filter(**this))
    due = WriteOff.objects.filter(is_free, count_due=True, container__location__kind__in=[Kind.STORAGE, Kind.STATION])
    return due.order_by("container").values_list("container", flat=True).distinct()


def due(moment: Moment) -> list[str]:
    codes = _uncounted()
    if not (codes and (served := served_stations(moment.site, moment.now))):
        return []
    types = ContainerTypes(layout(moment.site))
    types.announce(codes)
    return [code for code in codes if any(types.fits(code, station) for station in served)]


def create(codes: Sequence[str], moment: Moment) -> None:
    """Once only, so that a person can cancel the task."""
    tasks.create([tasks.NewTask(TaskType.COUNT, code, origin=TASK_ORIGIN) for code in codes], moment.site)
    WriteOff.objects.filter(container__any_of=codes).update(count_due=False)


def wanted(moment: Moment) -> list[tasks.NewTask]:
    """Those that were asked for. Failing that, the schedule's, while no order is there to be picked."""
    asked, days = counting.asked_for(moment.set_aside), moment.site.count_every_days
    if moment.site.paused or not (asked or days) or not (stations := counting.free_stations(moment)):
        return []
    if found := counting.tasks_for(asked, stations, moment):
        return found
    if not days or _orders_need_the_stations():
        return []
    return counting.tasks_for(counting.longest_uncounted(moment, timedelta(days=days)), stations, moment)


def _orders_need_the_stations() -> bool:
    return Order.objects.filter(status=OrderStatus.OPEN, held=False, whole_containers=False).exists()
