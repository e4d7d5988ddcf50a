"""Count tasks for the containers that were asked for, and for those that the schedule has come to."""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from dispatch.engine_pass import Moment
from dispatch.models import Step, Task, TaskType
from dispatch.states import Status, StepStatus
from dispatch.tasks import ownership
from dispatch.tasks import services as tasks
from dispatch.tasks.stations import STUCK, OpenRoutes, served_stations
from warehouse.counts import services as counts
from warehouse.counts.models import CountRecord
from warehouse.models import Container, Kind
from wes_core.db.prepared import prepared

TASK_ORIGIN = "count"
LOOKED_AT = 500
# The schedule leaves a container alone for so long after a count of it was cancelled.
REST = timedelta(days=1)
COLUMNS = ("code", "location", "type")


def _at_rest(set_aside: Collection[str]) -> QuerySet[Container]:
    is_busy = Exists(Task.objects.unfinished().filter(container=OuterRef("code")))
    return Container.objects.filter(~is_busy, location__kind=Kind.STORAGE).exclude(code__any_of=set_aside)


@prepared
def _asked_for() -> QuerySet[CountRecord, str]:
    return CountRecord.objects.filter(asked_at__isnull=False).values_list("container", flat=True)


@prepared
def _first_at_rest(codes: Collection[str], set_aside: Collection[str]) -> QuerySet[Container, Any]:
    asked = _at_rest(set_aside).filter(code__any_of=codes)
    return asked.order_by("count_record__asked_at", "code").values_list(*COLUMNS)[:LOOKED_AT]


def asked_for(set_aside: Collection[str]) -> list[Any]:
    """In two reads, or PostgreSQL would look at every container even when none is asked for."""
    return _first_at_rest(codes, set_aside) if (codes := _asked_for()) else []


def longest_uncounted(moment: Moment, every: timedelta) -> list[Any]:
    def before(field: str, since: datetime) -> Q:
        return Q(**{f"count_record__{field}": None}) | Q(**{f"count_record__{field}__lte": since})

    due = _at_rest(moment.set_aside).filter(
        before("counted_at", moment.now - every), before("sent_at", moment.now - min(every, REST))
    )
    ranked = due.order_by(F("count_record__counted_at").asc(nulls_first=True), "code")
    return list(ranked.values_list(*COLUMNS, named=True)[:LOOKED_AT])


def free_stations(moment: Moment) -> list[str]:
    """Each takes one count at a time, so that a thousand of them leave room for picks."""
    is_stuck = Exists(Step.objects.filter(task=OuterRef("id"), status=StepStatus.DUE, waiting_cause__in=STUCK))
    running = Task.objects.unfinished().filter(~is_stuck, origin=TASK_ORIGIN).exclude(status=Status.SUSPENDED)
    taken = set(running.values_list("end_point", flat=True))
    served = served_stations(moment.site, moment.now)
    return [code for code, is_manned in served.items() if is_manned and code not in taken]


def tasks_for(containers: Sequence[Any], stations: Sequence[str], moment: Moment) -> list[tasks.NewTask]:
    routes, wanted = OpenRoutes(moment.site, moment.now), []
    passed = {code for code, _origin in ownership.busy_or_owned([row.code for row in containers])}
    for station in stations:
        fitting = (row for row in containers if row.code not in passed and routes.floor[station].takes(row.type))
        if row := next((row for row in fitting if routes.leads(row.location, station)), None):
            passed.add(row.code)
            wanted.append(tasks.NewTask(TaskType.COUNT, row.code, station, origin=TASK_ORIGIN))
    return wanted


def send_for(wanted: Sequence[tasks.NewTask], moment: Moment) -> None:
    counts.note_sent([one.container_code for one in wanted], moment.now)
    tasks.create(wanted, moment.site)
