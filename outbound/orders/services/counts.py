"""The count that a short pick is owed, where the visit ended without it."""

from collections.abc import Sequence

from django.db.models import Exists, OuterRef, QuerySet

from dispatch.engine_pass import Moment
from dispatch.models import Task, TaskType
from dispatch.tasks import services as tasks
from dispatch.tasks.stations import served_stations
from outbound.deliveries.models import Handcart
from warehouse.models import Kind, WriteOff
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
    return codes if codes and served_stations(moment.site, moment.now) else []


def create(codes: Sequence[str], moment: Moment) -> None:
    """Once only, so that a person can cancel the task."""
    tasks.create([tasks.NewTask(TaskType.COUNT, code, origin=TASK_ORIGIN) for code in codes], moment.site)
    WriteOff.objects.filter(container__any_of=codes).update(count_due=False)
