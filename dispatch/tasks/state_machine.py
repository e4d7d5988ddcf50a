"""One task's state machine: what comes next, starting and finishing a step, and recovery when a step fails.

The rule throughout: never guess where a load is. `dispatch.states` has the table of legal changes.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import partial
from typing import Any

from django.dispatch import Signal
from django.utils.translation import gettext as _

from dispatch.alarms import AlarmKind, about_short_pick, task_subject
from dispatch.assignment.rules.journeys import Journey
from dispatch.assignment.rules.rounds import Start
from dispatch.assignment.rules.routes import Leg
from dispatch.fleet.rules.reconciling import says_destination_is_occupied, says_source_is_empty
from dispatch.fleet.services import page_handhelds, served_by_tracks
from dispatch.models import (
    CARRYING,
    STATION_WORK,
    Action,
    Command,
    DeviceType,
    Report,
    ReportType,
    Step,
    Task,
    TaskType,
)
from dispatch.states import FINISHED, TRANSITIONS, Outcome, Request, Status, StepStatus, Withdrawal, legal_path
from dispatch.tasks.batch import Work
from dispatch.tasks.rules import planning
from dispatch.tasks.stations import worked_from_page
from warehouse.counts import services as counts
from warehouse.counts.rules import Verdict
from warehouse.models import Kind
from warehouse.services.blocks import ask_for_check
from warehouse.services.stations import keeping_vehicles
from wes_core.errors import Conflict

# A PICK was reported after its step had ended. Sent once the stock is lowered, with `command`, `report`, and the
# `lot` that it came from, if that was still recorded. Whoever asked for the pick records where the goods went.
picked_late = Signal()
# A PUT has been done, on time or late. Sent with `step`, `qty`, `by` and the report's `reason`.
# Whoever asked for it raises the stock.
put_done = Signal()

# Changes of status


def change_status(work: Work, to: str) -> None:
    """The only place where a task's status changes."""
    task = work.task
    if to not in TRANSITIONS[task.status]:
        raise illegal(task)
    work.record("task.status_changed", **{"from": task.status, "to": to})
    if task.status == Status.EXCEPTION:
        task.retry_count += to == Status.POOLED
        work.batch.journal.close_alarm(task_subject(task.id))
    task.status = to
    if to in FINISHED:
        task.finished_at, task.request = work.batch.now, ""


def walk_to(work: Work, goal: str) -> None:
    """Through every status on the shortest legal way, each with its event."""
    way = legal_path(work.task.status, goal)
    if way is None:
        raise illegal(work.task)
    for status in way:
        change_status(work, status)


def illegal(task: Task) -> Conflict:
    message = _("Task %(id)s is %(status)s, which does not allow this.")
    return Conflict("illegal_transition", message % {"id": task.id, "status": task.status})


# What comes next


def enter_pool(work: Work, plan: Sequence[planning.PlannedStep]) -> None:
    work.insert_steps(0, plan)
    change_status(work, Status.POOLED)
    if _touches_an_exit(work) and not work.task.origin:
        work.container.review_due = True  # Orders that counted on its stock must look elsewhere.
    plan_counts(work)
    advance(work)


def plan_counts(work: Work) -> None:
    """Call when the container may have reached its station. Only then is it known which SKUs are in it."""
    station = work.task.end_point_id
    is_uncounted = work.task.type == TaskType.COUNT and work.steps and work.step is work.way_back
    if is_uncounted and work.container.location_id == station:
        batches = work.batch.inventory.batches_to_count(work.task.container_id)
        if not batches and station in worked_from_page(work.batch.site):
            batches = [("", "")]  # The counter may find something in it.
        work.insert_steps(0, list(dict.fromkeys(_count_of(work, str(station), *one) for one in batches)))


def _count_of(work: Work, station: str, sku: str, batch: str) -> planning.PlannedStep:
    """To a controller, a COUNT is of all batches."""
    return planning.count(station, sku, batch if station in worked_from_page(work.batch.site) else None)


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
        _skip_all_but_the_return(work)
    while work.steps and _is_needless(work, work.step):
        _skip(work)
    if work.steps:
        _make_next_step_due(work)
    else:
        conclude(work, Status.CANCELED if task.request == Request.CANCEL else Status.COMPLETED)


def conclude(work: Work, status: Status) -> None:
    walk_to(work, status)
    work.batch.inventory.set_claims(work.task.id, work.task.container_id)
    if _touches_an_exit(work):
        work.container.review_due = True
    if work.task.type == TaskType.COUNT and status == Status.COMPLETED:
        work.batch.afterwards.append(partial(counts.note_counted, work.task.container_id, work.batch.now))


