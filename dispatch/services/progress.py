"""How a task goes on: starting a step, finishing one, and choosing what comes next."""

from datetime import timedelta

from dispatch.alarms import Trouble
from dispatch.models import CARRYING, STATION_WORK, Action, Command, Step
from dispatch.rules import planning
from dispatch.rules.assignment import Start, time_limit_s
from dispatch.services.batch import Work
from dispatch.states import Request, Status, StepStatus, Withdrawal
from wes_site.warehouse.models import Kind


def advance(work: Work) -> None:
    """Call after anything that ended a step or changed what is asked of the task."""
    task, container = work.task, work.container
    if task.finished_at:
        return
    if container.left_at:
        task.request = Request.CANCEL
    if command := work.command:
        if task.request == Request.CANCEL and not work.step.is_return:
            withdraw(work, command, Withdrawal.REQUESTED)
        return
    if container.is_lost or (work.steps and work.step.status == StepStatus.FAILED and not container.left_at):
        return  # A person decides.
    if task.request == Request.CANCEL:
        _keep_only_the_way_back(work)
    while work.steps and _is_needless(work, work.step):
        end_step(work, work.step, StepStatus.SKIPPED)
    if work.steps:
        _make_next_step_due(work)
    else:
        conclude(work, Status.CANCELED if task.request == Request.CANCEL else Status.COMPLETED)


def conclude(work: Work, status: Status) -> None:
    work.walk(status)
    work.batch.inventory.release_claims(work.task.container_id)
    if _touches_an_exit(work):
        work.container.review_due = True


def _touches_an_exit(work: Work) -> bool:
    ends = (work.task.start_point_id, work.task.end_point_id)
    return any(code and work.batch.floor[code].kind == Kind.EXIT for code in ends)


def enter_pool(work: Work, plan: list[planning.PlannedStep]) -> None:
    work.insert_steps(0, plan)
    work.jump(Status.POOLED)
    if _touches_an_exit(work) and not work.task.origin:
        work.container.review_due = True  # Orders that counted on its stock must look elsewhere.
    advance(work)


def _keep_only_the_way_back(work: Work) -> None:
    container = work.container
    if container.device_code and not work.way_back:
        work.insert_steps(len(work.steps), [planning.return_to_storage(None)])
        work.steps[-1].end_point_id = _as_slot(work, work.task.start_point_id)
    must_return = container.device_code or container.location_id == work.task.end_point_id
    for step in list(work.steps):
        if not (step.is_return and must_return):
            end_step(work, step, StepStatus.SKIPPED)


def _as_slot(work: Work, code: str | None) -> str | None:
    return code if code and work.batch.floor[code].kind == Kind.STORAGE else None


def _is_needless(work: Work, step: Step) -> bool:
    here = work.container.location_id
    if step.action not in CARRYING or not here:
        return step.unwanted
    return bool(_as_slot(work, here)) if step.any_slot else here == step.end_point_id


def _make_next_step_due(work: Work) -> None:
    task, step = work.task, work.step
    if step.action in STATION_WORK and work.container.location_id != step.start_point_id:
        work.insert_steps(0, planning.carry(work.container.location_id, step.start_point_id))
    if task.status == Status.EXCEPTION:
        work.jump(Status.POOLED)
    if task.request == Request.RETRY:
        task.request = ""
    is_held_back = task.request == Request.SUSPEND
    if task.status == (Status.EXECUTING if is_held_back else Status.SUSPENDED):
        work.jump(Status.SUSPENDED if is_held_back else Status.EXECUTING)
    for step in work.steps:
        if step is work.step and not is_held_back:
            _set_status(step, StepStatus.DUE)
        elif step.status != StepStatus.PENDING:
            _set_status(step, StepStatus.PENDING)


def _set_status(step: Step, status: StepStatus) -> None:
    if step.status != status:
        step.status, step.device_id, step.waiting_cause, step.waiting_for = status, None, "", ""


