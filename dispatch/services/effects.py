"""Applying stored reports. Each takes effect once, whatever the order or the number of copies."""

from collections.abc import Sequence

from dispatch.alarms import Trouble
from dispatch.models import CARRYING, Command, Report, ReportType
from dispatch.services import progress, recovery
from dispatch.services.batch import Work, changing
from dispatch.services.removal import take_from_exits
from dispatch.states import Outcome, Status, StepStatus, Withdrawal
from wes_site.core import rows
from wes_site.core.models import Site

IN_ORDER_OF_HAPPENING = {kind: position for position, kind in enumerate(ReportType.values)}


def apply_reports(reports: Sequence[Report], site: Site) -> None:
    on_commands = sorted((one for one in reports if one.msg_id), key=lambda one: IN_ORDER_OF_HAPPENING[one.type])
    removed = {one.container_code: one.device_code for one in reports if one.type == ReportType.REMOVED}
    if on_commands:
        msg_ids = {one.msg_id for one in on_commands if one.msg_id}
        with changing({one.task_id for one in on_commands if one.task_id}, site, commands=msg_ids) as batch:
            for report in on_commands:
                command = batch.commands[report.msg_id]
                work = batch[command.task_id or 0]
                if work.command is command:
                    _apply(work, command, report)
                else:
                    _apply_late(work, command, report)
                if command.removed_on_arrival and command.outcome == Outcome.FINISHED:
                    command.removed_on_arrival = False
                    removed[work.task.container_id] = command.device_id
    if removed:
        take_from_exits(removed, site)
    rows.delete(reports)


def _apply(work: Work, command: Command, report: Report) -> None:
    if report.type in (ReportType.FAILED, ReportType.CANCELED):
        recovery.given_up(work, command, Outcome(report.type), report.container_code, report.reason)
        return
    # A report proves that the command arrived, even if the acknowledgement was lost.
    command.started, command.send_at = True, None
    command.acknowledged_at = command.acknowledged_at or work.batch.now
    work.step.status = StepStatus.RUNNING
    if work.task.status == Status.DISPATCHED:
        work.jump(Status.EXECUTING)
    if report.type == ReportType.LOADED and command.action in CARRYING:
        recovery.picked_up(work, command)
    elif report.type == ReportType.FINISHED:
        _close_finished(work, command)
        progress.finish_step(work, command.device_id, report.qty)


def _close_finished(work: Work, command: Command) -> None:
    recovery.close(work, command, Outcome.FINISHED)
    if end := command.message.get("end_point"):
        work.batch.devices[command.device_id].location_id = end


def _apply_late(work: Work, command: Command, report: Report) -> None:
    """A report on a command that is not the task's current one. Mostly it is a repeat, and changes nothing."""
    if command.outcome in (Outcome.FINISHED, Outcome.DONE_BY_HAND):
        return
    if report.type == ReportType.FINISHED:
        _finish_late(work, command, report)
    elif report.type in (ReportType.FAILED, ReportType.CANCELED) and not command.outcome:
        recovery.close(work, command, Outcome(report.type))
        if report.container_code:
            work.raise_alarm(Trouble.LATE_REPORT, command.device_id)
    elif report.type == ReportType.LOADED and command.action in CARRYING and not command.loaded:
        command.loaded = True
        if command.outcome != Outcome.FAILED_BY_HAND:
            work.raise_alarm(Trouble.LATE_REPORT, command.device_id)


def _finish_late(work: Work, command: Command, report: Report) -> None:
    """The work was done after all. It counts, unless the step has been done otherwise since."""
    rival, asked = work.command, command.message
    is_still_due = bool(work.steps) and work.step.id == command.step_id
    _close_finished(work, command)
    if is_still_due and not (rival and rival.loaded):
        if rival:
            progress.withdraw(work, rival, Withdrawal.REQUESTED)
            rival.step_id = None  # It keeps its device claimed until that answers.
        work.step.end_point_id = asked.get("end_point")
        progress.finish_step(work, command.device_id, report.qty)
    else:
        work.raise_alarm(Trouble.LATE_REPORT, command.device_id)
        if command.action not in CARRYING:
            sku, batch = asked["sku"], asked.get("batch", "")
            progress.change_stock(work, command.action, sku, batch, asked.get("qty", 0), report.qty or 0)
        elif work.container.location_id == asked.get("start_point") and not rival:
            progress.set_down(work, asked["end_point"], command.device_id)
            progress.advance(work)