def _touches_an_exit(work: Work) -> bool:
    ends = (work.task.start_point_id, work.task.end_point_id)
    return any(code and work.batch.floor[code].kind == Kind.EXIT for code in ends)


def as_slot(work: Work, code: str | None) -> str | None:
    return code if code and work.batch.floor[code].kind == Kind.STORAGE else None


def _skip_all_but_the_return(work: Work) -> None:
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
        work.step.failed_on = step.failed_on  # Keeps the retry count for the next dig-out.
    if step.action in CARRYING:
        update_claims(work, step.container_id)
    if step.action in CARRYING and not (step.is_aside or step.is_return) and work.task.request != Request.CANCEL:
        plan_counts(work)


def _make_next_step_due(work: Work) -> None:
    task, here = work.task, work.load.location_id
    if work.step.action in STATION_WORK and here != work.step.start_point_id:
        work.insert_steps(0, [planning.carry(here, work.step.start_point_id)])
    if task.status == Status.EXCEPTION:
        change_status(work, Status.POOLED)
    if task.request == Request.RETRY:
        task.request = ""
    is_held_back = task.request in (Request.SUSPEND, Request.HOLD)
    if task.status == (Status.EXECUTING if is_held_back else Status.SUSPENDED):
        change_status(work, Status.SUSPENDED if is_held_back else Status.EXECUTING)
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
    # A container that has left its route must claim its places again, since others may have taken them.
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


# Starting and finishing a step


def start_step(work: Work, start: Start) -> None:
    if start.journey:
        _split_into_legs(work, start, start.journey)
    step, batch, device = work.step, work.batch, start.device
    step.status, step.device_id, step.started_at = StepStatus.SENT, device.code, batch.now
    step.waiting_cause = step.waiting_for = ""
    here = start.journey.stands_at if start.journey else start.step.stands_at
    if step.by_batch and device.code not in page_handhelds(batch.site):  # Its handheld has got a controller since.
        step.by_batch, step.batch, step.earlier_counts = False, "", None
    message = {
        "device_type": device.type,
        "task_id": str(work.task.id),
        "seq_no": step.seq_no,
        "container_code": step.container_id,
        "start_point": here,
        "end_point": step.end_point_id,
        **{
            name: getattr(step, name)
            for name in ("sku", "batch", "qty", "order_id", "slot", "receipt_ref", "receipt_line")
        },
        "expires_at": step.expires_at and step.expires_at.isoformat(),
    }
    links = {"task_id": work.task.id, "step_id": step.id, "qty": step.most_units} | batch.commands.timing(
        start.expected_s
    )
    batch.commands.issue(step.action if here else Action.DROP, device.code, message, **links, loaded=not here)
    if work.task.status == Status.POOLED:
        change_status(work, Status.DISPATCHED)


def _split_into_legs(work: Work, start: Start, journey: Journey) -> None:
    """Turns the carry that is due into the legs of its journey, and claims their places."""
    task, way_back = work.task, work.way_back
    if start.is_aside:
        failed_on = work.step.failed_on
        set_status(work.step, StepStatus.PENDING)
        aside = planning.move_aside(journey.stands_at)._replace(is_return=task.request == Request.CANCEL)
        work.insert_steps(0, [aside], container_id=journey.container, failed_on=failed_on)
    elif way_back and not way_back.goal_id and not work.step.is_return and not work.step.is_aside:
        way_back.goal_id = way_back.end_point_id = as_slot(work, journey.stands_at)
    step, (first, *later) = work.step, journey.legs
    if not (step.is_return or step.is_aside) and (step.any_slot or task.exit_rule_id):
        _redirect(work, journey.goal)
    step.goal_id, step.end_point_id = journey.goal, first.end
    step.action, step.device_type, step.start_point_id = _action(first), first.device_type, first.start
    if [_leg_of(planned) for planned in work.journey[1:]] != later:
        work.forget_steps(1, len(work.journey) - 1)
        _add_legs(work, later)
    update_claims(work, journey.container, is_released=True)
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


def finish_step(work: Work, device_code: str, qty: int | None, reason: str = "") -> None:
    """The current step has been done on the floor."""
    step, task = work.step, work.task
    step.device_id, step.reported_qty = device_code or None, qty
    if step.action in CARRYING:
        _finish_leg(work, step)
    else:
        _finish_station_work(work, step, device_code, qty or 0, reason)
    work.record("task.step_finished", seq_no=step.seq_no, action=step.action, device_code=step.device_id)
    if not work.steps and not step.is_return:
        conclude(work, Status.COMPLETED)  # A cancel that came too late changes nothing.
    elif task.status == Status.DISPATCHED:
        change_status(work, Status.EXECUTING)
    advance(work)


