"""Applying stored reports. Each takes effect once, whatever the order or the number of copies."""

from collections.abc import Sequence

from dispatch.alarms import Trouble
from dispatch.models import CARRYING, Command, DeviceType, Report, ReportType
from dispatch.services import progress, recovery, steps
from dispatch.services.batch import Batch, Work, changing
from dispatch.services.removal import take_from_exits
from dispatch.states import Outcome, Status, StepStatus, Withdrawal
from wes_site.core import rows
from wes_site.core.models import Site

IN_ORDER_OF_HAPPENING = {kind: position for position, kind in enumerate(ReportType.values)}
ENDINGS = (ReportType.FINISHED, ReportType.FAILED, ReportType.CANCELED)


def apply_reports(reports: Sequence[Report], site: Site) -> None:
    on_commands = sorted((one for one in reports if one.msg_id), key=lambda one: IN_ORDER_OF_HAPPENING[one.type])
    removed = {one.container_code: one.device_code for one in reports if one.type == ReportType.REMOVED}
    if on_commands:
        task_ids, msg_ids = (
            {one.task_id for one in on_commands if one.task_id},
            {one.msg_id or 0 for one in on_commands},
        )
        with changing(task_ids, site, commands=msg_ids) as batch:
            for report in on_commands:
                command = batch.commands[report.msg_id]
                apply(batch, command, report)
                if command.removed_on_arrival and command.outcome == Outcome.FINISHED:
                    command.removed_on_arrival = False
                    removed[command.message["container_code"]] = command.device_id
    if removed:
        take_from_exits(removed, site)
    rows.delete(reports)


def apply(batch: Batch, command: Command, report: Report) -> None:
    if not command.task_id:
        _apply_to_errand(batch, command, report)
    elif (work := batch[command.task_id]).command is command:
        _apply_to_step(work, command, report)
    elif command.outcome not in (Outcome.FINISHED, Outcome.DONE_BY_HAND):
        _apply_late(work, command, report)


def _apply_to_errand(batch: Batch, command: Command, report: Report) -> None:
    if command.outcome:
        return
    batch.commands.note_started(command)
    if report.type in ENDINGS:
        batch.commands.close(command, Outcome(report.type))
        if report.type != ReportType.FINISHED:
            batch.commands.rest(command)


def _apply_to_step(work: Work, command: Command, report: Report) -> None:
    if report.type in (ReportType.FAILED, ReportType.CANCELED):
        recovery.given_up(work, command, Outcome(report.type), report.container_code, report.reason)
        return
    recovery.started(work, command)
    if report.type == ReportType.LOADED and command.action in CARRYING:
        recovery.picked_up(work, command)
    elif report.type == ReportType.FINISHED:
        work.batch.commands.close(command, Outcome.FINISHED)
        steps.finish_step(work, command.device_id, report.qty)


def _apply_late(work: Work, command: Command, report: Report) -> None:
    """A report on a command that is not the task's current one. Mostly it is a repeat, and changes nothing."""
    if report.type == ReportType.FINISHED:
        _finish_late(work, command, report)
    elif report.type in ENDINGS and not command.outcome:
        work.batch.commands.close(command, Outcome(report.type))
        if report.container_code:
            _ask_for_a_look(work, command)
    elif report.type == ReportType.LOADED and command.action in CARRYING and not command.loaded:
        command.loaded = True
        if command.outcome != Outcome.FAILED_BY_HAND:
            _load_late(work, command)


def _load_late(work: Work, command: Command) -> None:
    """The device had picked the container up before it gave up, so that is no longer where the records have it."""
    is_untouched = work.steps and work.step.id == command.step_id and not work.command
    if not is_untouched or work.load.location_id != command.message["start_point"]:
        _ask_for_a_look(work, command)
        return
    is_conveyor = command.message["device_type"] == DeviceType.CONVEYOR
    work.task.has_moved |= work.load is work.container
    work.batch.inventory.move(
        work.load.code, device=command.device_id if is_conveyor else "", task_id=str(work.task.id)
    )
    work.step.status, work.step.device_id = StepStatus.FAILED, command.device_id
    if not is_conveyor or work.task.status != Status.EXCEPTION:
        recovery.escalate(work, Trouble.CONVEYOR_STOPPED if is_conveyor else Trouble.LOAD_UNKNOWN, command.device_id)


def _ask_for_a_look(work: Work, command: Command) -> None:
    work.raise_alarm(Trouble.LATE_REPORT, command.device_id, container=command.message["container_code"])


def _finish_late(work: Work, command: Command, report: Report) -> None:
    """The work was done after all. It counts, unless the step has been done otherwise since."""
    rival, asked = work.command, command.message
    is_still_due = bool(work.steps) and work.step.id == command.step_id
    work.batch.commands.close(command, Outcome.FINISHED)
    if is_still_due and not (rival and rival.loaded):
        if rival:
            work.batch.commands.withdraw(rival, Withdrawal.REQUESTED)
            rival.step_id = None  # It keeps its device claimed until that answers.
        work.step.end_point_id = asked.get("end_point")
        steps.finish_step(work, command.device_id, report.qty)
        return
    _ask_for_a_look(work, command)
    is_own = asked["container_code"] == work.task.container_id
    if command.action not in CARRYING:
        steps.change_stock(
            work, command.action, asked["sku"], asked.get("batch", ""), asked.get("qty", 0), report.qty or 0
        )
    elif is_own and not rival and work.container.location_id == asked.get("start_point"):
        steps.set_down(work, work.task.container_id, asked["end_point"], command.device_id)
        progress.advance(work)
