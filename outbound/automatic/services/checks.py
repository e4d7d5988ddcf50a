"""The check: one outbound task for each stored container that is due."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from django.db.models import Exists, F, Max, OuterRef, Q
from django.utils.translation import gettext_noop

from dispatch.models import Task, TaskType
from dispatch.tasks import services as tasks
from outbound.automatic.models import TASK_ORIGIN, AutomaticOutbound, Shipment
from outbound.automatic.services import schedule
from outbound.deliveries.models import Handcart
from warehouse.models import Container, Kind, Stock
from warehouse.site import current_site
from wes_core import clock
from wes_core.db.locks import writing
from wes_core.errors import BadInput
from wes_core.events.models import Alarm
from wes_core.events.services import Journal
from wes_core.jobs import Queue, enqueue
from wes_core.messages import stored_message

logger = logging.getLogger(__name__)

PER_JOB = 200  # The cart loops wait behind this job, and every writer behind its lock.
NO_EXIT = gettext_noop(
    "Containers are due out, but no exit rule fits their roadway (%(roadways)s) and the default exit %(exit)s does "
    "not exist. Add a rule, or set the default exit."
)


def queue_check() -> None:
    """Call under the write lock."""
    AutomaticOutbound.objects.update(queued_at=clock.now())
    enqueue(Queue.FLOOR, check)


def _due(now: datetime, without_exit: Sequence[str]) -> list[tuple[str, str]]:
    """Each with its roadway, the longest overdue first."""
    this = {"container": OuterRef("code")}
    must_stay = Q(outbound_at=None) | Q(outbound_at__gt=now) | Q(reserved__gt=0)
    containers = Container.objects.filter(
        ~Exists(Stock.objects.filter(must_stay, **this)),
        ~Exists(Task.objects.unfinished().filter(**this)),
        ~Exists(Shipment.objects.filter(**this)),
        ~Exists(Handcart.objects.in_service().filter(**this)),
        held=False,
        location__kind=Kind.STORAGE,
        stock__outbound_at__lte=now,
    ).exclude(location__roadway__any_of=without_exit)
    ranked = containers.annotate(due_at=Max("stock__outbound_at"), roadway=F("location__roadway"))
    return list(ranked.order_by("due_at", "code").values_list("code", "roadway")[:PER_JOB])


@writing()
def check(without_exit: Sequence[str] = ()) -> None:
    """The job. With more to do than its share, it queues another, and tells it which roadways have no exit."""
    if not schedule.if_enabled():
        return
    journal = Journal()
    due = _due(journal.now, without_exit)
    created, refused = _create(due)
    _log(journal, created)
    without_exit = [*without_exit, *refused]
    if len(due) == PER_JOB:
        enqueue(Queue.FLOOR, check, without_exit)
    else:
        AutomaticOutbound.objects.update(checked_at=journal.now)
        _update_no_exit_alarm(journal, without_exit)
    journal.save()


def _create(due: Sequence[tuple[str, str]]) -> tuple[list[Task], list[str]]:
    """The tasks, and the roadways that have no exit. Those must not keep the others in."""
    if not due:
        return [], []
    try:
        with writing():
            return tasks.create([tasks.NewTask(TaskType.OUTBOUND, code, origin=TASK_ORIGIN) for code, _way in due]), []
    except BadInput:
        by_roadway = defaultdict(list)
        for code, roadway in due:
            by_roadway[roadway].append((code, roadway))
    if len(by_roadway) == 1:
        return [], list(by_roadway)
    parts = [_create(part) for part in by_roadway.values()]
    return [task for part in parts for task in part[0]], [roadway for part in parts for roadway in part[1]]


def _log(journal: Journal, created: Sequence[Task]) -> None:
    shipments = []
    for task in created:
        code, exit = task.container_id, str(task.end_point_id)
        shipments.append(Shipment(container_id=code, task_id=task.id, exit=exit, created_at=journal.now))
        journal.record("automatic_outbound.task_created", container_code=code, exit=exit, task_id=str(task.id))
        logger.info("Automatic outbound: %s goes to exit %s.", code, exit)
    Shipment.objects.bulk_create(shipments)


def _update_no_exit_alarm(journal: Journal, roadways: Sequence[str]) -> None:
    if roadways:
        named = ", ".join(f'"{roadway}"' for roadway in sorted(roadways)[:10])
        words = stored_message(NO_EXIT, roadways=named, exit=current_site().default_exit)
        journal.raise_alarm(Alarm(kind="no_exit", subject=schedule.NO_EXIT_SUBJECT, phrase=words))
    else:
        journal.close_alarm(schedule.NO_EXIT_SUBJECT)