def _finish_leg(work: Work, step: Step) -> None:
    end = str(step.end_point_id)
    # After a late report, the leg may have ended elsewhere than it was last planned to.
    if end == step.goal_id:
        work.forget_steps(1, len(work.journey) - 1)
    elif len(work.journey) == 1 and step.goal_id:
        _add_legs(work, [Leg(DeviceType.AGV, end, step.goal_id)])
    set_down(work, step.container_id, end, step.device_id or "")
    if end == work.task.end_point_id and work.way_back and not step.is_aside:
        is_kept = step.device_type == DeviceType.AGV and end in keeping_vehicles(work.batch.site)
        work.task.kept_vehicle = (is_kept and step.device_id) or ""
        if work.task.kept_vehicle:  # It has been away, so it no longer stands under a rack that it brought earlier.
            earlier = Task.objects.unfinished().filter(container__location=end, kept_vehicle=step.device_id)
            work.batch.afterwards.append(partial(earlier.exclude(id=work.task.id).update, kept_vehicle=""))
    if step.any_slot and end == step.goal_id and not as_slot(work, end):
        work.raise_alarm(AlarmKind.LEFT_STANDING, step.device_id or "")
        work.task.has_moved = False
    end_step(work, step, StepStatus.FINISHED)
    update_claims(work, step.container_id)
    if not (step.is_aside or step.is_return):
        plan_counts(work)


def skip_as_done(work: Work, command: Command) -> None:
    """The current step's effect has been recorded another way, so the device's report must not count as well."""
    work.batch.commands.close(command, Outcome.DONE_BY_HAND)
    end_step(work, work.step, StepStatus.SKIPPED)
    advance(work)


def set_down(work: Work, code: str, location: str, device_code: str) -> None:
    if work.batch.inventory[code].left_at:  # A person has said so while the device still had its command.
        return
    work.batch.inventory.move(code, location=location, task_id=str(work.task.id))
    work.task.has_moved |= code == work.task.container_id
    if work.batch.inventory[code].held and work.batch.floor[location].kind == Kind.EXIT:
        work.raise_alarm(AlarmKind.HELD_AT_EXIT, device_code, container=code)


def _finish_station_work(work: Work, step: Step, device_code: str, qty: int, reason: str) -> None:
    following = []
    if step.action == Action.COUNT:
        following = _take_count(work, step, step.picker or device_code, qty)
    elif step.action == Action.PUT:
        _announce_put(work, step, qty, step.picker or device_code, reason)
    elif _take_stock(work, step, device_code, qty):
        following = [_count_of(work, str(step.start_point_id), step.sku, step.batch)]
    end_step(work, step, StepStatus.FINISHED)
    work.insert_steps(0, following)


def _take_count(work: Work, done: Step, by: str, qty: int) -> list[planning.PlannedStep]:
    """Returns the second count, if one is needed."""
    batch, figures = done.batch if done.by_batch else None, [*(done.earlier_counts or ()), qty]
    count = counts.Count(done.container_id, done.sku, batch, figures, by, str(work.task.id))
    if done.sku and counts.take(work.batch.inventory, count, work.batch.site) == Verdict.COUNT_AGAIN:
        return [planning.count(str(done.start_point_id), done.sku, batch)._replace(earlier_counts=figures)]
    return []


def _take_stock(work: Work, done: Step, device_code: str, picked: int) -> bool:
    """Returns whether a short pick wrote stock off."""
    inventory, lot = work.batch.inventory, (work.task.container_id, done.sku, done.batch)
    inventory.take(*lot, picked, done.expires_at)
    if picked >= (done.qty or 0) or not (rest := inventory.lots(*lot, expires_at=done.expires_at)):
        return False
    work.batch.journal.raise_alarm(about_short_pick(work.task, device_code, done.sku, sum(row.qty for row in rest)))
    for row in rest:
        inventory.write_off(row, task_id=str(work.task.id))
    return True


def _announce_put(work: Work, done: Step, qty: int, by: str, reason: str) -> None:
    work.batch.afterwards.append(partial(put_done.send, Step, step=done, qty=qty, by=by, reason=reason))


# Recovery, when a command does not simply finish


def escalate(work: Work, alarm_kind: AlarmKind, device_code: str, reason: str = "") -> None:
    walk_to(work, Status.EXCEPTION)
    work.raise_alarm(alarm_kind, device_code, reason)


