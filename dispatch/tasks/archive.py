"""Moving old tasks out of the tables that the engine works on, and pruning them in the end."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta

from django.db.models import Exists, OuterRef, QuerySet

from dispatch.engine_pass import Moment
from dispatch.models import ArchivedTask, ArchivedTaskOrder, Command, Task
from dispatch.tasks.batch import tasks_by_id
from dispatch.tasks.serializers import CommandSerializer, TaskSerializer, with_details
from wes_core import ids
from wes_core.db import bulk
from wes_core.db.prepared import prepared
from wes_core.models import PrunedKey

KEPT_FOR = timedelta(days=7)
PER_PASS = 40


@prepared
def _finished_before(moment: datetime, first_newer_id: int, set_aside: Collection[int]) -> QuerySet[Task, int]:
    has_open_command = Exists(Command.objects.filter(task=OuterRef("id"), ended_at=None))
    old = Task.objects.filter(~has_open_command, id__lt=first_newer_id, finished_at__lt=moment)
    return old.exclude(id__any_of=set_aside).order_by("id").values_list("id", flat=True)[:PER_PASS]


def due(moment: Moment) -> list[int]:
    return _finished_before(moment.now - KEPT_FOR, ids.first_at(moment.now - KEPT_FOR), moment.set_aside_ids)


@prepared
def _commands_of(task_ids: Collection[int]) -> QuerySet[Command]:
    return Command.objects.filter(task__any_of=task_ids).order_by("id")


def archive(task_ids: Sequence[int], moment: Moment) -> None:
    tasks, commands, sent = with_details(tasks_by_id(task_ids)), _commands_of(task_ids), defaultdict(list)
    for command, record in zip(commands, CommandSerializer(commands, many=True).data, strict=True):
        sent[command.task_id].append(record)
    archived = []
    for task, record in zip(tasks, TaskSerializer(tasks, many=True).data, strict=True):
        keys = {name: getattr(task, name) for name in ("id", "ref", "fingerprint", "finished_at")}
        keys |= {"container_code": task.container_id, "record": record, "commands": sent[task.id]}
        archived.append(bulk.new(ArchivedTask, **keys))
    bulk.insert(archived)
    steps = [step for task in tasks for step in task.all_steps]
    served = {(task.id, task.source_order_no) for task in tasks} | {(step.task_id, step.order_id) for step in steps}
    bulk.insert([ArchivedTaskOrder(task_id=task_id, order_id=order) for task_id, order in sorted(served) if order])
    for table in (commands, steps, tasks):
        bulk.delete(table)


@prepared
def _archived_before(moment: datetime, first_newer_id: int, set_aside: Collection[int]) -> QuerySet[ArchivedTask, int]:
    old = ArchivedTask.objects.filter(id__lt=first_newer_id, finished_at__lt=moment).exclude(id__any_of=set_aside)
    return old.order_by("id").values_list("id", flat=True)[:PER_PASS]


def ended_before(moment: datetime, set_aside: Collection[int]) -> list[int]:
    return _archived_before(moment, ids.first_at(moment), set_aside)


@prepared
def _refs(task_ids: Collection[int]) -> QuerySet[ArchivedTask]:
    return ArchivedTask.objects.filter(id__any_of=task_ids).only("ref")


@prepared
def _orders_served(task_ids: Collection[int]) -> QuerySet[ArchivedTaskOrder]:
    return ArchivedTaskOrder.objects.filter(task__any_of=task_ids)


def prune(task_ids: Sequence[int], moment: Moment) -> None:
    old = _refs(task_ids)
    bulk.insert([bulk.new(PrunedKey, kind=PrunedKey.TASK, key=task.ref) for task in old if task.ref])
    bulk.delete(_orders_served(task_ids))
    bulk.delete(old)
