"""What comes next for a task."""

from collections.abc import Sequence

from dispatch.models import CARRYING, STATION_WORK, Step, TaskType
from dispatch.rules import planning
from dispatch.services.batch import Work
from dispatch.services.fleet import served_by_tracks
from dispatch.states import Request, Status, StepStatus, Withdrawal
from wes_site.warehouse.models import Kind


def enter_pool(work: Work, plan: Sequence[planning.PlannedStep]) -> None:
    work.insert_steps(0, plan)
    work.jump(Status.POOLED)
    if _touches_an_exit(work) and not work.task.origin:
        work.container.review_due = True  # Orders that counted on its stock must look elsewhere.
    plan_counts(work)
    advance(work)


def plan_counts(work: Work) -> None:
    """Call when the container may have reached its station. Only then is it known which SKUs are in it."""
    station = work.task.end_point_id
    is_uncounted = work.task.type == TaskType.COUNT and work.steps and work.step is work.way_back
    if is_uncounted and work.container.location_id == station:
        skus = sorted({row.sku for row in work.batch.inventory.stock_in(work.task.container_id)})
        work.insert_steps(0, [planning.count(str(station), sku) for sku in skus])


def advance(work: Work) -> None:
    """Call after anything that ended a step or changed what is asked of the task."""
    task = work.task
    if task.finished_at:
        return
    if work.container.left_at:
        task.request = Request.CANCEL
    if command := work.command:
        if task.request == Request.CANCEL and not work.step.is_return:
            work.batch.commands.withdraw(command, Withdrawal.REQUESTED)
        return
    if work.steps and work.step.status == StepStatus.FAILED and not work.load.left_at:
        return  # A person decides.
    if task.request == Request.CANCEL:
        _keep_only_the_way_back(work)
    while work.steps and _is_needless(work, work.step):
        _skip(work)
    if work.steps:
        _make_next_step_due(work)
    else:
        conclude(work, Status.CANCELED if task.request == Request.CANCEL else Status.COMPLETED)


def conclude(work: Work, status: Status) -> None:
    work.walk(status)
    work.batch.inventory.set_claims(work.task.id, work.task.container_id)
    if _touches_an_exit(work):
        work.container.review_due = True


def _touches_an_exit(work: Work) -> bool:
    ends = (work.task.start_point_id, work.task.end_point_id)
    return any(code and work.batch.floor[code].kind == Kind.EXIT for code in ends)


def as_slot(work: Work, code: str | None) -> str | None:
    return code if code and work.batch.floor[code].kind == Kind.STORAGE else None


def _keep_only_the_way_back(work: Work) -> None:
    """Whatever the task has taken out of storage goes back there."""
    task, container = work.task, work.container
    is_at_station = work.way_back and container.location_id == task.end_point_id
    must_return = (task.has_moved or is_at_station) and not container.left_at
    if must_return and not work.way_back:
        work.insert_steps(len(work.steps), [planning.return_to_storage(None, as_slot(work, task.start_point_id))])
    if work.way_back and container.device_code and work.load is container:
        work.way_back.start_point_id = work.step.start_point_id  # On a belt, this decides which stops lie ahead.
    for step in list(work.steps):
        if step.container_id != task.container_id:
            step.is_return = True
        elif not (step.is_return and must_return):
            end_step(work, step, StepStatus.SKIPPED)


def _is_needless(work: Work, step: Step) -> bool:
    here = work.load.location_id
    if step.action not in CARRYING or not here:
        return step.unwanted or bool(work.load.left_at)
    return bool(as_slot(work, here)) if step.any_slot else here == step.goal_id


def _skip(work: Work) -> None:
    step = work.step
    work.forget_steps(1, len(work.journey) - 1)
    end_step(work, step, StepStatus.SKIPPED)
    if step.is_aside and work.steps:
        work.step.failed_on = step.failed_on  # The next round decides anew what is in the way, and must not start over.
    if step.action in CARRYING:
        update_claims(work, step.container_id)
    if step.action in CARRYING and not (step.is_aside or step.is_return) and work.task.request != Request.CANCEL:
        plan_counts(work)


def _make_next_step_due(work: Work) -> None:
    task, here = work.task, work.load.location_id
    if work.step.action in STATION_WORK and here != work.step.start_point_id:
        work.insert_steps(0, [planning.carry(here, work.step.start_point_id)])
    if task.status == Status.EXCEPTION:
        work.jump(Status.POOLED)
    if task.request == Request.RETRY:
        task.request = ""
    is_held_back = task.request == Request.SUSPEND
    if task.status == (Status.EXECUTING if is_held_back else Status.SUSPENDED):
        work.jump(Status.SUSPENDED if is_held_back else Status.EXECUTING)
    for step in work.steps:
        set_status(step, StepStatus.DUE if step is work.step and not is_held_back else StepStatus.PENDING)
    is_fresh = work.step.action in CARRYING and here and not (task.has_moved or work.step.is_aside)
    work.step.in_line = bool(is_fresh and here not in served_by_tracks(work.batch.site))


def set_status(step: Step, status: StepStatus) -> None:
    if step.status != status:
        step.status, step.device_id, step.waiting_cause, step.waiting_for = status, None, "", ""


def end_step(work: Work, step: Step, status: StepStatus) -> None:
    if status == StepStatus.SKIPPED and not step.started_at:
        step.device_id = None
    step.status, step.ended_at, step.waiting_cause, step.waiting_for = status, work.batch.now, "", ""
    work.steps.remove(step)


def update_claims(work: Work, code: str, is_released: bool = False) -> None:
    """Once released, a journey keeps every place that it has ahead. A container that will come back keeps its slot."""
    legs = work.journey if work.steps and work.step.container_id == code and work.step.action in CARRYING else []
    # Off its route, as after standing aside, it must ask for room again: others may have taken its places.
    is_on_route = legs and legs[0].journey != legs[0].id and work.load.location_id in (None, legs[0].start_point_id)
    is_under_way = legs and (is_released or is_on_route or work.load.device_code)
    home = work.way_back.goal_id if work.way_back and code == work.task.container_id else None
    work.batch.inventory.set_claims(
        work.task.id, code, [leg.end_point_id for leg in legs] if is_under_way else [], home
    )


def give_up_way_back(work: Work) -> None:
    """A cancelled task leaves the container of its current journey where it stands."""
    if work.load is work.container:
        work.task.has_moved = False
    _skip(work)
    advance(work)
