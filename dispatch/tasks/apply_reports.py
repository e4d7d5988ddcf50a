"""Applying stored reports. Each takes effect once, whatever the order or the number of copies."""

from collections.abc import Sequence

from dispatch.models import Command, Report, ReportType
from dispatch.states import Outcome
from dispatch.tasks.batch import Batch, open_batch
from dispatch.tasks.removal import take_from_exits
from dispatch.tasks.state_machine import ENDINGS, apply_late_report, apply_report
from warehouse.site import Site
from wes_core.db import bulk

IN_ORDER_OF_HAPPENING = {kind: position for position, kind in enumerate(ReportType.values)}


def apply_reports(reports: Sequence[Report], site: Site) -> None:
    on_commands = sorted((one for one in reports if one.msg_id), key=lambda one: IN_ORDER_OF_HAPPENING[one.type])
    removed = {one.container_code: one.device_code for one in reports if one.type == ReportType.REMOVED}
    if on_commands:
        task_ids, msg_ids = (
            {one.task_id for one in on_commands if one.task_id},
            {one.msg_id or 0 for one in on_commands},
        )
        with open_batch(task_ids, site, commands=msg_ids) as batch:
            for report in on_commands:
                command = batch.commands[report.msg_id]
                apply(batch, command, report)
                if command.removed_on_arrival and command.outcome == Outcome.FINISHED:
                    command.removed_on_arrival = False
                    removed[command.message["container_code"]] = command.device_id
    if removed:
        take_from_exits(removed, site)
    bulk.delete(reports)


def apply(batch: Batch, command: Command, report: Report) -> None:
    if not command.task_id:
        _apply_to_idle_move(batch, command, report)
    elif (work := batch[command.task_id]).command is command:
        apply_report(work, command, report)
    elif command.outcome not in (Outcome.FINISHED, Outcome.DONE_BY_HAND):
        apply_late_report(work, command, report)


def _apply_to_idle_move(batch: Batch, command: Command, report: Report) -> None:
    if command.outcome:
        return
    batch.commands.note_started(command)
    if report.type in ENDINGS:
        batch.commands.close(command, Outcome(report.type))
        if report.type != ReportType.FINISHED:
            batch.commands.rest(command)