def on_unacknowledged(work: Work, command: Command) -> None:
    work.batch.commands.withdraw(command, Withdrawal.UNACKNOWLEDGED)
    escalate(work, AlarmKind.UNACKNOWLEDGED, command.device_id)


def on_overdue(work: Work, command: Command) -> None:
    commands = work.batch.commands
    if command.withdrawal:
        is_explained = command.withdrawal == Withdrawal.UNACKNOWLEDGED
        if commands.ask_again(command) and not is_explained:
            escalate(work, AlarmKind.CANCEL_UNANSWERED, command.device_id)
    elif command.action in CARRYING:
        commands.withdraw(command, Withdrawal.OVERRUN)
        escalate(work, AlarmKind.OVERRUN, command.device_id)
    else:
        # The picker is most likely just away. Taking the pick back would only make the next one overdue too.
        command.deadline = None
        escalate(work, AlarmKind.STATION_OVERRUN, command.device_id)


def on_started(work: Work, command: Command) -> None:
    work.batch.commands.note_started(command)
    work.step.status = StepStatus.RUNNING
    if work.task.status == Status.DISPATCHED:
        change_status(work, Status.EXECUTING)


def on_picked_up(work: Work, command: Command) -> None:
    command.loaded = True
    work.task.has_moved |= work.load is work.container
    if not work.load.left_at:
        work.batch.inventory.move(work.load.code, device=command.device_id, task_id=str(work.task.id))
    if start := command.message.get("start_point"):
        work.batch.commands.device_of(command).location_id = start


def on_given_up(work: Work, command: Command, outcome: Outcome, holding: str, reason: str) -> None:
    """The device has ended the current step's command without finishing it."""
    step, request = work.step, work.task.request
    work.batch.commands.close(command, outcome)
    is_unwanted = step.unwanted or (request == Request.CANCEL and not step.is_return)
    was_asked = outcome == Outcome.CANCELED and (is_unwanted or request == Request.RETRY)
    if command.action in CARRYING:
        alarm_kind = _locate_load(work, command, holding, reason, was_asked)
        if not (alarm_kind or holding or is_unwanted or work.load.left_at):
            alarm_kind = _try_another_device(work, command, was_asked)
    else:
        never_began = outcome == Outcome.CANCELED and not (command.started or command.acknowledged_at)
        alarm_kind = None if was_asked or never_began else AlarmKind.STATION_FAILED
    if alarm_kind:
        step.status = StepStatus.FAILED
        work.task.request = "" if request == Request.RETRY else request
        escalate(work, alarm_kind, command.device_id, reason or command.withdrawal or outcome)
        return
    if not is_unwanted:
        walk_to(work, Status.EXCEPTION)
    step.status = StepStatus.PENDING
    advance(work)


def _locate_load(work: Work, command: Command, holding: str, reason: str, was_asked: bool) -> AlarmKind | None:
    """None: it is certain, and work may go on from there."""
    load, asked = work.load, command.message
    if load.left_at:
        return None
    is_missing = says_source_is_empty(reason) and not (command.loaded or holding)
    if place := asked.get("start_point") if is_missing else says_destination_is_occupied(reason) and asked["end_point"]:
        work.batch.afterwards.append(partial(ask_for_check, place, command.device_id, reason))
    if asked["device_type"] == DeviceType.CONVEYOR and not is_missing:
        return AlarmKind.CONVEYOR_STOPPED
    if holding == load.code:
        on_picked_up(work, command)
        return None if was_asked else AlarmKind.LOAD_ON_DEVICE
    if holding or command.loaded or is_missing:
        work.batch.inventory.move(load.code, task_id=str(work.task.id))
        return AlarmKind.SOURCE_EMPTY if is_missing else AlarmKind.LOAD_UNKNOWN
    update_claims(work, load.code)
    return None


def _try_another_device(work: Work, command: Command, was_asked: bool) -> AlarmKind | None:
    step = work.step
    if command.started or command.acknowledged_at or command.outcome == Outcome.FAILED:
        work.batch.commands.rest(command)
    step.failed_on = [*([] if was_asked else step.failed_on or []), command.device_id]
    return AlarmKind.RETRY_LIMIT if not was_asked and len(step.failed_on) > work.batch.site.retry_limit else None


# Reports

ENDINGS = (ReportType.FINISHED, ReportType.FAILED, ReportType.CANCELED)