def end_step(work: Work, step: Step, status: StepStatus) -> None:
    if status == StepStatus.SKIPPED and not step.started_at:
        step.device_id = None
    step.status, step.ended_at, step.waiting_cause, step.waiting_for = status, work.batch.now, "", ""
    work.steps.remove(step)


def start_step(work: Work, start: Start) -> None:
    step, batch, device, here = work.step, work.batch, start.device, start.step.stands_at
    step.status, step.device_id, step.started_at = StepStatus.SENT, device.code, batch.now
    step.waiting_cause = step.waiting_for = ""
    if start.end:
        step.start_point_id, step.end_point_id = here or step.start_point_id, start.end
        _claim_places(work, start.end, here)
    is_drop = bool(start.step.carried_by)
    message = {
        "device_type": device.type,
        "task_id": str(work.task.id),
        "seq_no": step.seq_no,
        "container_code": step.container_id,
        "start_point": here,
        "end_point": step.end_point_id,
        **{name: getattr(step, name) for name in ("sku", "batch", "qty", "order_id")},
    }
    deadline = batch.now + timedelta(seconds=time_limit_s(start.expected_s, batch.site.step_timeout_s))
    action = Action.DROP if is_drop else step.action
    work.issue(action, device.code, message, step_id=step.id, deadline=deadline, loaded=is_drop)
    if work.task.status == Status.POOLED:
        work.jump(Status.DISPATCHED)


def _claim_places(work: Work, end: str, here: str | None) -> None:
    """A container that will come back keeps its slot, so that it can always leave the station again."""
    way_back, inventory, code = work.way_back, work.batch.inventory, work.task.container_id
    if way_back and not way_back.end_point_id:
        way_back.end_point_id = _as_slot(work, here)
    if work.step.any_slot and not work.step.is_return:
        work.task.end_point_id = end
    places = [end, *([way_back.end_point_id] if way_back and way_back.end_point_id else [])]
    inventory.release_claims(code, keep=places)
    for place in places:
        inventory.claim(code, place)


def release_destination(work: Work) -> None:
    way_back = work.way_back
    work.batch.inventory.release_claims(work.task.container_id, keep=[way_back.end_point_id] if way_back else [])


def finish_step(work: Work, device_code: str, qty: int | None) -> None:
    """The current step has been done on the floor."""
    step, task = work.step, work.task
    step.device_id, step.reported_qty = device_code or None, qty
    end_step(work, step, StepStatus.FINISHED)
    if step.action in CARRYING:
        set_down(work, str(step.end_point_id), device_code)
        release_destination(work)
    else:
        change_stock(work, step.action, step.sku, step.batch, step.qty or 0, qty or 0)
    work.record("task.step_finished", seq_no=step.seq_no, action=step.action, device_code=step.device_id)
    if not work.steps and not step.is_return:
        conclude(work, Status.COMPLETED)  # A cancel that came too late changes nothing.
    elif task.status == Status.DISPATCHED:
        work.jump(Status.EXECUTING)
    advance(work)


def set_down(work: Work, location: str, device_code: str) -> None:
    work.batch.inventory.move(work.task.container_id, location=location, task_id=str(work.task.id))
    if work.container.held and work.batch.floor[location].kind == Kind.EXIT:
        work.raise_alarm(Trouble.HELD_AT_EXIT, device_code)


def change_stock(work: Work, action: str, sku: str, batch: str, asked: int, reported: int) -> None:
    inventory, code, task_id = work.batch.inventory, work.task.container_id, str(work.task.id)
    if action == Action.COUNT:
        inventory.recount(code, sku, reported, task_id=task_id)
        return
    inventory.take(code, sku, batch, reported)
    if reported < asked and (row := inventory.stock_row(code, sku, batch)):
        inventory.correct(code, sku, batch, -row.qty, "short_pick", task_id=task_id)


def withdraw(work: Work, command: Command, why: Withdrawal) -> None:
    """Ask the device to give the command up. Everything stays claimed until it answers."""
    if not command.withdrawal:
        command.withdrawal, command.send_at = why, None
        command.deadline = work.batch.now + timedelta(seconds=work.batch.site.sweep_interval_s)
        work.issue_cancel(command)
