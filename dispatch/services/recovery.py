"""What follows when a step's command does not simply finish. The rule throughout: never guess where a load is."""

from functools import partial

from dispatch.alarms import Trouble
from dispatch.models import CARRYING, Command, DeviceType
from dispatch.rules.reconciling import says_destination_is_occupied, says_source_is_empty
from dispatch.services import progress
from dispatch.services.batch import Work
from dispatch.states import Outcome, Request, Status, StepStatus, Withdrawal
from wes_site.warehouse.services.blocks import ask_for_check


def escalate(work: Work, trouble: Trouble, device_code: str, reason: str = "") -> None:
    work.walk(Status.EXCEPTION)
    work.raise_alarm(trouble, device_code, reason)


def unacknowledged(work: Work, command: Command) -> None:
    work.batch.commands.withdraw(command, Withdrawal.UNACKNOWLEDGED)
    escalate(work, Trouble.UNACKNOWLEDGED, command.device_id)


def overdue(work: Work, command: Command) -> None:
    commands = work.batch.commands
    if command.withdrawal:
        is_explained = command.withdrawal == Withdrawal.UNACKNOWLEDGED
        if commands.ask_again(command) and not is_explained:
            escalate(work, Trouble.CANCEL_UNANSWERED, command.device_id)
    elif command.action in CARRYING:
        commands.withdraw(command, Withdrawal.OVERRUN)
        escalate(work, Trouble.OVERRUN, command.device_id)
    else:
        # The picker is most likely just away. Taking the pick back would only make the next one overdue too.
        command.deadline = None
        escalate(work, Trouble.STATION_OVERRUN, command.device_id)


def started(work: Work, command: Command) -> None:
    work.batch.commands.note_started(command)
    work.step.status = StepStatus.RUNNING
    if work.task.status == Status.DISPATCHED:
        work.jump(Status.EXECUTING)


def picked_up(work: Work, command: Command) -> None:
    command.loaded = True
    work.task.has_moved |= work.load is work.container
    if not work.load.left_at:
        work.batch.inventory.move(work.load.code, device=command.device_id, task_id=str(work.task.id))
    if start := command.message.get("start_point"):
        work.batch.commands.device_of(command).location_id = start


def given_up(work: Work, command: Command, outcome: Outcome, holding: str, reason: str) -> None:
    """The device has ended the current step's command without finishing it."""
    step, request = work.step, work.task.request
    work.batch.commands.close(command, outcome)
    is_unwanted = step.unwanted or (request == Request.CANCEL and not step.is_return)
    was_asked = outcome == Outcome.CANCELED and (is_unwanted or request == Request.RETRY)
    if command.action in CARRYING:
        trouble = _where_is_the_load(work, command, holding, reason, was_asked)
        if not (trouble or holding or is_unwanted or work.load.left_at):
            trouble = _try_another_device(work, command, was_asked)
    else:
        never_began = outcome == Outcome.CANCELED and not (command.started or command.acknowledged_at)
        trouble = None if was_asked or never_began else Trouble.STATION_FAILED
    if trouble:
        step.status = StepStatus.FAILED
        work.task.request = "" if request == Request.RETRY else request
        escalate(work, trouble, command.device_id, reason or command.withdrawal or outcome)
        return
    if not is_unwanted:
        work.walk(Status.EXCEPTION)
    step.status = StepStatus.PENDING
    progress.advance(work)


def _where_is_the_load(work: Work, command: Command, holding: str, reason: str, was_asked: bool) -> Trouble | None:
    """None: it is certain, and work may go on from there."""
    load, asked = work.load, command.message
    if load.left_at:
        return None
    is_missing = says_source_is_empty(reason) and not (command.loaded or holding)
    if place := asked.get("start_point") if is_missing else says_destination_is_occupied(reason) and asked["end_point"]:
        work.batch.afterwards.append(partial(ask_for_check, place, command.device_id, reason))
    if asked["device_type"] == DeviceType.CONVEYOR and not is_missing:
        return Trouble.CONVEYOR_STOPPED
    if holding == load.code:
        picked_up(work, command)
        return None if was_asked else Trouble.LOAD_ON_DEVICE
    if holding or command.loaded or is_missing:
        work.batch.inventory.move(load.code, task_id=str(work.task.id))
        return Trouble.SOURCE_EMPTY if is_missing else Trouble.LOAD_UNKNOWN
    progress.update_claims(work, load.code)
    return None


def _try_another_device(work: Work, command: Command, was_asked: bool) -> Trouble | None:
    step = work.step
    if command.started or command.acknowledged_at or command.outcome == Outcome.FAILED:
        work.batch.commands.rest(command)
    step.failed_on = [*([] if was_asked else step.failed_on or []), command.device_id]
    return Trouble.RETRY_LIMIT if not was_asked and len(step.failed_on) > work.batch.site.retry_limit else None