def apply_report(work: Work, command: Command, report: Report) -> None:
    if report.type in (ReportType.FAILED, ReportType.CANCELED):
        on_given_up(work, command, Outcome(report.type), report.container_code, report.reason)
        return
    on_started(work, command)
    if report.type == ReportType.LOADED and command.action in CARRYING:
        on_picked_up(work, command)
    elif report.type == ReportType.FINISHED:
        work.batch.commands.close(command, Outcome.FINISHED)
        _finish_as_reported(work, command, report)


def _finish_as_reported(work: Work, command: Command, report: Report) -> None:
    work.step.tote, work.step.picker = report.tote, report.picker
    finish_step(work, command.device_id, report.qty, report.reason)


def apply_late_report(work: Work, command: Command, report: Report) -> None:
    """A report on a command that is not the task's current one. Mostly it is a repeat, and changes nothing."""
    if report.type == ReportType.FINISHED:
        _finish_late(work, command, report)
    elif report.type in ENDINGS and not command.outcome:
        work.batch.commands.close(command, Outcome(report.type))
        if report.container_code:
            _alarm_late_report(work, command)
    elif report.type == ReportType.LOADED and command.action in CARRYING and not command.loaded:
        command.loaded = True
        if command.outcome != Outcome.FAILED_BY_HAND:
            _load_late(work, command)


def _load_late(work: Work, command: Command) -> None:
    """The device had picked the container up before it gave up, so that is no longer where the records have it."""
    is_untouched = work.steps and work.step.id == command.step_id and not work.command
    if not is_untouched or work.load.location_id != command.message["start_point"]:
        _alarm_late_report(work, command)
        return
    is_conveyor = command.message["device_type"] == DeviceType.CONVEYOR
    work.task.has_moved |= work.load is work.container
    work.batch.inventory.move(
        work.load.code, device=command.device_id if is_conveyor else "", task_id=str(work.task.id)
    )
    work.step.status, work.step.device_id = StepStatus.FAILED, command.device_id
    if not is_conveyor or work.task.status != Status.EXCEPTION:
        escalate(work, AlarmKind.CONVEYOR_STOPPED if is_conveyor else AlarmKind.LOAD_UNKNOWN, command.device_id)


def _alarm_late_report(work: Work, command: Command) -> None:
    work.raise_alarm(AlarmKind.LATE_REPORT, command.device_id, container=command.message["container_code"])


def _finish_late(work: Work, command: Command, report: Report) -> None:
    """The work was done after all. It counts, unless the step has been done otherwise since."""
    rival, asked = work.command, command.message
    is_still_due = bool(work.steps) and work.step.id == command.step_id
    work.batch.commands.close(command, Outcome.FINISHED)
    if is_still_due and not (rival and rival.loaded):
        if rival:
            work.batch.commands.withdraw(rival, Withdrawal.REQUESTED)
            rival.step_id = None  # Its device stays claimed until it answers the CANCEL.
        work.step.end_point_id = asked.get("end_point")
        _finish_as_reported(work, command, report)
        return
    _alarm_late_report(work, command)
    is_own = asked["container_code"] == work.task.container_id
    if command.action == Action.COUNT:
        return  # It would undo every pick and correction since it was made.
    if command.action == Action.PICK:
        _pick_late(work, command, report)
    elif command.action == Action.PUT:
        _announce_put(work, _as_asked(command), report.qty or 0, report.picker or command.device_id, report.reason)
    elif is_own and not rival and work.container.location_id == asked.get("start_point"):
        set_down(work, work.task.container_id, asked["end_point"], command.device_id)
        advance(work)


def expiry_in(message: Mapping[str, Any]) -> datetime | None:
    return datetime.fromisoformat(message["expires_at"]) if "expires_at" in message else None


def _as_asked(command: Command) -> Step:
    """The step of a PICK or PUT, which may have been dropped since."""
    asked = command.message
    texts = {name: asked.get(name, "") for name in ("sku", "batch", "order_id", "receipt_ref")}
    numbers = {name: asked.get(name) for name in ("qty", "receipt_line")}
    places = {"container_id": asked["container_code"], "start_point_id": asked.get("start_point")}
    return Step(id=command.step_id or 0, expires_at=expiry_in(asked), **texts, **numbers, **places)


def _pick_late(work: Work, command: Command, report: Report) -> None:
    qty, done = report.qty or 0, _as_asked(command)
    lots = work.batch.inventory.lots(done.container_id, done.sku, done.batch, expires_at=done.expires_at)
    _take_stock(work, done, command.device_id, qty)
    if qty:
        work.container.review_due = True  # Other orders may have been given these units meanwhile.
        lot = next((row for row in lots if not row.shipped_for), None)
        work.batch.afterwards.append(partial(picked_late.send, Command, command=command, report=report, lot=lot))
