"""Tasks with their steps, commands and containers, changed in memory and stored in a fixed number of statements."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import takewhile
from typing import Any

from django.db.models import QuerySet

from dispatch import alarms
from dispatch.fleet.commands import Commands
from dispatch.models import Command, Step, Task
from dispatch.tasks.exits import Rotation
from dispatch.tasks.rules.planning import PlannedStep
from dispatch.tasks.stations import Reachability, served_stations
from warehouse.models import Container
from warehouse.services.floor import layout
from warehouse.services.inventory import Inventory
from warehouse.site import Site, current_site
from wes_core import ids
from wes_core.db.bulk import Rows, new
from wes_core.db.prepared import prepared
from wes_core.events.services import Journal


@prepared
def tasks_by_id(task_ids: Collection[int]) -> QuerySet[Task]:
    return Task.objects.filter(id__any_of=task_ids)


@prepared
def _steps_left(task_ids: Collection[int]) -> QuerySet[Step]:
    return Step.objects.filter(task__any_of=task_ids, ended_at=None).order_by("seq_no")


class Work:
    """One task, with the steps that it has left."""

    def __init__(self, batch: "Batch", task: Task, steps: list[Step]) -> None:
        self.batch, self.task, self.steps = batch, task, steps
        self._next_seq_no = steps[-1].seq_no + 1 if steps else 1

    @property
    def step(self) -> Step:
        return self.steps[0]

    @property
    def container(self) -> Container:
        return self.batch.inventory[self.task.container_id]

    @property
    def load(self) -> Container:
        """The container of the current step. In a dig-out it is not the task's own."""
        return self.batch.inventory[self.step.container_id] if self.steps else self.container

    @property
    def command(self) -> Command | None:
        """The command that a device may be carrying out for the current step."""
        return next((one for one in self.batch.commands.of_task[self.task.id] if one.step_id and not one.outcome), None)

    @property
    def journey(self) -> list[Step]:
        """The current step and the legs that follow it to the same goal."""
        return list(takewhile(lambda step: step.journey == self.step.journey, self.steps))

    @property
    def way_back(self) -> Step | None:
        return self.steps[-1] if self.steps and self.steps[-1].is_return and not self.steps[-1].is_aside else None

    def record(self, kind: str, **data: Any) -> None:
        task = self.task
        names = {"ref": task.ref, "source_order_no": task.source_order_no or None, "container_code": task.container_id}
        self.batch.journal.record(kind, task_id=str(task.id), **data, **names)

    def raise_alarm(self, kind: alarms.AlarmKind, device: str, reason: str = "", container: str = "") -> None:
        self.batch.journal.raise_alarm(alarms.about_task(kind, self.task, device, container or self.load.code, reason))

    def insert_steps(self, position: int, plan: Sequence[PlannedStep], **shared: Any) -> list[Step]:
        """The steps from `position` on move back, so none of them may have a command out."""
        first = self.steps[position].seq_no if position < len(self.steps) else self._next_seq_no
        self._renumber(position, len(plan))
        shared = {
            "task_id": self.task.id,
            "container_id": self.task.container_id,
            "priority": self.task.rank,
        } | shared
        added = []
        for seq_no, planned in enumerate(plan, first):
            key = next(self.batch.step_ids)
            added.append(
                self.batch.steps.add(new(Step, id=key, seq_no=seq_no, **{"journey": key} | shared, **planned._asdict()))
            )
        self.steps[position:position] = added
        return added

    def forget_steps(self, start: int, count: int) -> None:
        """For legs that were only planned."""
        for step in self.steps[start : start + count]:
            self.batch.steps.remove(step)
        del self.steps[start : start + count]
        self._renumber(start, -count)

    def _renumber(self, position: int, by: int) -> None:
        self._next_seq_no += by
        for step in self.steps[position:]:
            step.seq_no += by


class Batch:
    """Use under the write lock."""

    def __init__(self, site: Site, task_ids: Collection[int], msg_ids: Collection[int], codes: Collection[str]) -> None:
        self.site, self.floor, self.journal = site, layout(site), Journal()
        self.now = self.journal.now
        self.tasks = Rows(tasks_by_id(task_ids) if task_ids else ())
        self.steps = Rows(_steps_left(task_ids) if task_ids else ())
        self._wanted_commands = task_ids, msg_ids
        codes = {*codes, *(task.container_id for task in self.tasks), *(step.container_id for step in self.steps)}
        self.inventory = Inventory(codes, self.journal)
        self.task_ids, self.step_ids = ids.snowflakes(Task), ids.snowflakes(Step)
        self.afterwards: list[Callable[[], object]] = []  # What must wait until the batch is stored.
        steps = defaultdict(list)
        for step in self.steps:
            steps[step.task_id].append(step)
        self._work = {task.id: Work(self, task, steps[task.id]) for task in self.tasks}

    def __getitem__(self, task_id: int) -> Work:
        return self._work[task_id]

    def __iter__(self) -> Iterator[Work]:
        return iter(self._work.values())

    @cached_property
    def commands(self) -> Commands:
        return Commands(self.site, self.now, *self._wanted_commands)

    @cached_property
    def stations(self) -> dict[str, bool]:
        return served_stations(self.site, self.now)

    @cached_property
    def routes(self) -> Reachability:
        return Reachability(self.site, self.now)

    @cached_property
    def rotation(self) -> Rotation:
        return Rotation(self.site)

    def add(self, task: Task) -> Work:
        task.id, task.created_at = next(self.task_ids), self.now
        self._work[task.id] = Work(self, self.tasks.add(task), [])
        return self._work[task.id]

    def save(self) -> None:
        for rows in (self.tasks, self.steps, self.inventory, self.journal):
            rows.save()
        for name in ("commands", "rotation"):
            if name in self.__dict__:
                self.__dict__[name].save()
        for action in self.afterwards:
            action()
        # Breaks the reference cycles, so that the rows are freed without a garbage collection, which stalls dispatch.
        self._work, self.afterwards = {}, []


@contextmanager
def open_batch(
    task_ids: Collection[int] = (),
    site: Site | None = None,
    *,
    commands: Collection[int] = (),
    containers: Collection[str] = (),
) -> Iterator[Batch]:
    """`commands` and `containers` name those that are wanted beside the tasks' own."""
    batch = Batch(site or current_site(), task_ids, commands, containers)
    yield batch
    batch.save()
