"""Checking each device's heartbeat against its command, in every second."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from django.db.models import Q, QuerySet

from dispatch.engine_pass import Moment
from dispatch.fleet import services as fleet
from dispatch.fleet.rules.reconciling import Finding, compare
from dispatch.models import CARRYING, Command, DeviceType, Report, ReportType
from dispatch.states import Withdrawal
from dispatch.tasks import apply_reports
from dispatch.tasks.batch import open_batch
from wes_core.db.prepared import prepared

# Reports and heartbeats overtake each other, so a difference counts only once it has lasted.
LASTING_S = 4
AS_REPORT = {Finding.HAS_STARTED: ReportType.STARTED, Finding.HAS_LOADED: ReportType.LOADED}


class Difference(NamedTuple):
    msg_id: int
    task_id: int | None
    finding: Finding


@prepared
def _open_commands() -> QuerySet[Command, Any]:
    commands = Command.objects.open().filter(cancels=None).exclude(device__type=DeviceType.CONVEYOR)
    state = ("action", "step__container", "started", "loaded", "withdrawal")
    return commands.annotate(is_delivered=Q(acknowledged_at__isnull=False)).values_list(
        "id", "task", "device", "is_delivered", *state
    )


class Reconciler:
    def __init__(self) -> None:
        self._forgotten_since: dict[int, float] = {}

    def differences(self, moment: Moment) -> list[Difference]:
        beats, found, still_forgotten = fleet.heartbeats(), [], {}
        for command in _open_commands():
            if not (beat := beats.get(command.device)) or not fleet.is_fresh(beat, moment.site, moment.now):
                continue
            carried = command.step__container if command.action in CARRYING else None
            finding = compare(beat, command.id, carried, command.started, command.loaded)
            if finding == Finding.HAS_FORGOTTEN:
                if command.withdrawal or not command.is_delivered:
                    continue
                still_forgotten[command.id] = moment.lasting_since(self._forgotten_since.get(command.id))
                if beat.at - still_forgotten[command.id] < LASTING_S:
                    continue
            if finding != Finding.AGREES:
                found.append(Difference(command.id, command.task, finding))
        self._forgotten_since = still_forgotten
        return found


def settle(differences: Sequence[Difference], moment: Moment) -> None:
    task_ids, msg_ids = {one.task_id for one in differences if one.task_id}, [one.msg_id for one in differences]
    with open_batch(task_ids, moment.site, commands=msg_ids) as batch:
        for msg_id, _task_id, finding in differences:
            if finding == Finding.HAS_FORGOTTEN:
                batch.commands.withdraw(batch.commands[msg_id], Withdrawal.FORGOTTEN)
            else:
                apply_reports.apply(batch, batch.commands[msg_id], Report(type=AS_REPORT[finding]))
