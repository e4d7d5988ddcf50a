"""Starting a step, and what finishing one does to the records."""

from dispatch.alarms import Trouble
from dispatch.models import CARRYING, Action, DeviceType, Step
from dispatch.rules import planning
from dispatch.rules.assignment import Start
from dispatch.rules.journeys import Journey
from dispatch.rules.routes import Leg
from dispatch.services import progress
from dispatch.services.batch import Work
from dispatch.states import Request, Status, StepStatus
from wes_site.warehouse.models import Kind


def start_step(work: Work, start: Start) -> None:
    if start.journey:
        _lay_out(work, start, start.journey)
    step, batch, device = work.step, work.batch, start.device
    step.status, step.device_id, step.started_at = StepStatus.SENT, device.code, batch.now
    step.waiting_cause = step.waiting_for = ""
    here = start.journey.stands_at if start.journey else start.step.stands_at
    message = {
        "device_type": device.type,
        "task_id": str(work.task.id),
        "seq_no": step.seq_no,
        "container_code": step.container_id,
        "start_point": here,
        "end_point": step.end_point_id,
        **{name: getattr(step, name) for name in ("sku", "batch", "qty", "order_id")},
    }
    links = {"task_id": work.task.id, "step_id": step.id} | batch.commands.timing(start.expected_s)
    batch.commands.issue(step.action if here else Action.DROP, device.code, message, **links, loaded=not here)
    if work.task.status == Status.POOLED:
        work.jump(Status.DISPATCHED)


def _lay_out(work: Work, start: Start, journey: Journey) -> None:
    """Turns the carry that is due into the legs of its journey, and claims their places."""
    task, way_back = work.task, work.way_back
    if start.is_aside:
        failed_on = work.step.failed_on
        progress.set_status(work.step, StepStatus.PENDING)
        aside = planning.move_aside(journey.stands_at)._replace(is_return=task.request == Request.CANCEL)
        work.insert_steps(0, [aside], container_id=journey.container, failed_on=failed_on)
    elif way_back and not way_back.goal_id and not work.step.is_return and not work.step.is_aside:
        way_back.goal_id = way_back.end_point_id = progress.as_slot(work, journey.stands_at)
    step, (first, *later) = work.step, journey.legs
    if not (step.is_return or step.is_aside) and (step.any_slot or task.exit_rule_id):
        _redirect(work, journey.goal)
    step.goal_id, step.end_point_id = journey.goal, first.end
    step.action, step.device_type, step.start_point_id = _action(first), first.device_type, first.start
    if [_leg_of(planned) for planned in work.journey[1:]] != later:
        work.forget_steps(1, len(work.journey) - 1)
        _add_legs(work, later)
    progress.update_claims(work, journey.container, is_released=True)
    if start.keeps:
        work.batch.inventory.set_claims(
            task.id, task.container_id, [start.keeps], way_back.goal_id if way_back else None
        )


def _redirect(work: Work, goal: str) -> None:
    task = work.task
    if task.exit_rule_id and goal != task.end_point_id:
        work.batch.rotation.hand_on(task.exit_rule_id, str(task.end_point_id), goal)
        work.record("task.rerouted", end_point=goal)
    task.end_point_id = goal


def _action(leg: Leg) -> Action:
    return Action.LIFT if leg.device_type == DeviceType.LIFT else Action.MOVE


def _leg_of(step: Step) -> Leg:
    return Leg(step.device_type, str(step.start_point_id), str(step.end_point_id))


def _add_legs(work: Work, legs: list[Leg]) -> None:
    step = work.step
    kept = {name: getattr(step, name) for name in ("goal_id", "any_slot", "is_return", "is_aside")}
    plan = [planning.PlannedStep(_action(leg), *leg, **kept) for leg in legs]
    work.insert_steps(1, plan, container_id=step.container_id, journey=step.journey)


def finish_step(work: Work, device_code: str, qty: int | None) -> None:
    """The current step has been done on the floor."""
    step, task = work.step, work.task
    step.device_id, step.reported_qty = device_code or None, qty
    if step.action in CARRYING:
        _finish_leg(work, step)
    else:
        change_stock(work, step.action, step.sku, step.batch, step.qty or 0, qty or 0)
        progress.end_step(work, step, StepStatus.FINISHED)
    work.record("task.step_finished", seq_no=step.seq_no, action=step.action, device_code=step.device_id)
    if not work.steps and not step.is_return:
        progress.conclude(work, Status.COMPLETED)  # A cancel that came too late changes nothing.
    elif task.status == Status.DISPATCHED:
        work.jump(Status.EXECUTING)
    progress.advance(work)


def _finish_leg(work: Work, step: Step) -> None:
    end = str(step.end_point_id)
    # After a late report, the leg may have ended elsewhere than it was last planned to.
    if end == step.goal_id:
        work.forget_steps(1, len(work.journey) - 1)
    elif len(work.journey) == 1 and step.goal_id:
        _add_legs(work, [Leg(DeviceType.AGV, end, step.goal_id)])
    set_down(work, step.container_id, end, step.device_id or "")
    if step.any_slot and end == step.goal_id and not progress.as_slot(work, end):
        work.raise_alarm(Trouble.LEFT_STANDING, step.device_id or "")
        work.task.has_moved = False
    progress.end_step(work, step, StepStatus.FINISHED)
    progress.update_claims(work, step.container_id)
    if not (step.is_aside or step.is_return):
        progress.plan_counts(work)


def set_down(work: Work, code: str, location: str, device_code: str) -> None:
    work.batch.inventory.move(code, location=location, task_id=str(work.task.id))
    work.task.has_moved |= code == work.task.container_id
    if work.batch.inventory[code].held and work.batch.floor[location].kind == Kind.EXIT:
        work.raise_alarm(Trouble.HELD_AT_EXIT, device_code, container=code)


def change_stock(work: Work, action: str, sku: str, batch: str, asked: int, reported: int) -> None:
    inventory, code, task_id = work.batch.inventory, work.task.container_id, str(work.task.id)
    if action == Action.COUNT:
        inventory.recount(code, sku, reported, task_id=task_id)
        return
    inventory.take(code, sku, batch, reported)
    if reported < asked and (row := inventory.stock_row(code, sku, batch)):
        inventory.correct(code, sku, batch, -row.qty, "short_pick", task_id=task_id)
