"""Creating tasks, and adding work to those that stand at a station."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet, Value
from django.utils.translation import gettext as _

from dispatch.models import Action, ArchivedTask, Task, TaskType
from dispatch.states import Request, StepStatus, Withdrawal
from dispatch.tasks import ownership, state_machine
from dispatch.tasks.batch import Batch, Work, open_batch
from dispatch.tasks.rules import planning
from dispatch.tasks.stations import nearest_station
from dispatch.tasks.waiting import add_details
from warehouse.models import Container, Kind
from warehouse.services.container_types import require_taken
from warehouse.services.containers import require_inside
from warehouse.services.floor import place_named
from warehouse.site import Site
from wes_core import idempotency
from wes_core.db import bulk
from wes_core.db.group_commit import GroupCommit
from wes_core.db.locks import writing
from wes_core.db.prepared import prepared
from wes_core.errors import BadInput, Conflict
from wes_core.models import PrunedKey

ENDS_BY_TYPE = {
    TaskType.INBOUND: (Kind.STORAGE,),
    TaskType.OUTBOUND: tuple(kind for kind in Kind if kind not in (Kind.STORAGE, Kind.WAYPOINT)),
    TaskType.MOVE: tuple(kind for kind in Kind if kind != Kind.WAYPOINT),
    TaskType.COUNT: (Kind.STATION,),
}


@dataclass(frozen=True)
class NewTask:
    type: TaskType
    container_code: str
    end_point: str = ""
    priority: int = 0
    source_order_no: str = ""
    ref: str | None = None
    fingerprint: str = ""
    origin: str = ""
    # To the station at `end_point`, and back to storage when the work there is done.
    is_visit: bool = False
    at_risk: bool = False
    work: Sequence[planning.PlannedStep] = ()  # What is done there, if that is known already.


@prepared
def _fingerprints(refs: Collection[str]) -> QuerySet[Task, Any]:
    archived = ArchivedTask.objects.filter(ref__any_of=refs).values_list("ref", "fingerprint")
    pruned = PrunedKey.objects.filter(kind=PrunedKey.TASK, key__any_of=refs).values_list(
        "key", Value(idempotency.PRUNED)
    )
    return Task.objects.filter(ref__any_of=refs).values_list("ref", "fingerprint").union(archived, pruned)


@prepared
def busy_containers(codes: Collection[str]) -> QuerySet[Task, str]:
    return Task.objects.unfinished().filter(container__any_of=codes).values_list("container", flat=True)


@writing()
def submit(bodies: Sequence[dict[str, Any]]) -> list[Task]:
    """Tasks from outside, all or none. Returns those that were new, with the details that the API shows."""
    return _submit(bodies)


def _submit(bodies: Sequence[dict[str, Any]]) -> list[Task]:
    keyed = [(body["ref"], idempotency.fingerprint(body)) for body in bodies]
    new = idempotency.new_positions(keyed, dict(_fingerprints([ref for ref, _body in keyed])))
    wanted = [NewTask(**bodies[at], fingerprint=keyed[at][1]) for at in new]
    with open_batch(containers=[one.container_code for one in wanted]) as batch:
        tasks = _add_all(batch, wanted)
        add_details(tasks, batch.steps, batch.site)
        return tasks


def _submit_each(requests: Sequence[Sequence[dict[str, Any]]]) -> list[list[Task]]:
    new = {task.ref: task for task in _submit([body for bodies in requests for body in bodies])}
    return [[new.pop(body["ref"]) for body in bodies if body["ref"] in new] for bodies in requests]


submit_grouped = GroupCommit(_submit_each)  # For threads that are not in a transaction.


def create(wanted: Sequence[NewTask], site: Site | None = None) -> list[Task]:
    """Call under the write lock."""
    with open_batch(site=site, containers=[new.container_code for new in wanted]) as batch:
        return _add_all(batch, wanted)


def _add_all(batch: Batch, wanted: Sequence[NewTask]) -> list[Task]:
    codes = [new.container_code for new in wanted]
    for new in wanted:
        _check_names(batch, new)
    taken = ownership.busy_or_owned(codes)
    busy = {code for code, origin in taken if origin == ownership.BUSY}
    owners = {code: origin for code, origin in taken if origin != ownership.BUSY}
    for new in wanted:
        _require_free(batch.inventory[new.container_code], busy)
        if (owner := owners.get(new.container_code, new.origin)) != new.origin:
            raise ownership.OWNERS[owner].refusal(new.container_code)
        busy.add(new.container_code)
    return [_add(batch, new).task for new in wanted]


def _check_names(batch: Batch, new: NewTask) -> None:
    if not batch.inventory.containers.get(new.container_code):
        raise BadInput("unknown_container", _("There is no container %(code)s.") % {"code": new.container_code})
    if new.end_point and (kind := place_named(batch.floor, new.end_point).kind) not in ENDS_BY_TYPE[new.type]:
        message = _("A task of type %(type)s cannot end at %(code)s, which is of kind %(kind)s.")
        raise BadInput("bad_end_point", message % {"type": new.type.name.lower(), "code": new.end_point, "kind": kind})
    if new.end_point and not new.origin:  # A task that the engine made waits, with the reason.
        require_taken(batch.floor[new.end_point], new.container_code, batch.inventory[new.container_code].type)
    if not new.end_point and new.type == TaskType.MOVE:
        raise BadInput("bad_end_point", _("A move needs an end_point."))


def _require_free(container: Container, busy: Collection[str]) -> None:
    require_inside(container)
    if container.code in busy:
        raise Conflict("container_busy", _("%(code)s has an unfinished task.") % {"code": container.code})
    if container.is_lost:
        message = _("Nobody knows where %(code)s is. Correct its place first.")
        raise Conflict("container_lost", message % {"code": container.code})


def _add(batch: Batch, new: NewTask) -> Work:
    start = batch.inventory[new.container_code].location_id
    end, rule_id = _choose_end(batch, new, start)
    names = ("type", "priority", "at_risk", "source_order_no", "ref", "fingerprint", "origin")
    fields = {name: getattr(new, name) for name in names} | {"exit_rule_id": rule_id}
    work = batch.add(bulk.new(Task, container_id=new.container_code, start_point_id=start, end_point_id=end, **fields))
    work.record("task.created", type=new.type.name.lower(), priority=new.priority, end_point=end)
    is_visit = new.is_visit or new.type == TaskType.COUNT
    state_machine.enter_pool(
        work, planning.visit(start, str(end), new.work) if is_visit else [planning.carry(start, end)]
    )
    return work


def _choose_end(batch: Batch, new: NewTask, start: str | None) -> tuple[str | None, int | None]:
    """The task's end point, and the exit rule that chose it."""
    if new.end_point or new.type == TaskType.INBOUND:
        return new.end_point or None, None
    container_type = batch.inventory[new.container_code].type
    if new.type == TaskType.COUNT:
        fitting = {
            code: is_manned for code, is_manned in batch.stations.items() if batch.floor[code].takes(container_type)
        }
        return nearest_station(batch.routes, fitting, start), None
    return batch.rotation.next_exit(start, container_type)


