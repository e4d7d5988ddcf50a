"""What follows when a command does not simply finish. The rule throughout: never guess where a load is."""

from datetime import timedelta

from dispatch.alarms import Trouble
from dispatch.models import CARRYING, Command
from dispatch.services import progress
from dispatch.services.batch import Work
from dispatch.states import Outcome, Request, Status, StepStatus, Withdrawal

# Keeps a vehicle that fails at once from using up a step's retries before its cause has had time to pass.
REST = timedelta(seconds=5)


def close(work: Work, command: Command, outcome: Outcome) -> None:
    now, device = work.batch.now, work.batch.devices[command.device_id]
    command.outcome, command.ended_at, command.send_at, command.deadline = outcome, now, None, None
    device.freed_at = now
    if outcome in (Outcome.DONE_BY_HAND, Outcome.FAILED_BY_HAND):
        work.issue_cancel(command)  # The device has not spoken, so it may still have the command.
        device.rests_until = now + REST
        return
    for cancel in work.open_cancels(command):
        cancel.outcome, cancel.ended_at, cancel.send_at = Outcome.FINISHED, now, None


def escalate(work: Work, trouble: Trouble, device_code: str, reason: str = "") -> None:
    work.walk(Status.EXCEPTION)
    work.raise_alarm(trouble, device_code, reason)


def unacknowledged(work: Work, command: Command) -> None:
    progress.withdraw(work, command, Withdrawal.UNACKNOWLEDGED)
    escalate(work, Trouble.UNACKNOWLEDGED, command.device_id)


def overdue(work: Work, command: Command) -> None:
    site = work.batch.site
    if command.withdrawal:
        command.unanswered_sweeps += 1
        command.deadline = work.batch.now + timedelta(seconds=site.sweep_interval_s)
        work.issue_cancel(command)
        is_explained = command.withdrawal == Withdrawal.UNACKNOWLEDGED
        if command.unanswered_sweeps >= site.ack_retries and work.command is command and not is_explained:
            escalate(work, Trouble.CANCEL_UNANSWERED, command.device_id)
    elif command.action in CARRYING:
        progress.withdraw(work, command, Withdrawal.OVERRUN)
        escalate(work, Trouble.OVERRUN, command.device_id)
    else:
        # The picker is most likely just away. Taking the pick back would only make the next one overdue too.
        command.deadline = None
        escalate(work, Trouble.STATION_OVERRUN, command.device_id)


def given_up(work: Work, command: Command, outcome: Outcome, holding: str, reason: str) -> None:
    """The device has ended the current step's command without finishing it."""
    step, request = work.step, work.task.request
    close(work, command, outcome)
    is_unwanted = step.unwanted or (request == Request.CANCEL and not step.is_return)
    was_asked = outcome == Outcome.CANCELED and (is_unwanted or request == Request.RETRY)
    if command.action in CARRYING:
        trouble = _after_carry(work, command, holding, was_asked, is_unwanted)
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


def _after_carry(work: Work, command: Command, holding: str, was_asked: bool, is_unwanted: bool) -> Trouble | None:
    step, batch, code = work.step, work.batch, work.task.container_id
    if work.container.left_at:
        return None
    if holding == code:
        picked_up(work, command)
        return None if was_asked else Trouble.LOAD_ON_DEVICE
    if holding or command.loaded:
        batch.inventory.move(code, task_id=str(work.task.id))
        return Trouble.LOAD_UNKNOWN
    progress.release_destination(work)
    if is_unwanted:
        return None
    if command.started or command.acknowledged_at or command.outcome == Outcome.FAILED:
        batch.devices[command.device_id].rests_until = batch.now + REST
    step.failed_on = [*([] if was_asked else step.failed_on or []), command.device_id]
    return Trouble.RETRY_LIMIT if not was_asked and len(step.failed_on) > batch.site.retry_limit else None


def picked_up(work: Work, command: Command) -> None:
    command.loaded = True
    if not work.container.left_at:
        work.batch.inventory.move(work.task.container_id, device=command.device_id, task_id=str(work.task.id))
    if start := command.message.get("start_point"):
        work.batch.devices[command.device_id].location_id = start
