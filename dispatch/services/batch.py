"""Tasks with all that hangs on them, changed in memory and stored in a fixed number of statements."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from dispatch import alarms
from dispatch.models import Action, Command, Device, Step, Task
from dispatch.rules.planning import PlannedStep
from dispatch.services.exits import Rotation
from dispatch.services.stations import served_stations
from dispatch.states import FINISHED, TRANSITIONS, Status, legal_path
from wes_site.core import ids
from wes_site.core.errors import Conflict
from wes_site.core.models import Site
from wes_site.core.queries import prepared
from wes_site.core.rows import Rows
from wes_site.core.services import current_site
from wes_site.events.services import Journal
from wes_site.warehouse.models import Container
from wes_site.warehouse.services.floor import layout
from wes_site.warehouse.services.inventory import Inventory


@prepared
def _tasks(task_ids: Collection[int]) -> QuerySet[Task]:
    return Task.objects.filter(id__any_of=task_ids)


@prepared
def _steps_left(task_ids: Collection[int]) -> QuerySet[Step]:
    return Step.objects.filter(task__any_of=task_ids, ended_at=None).order_by("seq_no")


@prepared
def _commands(task_ids: Collection[int], also: Collection[int]) -> QuerySet[Command]:
    return Command.objects.filter(task__any_of=task_ids, ended_at=None).union(Command.objects.filter(id__any_of=also))


@prepared
def _devices(codes: Collection[str]) -> QuerySet[Device]:
    return Device.objects.filter(code__any_of=codes)


class Work:
    """One task, with the steps that it has left."""

    def __init__(self, batch: "Batch", task: Task, steps: list[Step], commands: list[Command]) -> None:
        self.batch, self.task, self.steps, self.commands = batch, task, steps, commands

    @property
    def step(self) -> Step:
        return self.steps[0]

    @property
    def container(self) -> Container:
        return self.batch.inventory[self.task.container_id]

    @property
    def command(self) -> Command | None:
        """The command that a device may be carrying out for the current step."""
        return next((one for one in self.commands if one.step_id and not one.outcome and one.cancels is None), None)

    @property
    def way_back(self) -> Step | None:
        return self.steps[-1] if self.steps and self.steps[-1].is_return else None

    def jump(self, to: str) -> None:
        """The only place where a task's status changes."""
        task = self.task
        if to not in TRANSITIONS[task.status]:
            raise illegal(task)
        self.record("task.status_changed", **{"from": task.status, "to": to})
        if task.status == Status.EXCEPTION:
            task.retry_count += to == Status.POOLED
            self.batch.journal.close_alarm(alarms.task_subject(task.id))
        task.status = to
        if to in FINISHED:
            task.finished_at, task.request = self.batch.now, ""

    def walk(self, goal: str) -> None:
        way = legal_path(self.task.status, goal)
        if way is None:
            raise illegal(self.task)
        for status in way:
            self.jump(status)

    def record(self, kind: str, **data: Any) -> None:
        task = self.task
        names = {"ref": task.ref, "source_order_no": task.source_order_no or None, "container_code": task.container_id}
        self.batch.journal.record(kind, task_id=str(task.id), **data, **names)

    def raise_alarm(self, kind: alarms.Trouble, device: str, reason: str = "") -> None:
        self.batch.journal.raise_alarm(alarms.about_task(kind, self.task, device, reason))

    def insert_steps(self, position: int, plan: Sequence[PlannedStep]) -> list[Step]:
        """The steps from `position` on move back, so none of them may have a command out."""
        first = (
            self.steps[position].seq_no
            if position < len(self.steps)
            else self.steps[-1].seq_no + 1
            if self.steps
            else 1
        )
        for step in self.steps[position:]:
            step.seq_no += len(plan)
        shared = {"task_id": self.task.id, "container_id": self.task.container_id, "priority": self.task.priority}
        new = [
            self.batch.steps.add(Step(id=next(self.batch.step_ids), seq_no=seq_no, **shared, **planned._asdict()))
            for seq_no, planned in enumerate(plan, first)
        ]
        self.steps[position:position] = new
        return new

    def issue(self, action: str, device_code: str, message: dict[str, Any], **fields: Any) -> Command:
        now, msg_id = self.batch.now, next(self.batch.command_ids)
        message = {"msg_id": str(msg_id), "action": action, "device_code": device_code} | message
        command = Command(
            id=msg_id,
            action=action,
            device_id=device_code,
            task_id=self.task.id,
            message={name: value for name, value in message.items() if value not in (None, "")},
            created_at=now,
            send_at=now,
            **fields,
        )
        self.commands.append(self.batch.commands.add(command))
        return command

    def open_cancels(self, command: Command) -> list[Command]:
        return [one for one in self.commands if one.cancels == command.id and not one.outcome]

    def issue_cancel(self, command: Command) -> None:
        if not self.open_cancels(command):
            about = {name: command.message.get(name) for name in ("device_type", "task_id", "seq_no", "container_code")}
            self.issue(Action.CANCEL, command.device_id, about | {"cancels": str(command.id)}, cancels=command.id)


def illegal(task: Task) -> Conflict:
    message = _("Task %(id)s is %(status)s, which does not allow this.")
    return Conflict("illegal_transition", message % {"id": task.id, "status": task.status})


class Batch:
    """Use under the write lock."""

    def __init__(
        self, site: Site, task_ids: Collection[int], command_ids: Collection[int], container_codes: Collection[str]
    ) -> None:
        self.site, self.floor, self.journal = site, layout(site), Journal()
        self.now = self.journal.now
        self.tasks = Rows(_tasks(task_ids) if task_ids else ())
        self.steps = Rows(_steps_left(task_ids) if task_ids else ())
        self.commands = Rows(_commands(task_ids, command_ids) if task_ids else ())
        self.inventory = Inventory({*container_codes, *(task.container_id for task in self.tasks)}, self.journal)
        self.task_ids, self.step_ids, self.command_ids = map(ids.snowflakes, (Task, Step, Command))
        steps, commands = defaultdict(list), defaultdict(list)
        for step in self.steps:
            steps[step.task_id].append(step)
        for command in self.commands:
            commands[command.task_id].append(command)
        self._work = {task.id: Work(self, task, steps[task.id], commands[task.id]) for task in self.tasks}

    def __getitem__(self, task_id: int) -> Work:
        return self._work[task_id]

    def __iter__(self) -> Iterator[Work]:
        return iter(self._work.values())

    @cached_property
    def devices(self) -> Rows[Device]:
        """Those that the batch's commands went to."""
        return Rows(_devices({command.device_id for command in self.commands}))

    @cached_property
    def stations(self) -> dict[str, bool]:
        return served_stations(self.site, self.now)

    @cached_property
    def rotation(self) -> Rotation:
        return Rotation(self.site)

    def add(self, task: Task) -> Work:
        task.id, task.created_at = next(self.task_ids), self.now
        self._work[task.id] = Work(self, self.tasks.add(task), [], [])
        return self._work[task.id]

    def save(self) -> None:
        for rows in (self.tasks, self.steps, self.commands, self.inventory, self.journal):
            rows.save()
        for name in {"devices", "rotation"} & self.__dict__.keys():
            self.__dict__[name].save()


@contextmanager
def changing(
    task_ids: Collection[int] = (),
    site: Site | None = None,
    *,
    commands: Collection[int] = (),
    containers: Collection[str] = (),
) -> Iterator[Batch]:
    """`commands` names closed ones that are wanted too, and `containers` those that have no task here."""
    batch = Batch(site or current_site(), task_ids, commands, containers)
    yield batch
    batch.save()