def add_station_work(plans: Mapping[int, Sequence[planning.PlannedStep]], site: Site) -> dict[int, list[int]]:
    """Puts steps before the way back, which is due in each of these visits. Returns the steps' ids."""
    with open_batch(plans, site) as batch:
        added = {}
        for task_id, plan in plans.items():
            work = batch[task_id]
            added[task_id] = [step.id for step in work.insert_steps(0, plan)]
            state_machine.advance(work)
        return added


def add_count(task_id: int, sku: str, batch_code: str) -> None:
    """Of something that the counter has found. It comes after the count that is in hand."""
    with open_batch([task_id]) as batch:
        work = batch[task_id]
        counts = [step for step in work.steps if step.action == Action.COUNT]
        if not any((step.sku, step.batch) == (sku, batch_code) for step in counts):
            work.insert_steps(1, [planning.count(str(work.step.start_point_id), sku, batch_code)])


def put_away(codes: Collection[str]) -> None:
    """Those that another app has taken on their arrival are left to it."""
    taken = {code for code, _origin in ownership.busy_or_owned(codes)}
    create([NewTask(TaskType.INBOUND, code) for code in codes if code not in taken])


def drop_steps(step_ids_by_task: Mapping[int, Collection[int]], site: Site | None = None) -> None:
    """Station work that is no longer wanted. A step that a picker has in hand ends only when they give it up."""
    with open_batch(step_ids_by_task, site) as batch:
        for work in batch:
            for step in [step for step in work.steps if step.id in step_ids_by_task[work.task.id]]:
                if step is work.step and (command := work.command):
                    step.unwanted = True
                    batch.commands.withdraw(command, Withdrawal.REQUESTED)
                else:
                    state_machine.end_step(work, step, StepStatus.SKIPPED)
            state_machine.advance(work)


def call_off(task_ids: Collection[int], site: Site | None = None) -> None:
    """Cancels tasks for the app that made them. One that awaits a person's decision goes on awaiting it."""
    with open_batch(task_ids, site) as batch:
        for work in batch:
            if not work.task.finished_at:
                work.task.request = Request.CANCEL
                state_machine.advance(work)


def rerank(ranks: Mapping[int, tuple[int, bool]], site: Site | None = None, by: str = "") -> None:
    """Gives each task a priority, and says whether it risks a due time."""
    with open_batch(ranks, site) as batch:
        for work in batch:
            task, before = work.task, work.task.priority
            task.priority, task.at_risk = ranks[task.id]
            if task.priority != before:
                work.record("task.priority_changed", priority=task.priority, **({"by": by} if by else {}))
            for step in work.steps:
                step.priority = task.rank
