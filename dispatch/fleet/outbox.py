"""Commands leave only after they are stored, and again until they are acknowledged."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from dispatch.adapters.base import Address
from dispatch.adapters.protocols import Adapters
from dispatch.assignment.rules.rounds import time_limit_s
from dispatch.engine_pass import Moment
from dispatch.fleet import services as fleet
from dispatch.models import Action, Command, Device, Report, ReportType
from dispatch.states import Outcome, Withdrawal
from dispatch.tasks import state_machine
from dispatch.tasks.batch import Work, open_batch
from warehouse.site import Site
from wes_core import limits
from wes_core.db import bulk
from wes_core.db.prepared import prepared


@prepared
def due_to_send(now: datetime, set_aside: Collection[int]) -> QuerySet[Command]:
    due = Command.objects.filter(send_at__lte=now).exclude(id__any_of=set_aside)
    return due.order_by("send_at", "id")[: limits.BATCH]


@prepared
def _past_deadline(now: datetime) -> QuerySet[Command]:
    return Command.objects.open().filter(deadline__lte=now).order_by("device", "id")


@prepared
def _unacknowledged(msg_ids: Collection[int]) -> QuerySet[Command]:
    unacknowledged = Command.objects.filter(id__any_of=msg_ids, acknowledged_at=None)
    return unacknowledged.only("action", "outcome", "ended_at")


@prepared
def _addresses(codes: Collection[str]) -> QuerySet[Device, Any]:
    devices = Device.objects.filter(code__any_of=codes, controller__isnull=False)
    return devices.values_list("code", "controller", "controller__protocol", "controller__url", "controller__token")


def send(adapters: Adapters, due: Sequence[Command], moment: Moment) -> None:
    """The first send and every resend. A command that has used up its resends is withdrawn."""
    site, commands = moment.site, bulk.Rows(map(bulk.copied, due))
    timeout_s = site.ack_timeout_ms / 1000
    addresses = {code: Address(*address) for code, *address in _addresses({command.device_id for command in due})}
    by_address, given_up = defaultdict(list), []
    for command in commands:
        if command.device_id not in addresses:
            _deliver_in_house(command, moment.now)
        # A CANCEL never runs out of tries: its answer is what lets work go on after an outage.
        elif command.sends > site.ack_retries and command.action != Action.CANCEL:
            if moment.has_yet_to_hear_of(command.created_at):
                command.send_at = moment.now + timedelta(seconds=timeout_s)
                continue
            given_up.append(command)
        else:
            command.sends, command.send_at = command.sends + 1, moment.now + timedelta(seconds=timeout_s)
            by_address[addresses[command.device_id]].append(command.message)
    commands.save()
    if given_up:
        _time_out(given_up, site, state_machine.on_unacknowledged, Withdrawal.UNACKNOWLEDGED)
    for address, messages in by_address.items():
        transaction.on_commit(partial(adapters.send, address, messages, timeout_s))


def _deliver_in_house(command: Command, now: datetime) -> None:
    """A handheld without a controller is worked from Berthline's own pages, so there is nobody to ask."""
    _acknowledge(command, now)
    if command.cancels:
        answer = {"device_code": command.device_id, "msg_id": command.cancels, "task_id": command.task_id}
        bulk.insert([Report(type=ReportType.CANCELED, **answer)])


def note_acknowledgements(msg_ids: Sequence[int], moment: Moment) -> None:
    commands = bulk.Rows(_unacknowledged(msg_ids))
    for command in commands:
        _acknowledge(command, moment.now)
    commands.save()


def _acknowledge(command: Command, now: datetime) -> None:
    command.acknowledged_at, command.send_at = now, None
    if command.action == Action.CANCEL and not command.outcome:
        command.outcome, command.ended_at = Outcome.FINISHED, now


def overdue(moment: Moment) -> list[Command]:
    return [command for command in _past_deadline(moment.now) if not moment.has_yet_to_hear_of(command.created_at)]


def chase_overdue(commands: Sequence[Command], moment: Moment) -> None:
    """A steered vehicle is not to blame for waiting in traffic. Whatever it waits for has an alarm of its own."""
    site, beats = moment.site, fleet.heartbeats()
    excused = {
        one.id
        for one in commands
        if (beat := beats.get(one.device_id)) and beat.is_excused and fleet.is_fresh(beat, site, moment.now)
        if beat.working_on == str(one.id) and not one.withdrawal
    }
    if excused:
        deadline = moment.now + timedelta(seconds=time_limit_s(0, site.step_timeout_s))
        Command.objects.filter(id__any_of=excused).update(deadline=deadline)
    if late := [one for one in commands if one.id not in excused]:
        _time_out(late, site, state_machine.on_overdue, Withdrawal.OVERRUN)


def _time_out(late: Sequence[Command], site: Site, for_step: Callable[[Work, Command], None], why: Withdrawal) -> None:
    task_ids = {command.task_id for command in late if command.task_id}
    with open_batch(task_ids, site, commands=[command.id for command in late]) as batch:
        for command in (batch.commands[one.id] for one in late):
            if command.task_id and command.step_id:
                for_step(batch[command.task_id], command)
            elif command.withdrawal:
                batch.commands.ask_again(command)
            else:
                batch.commands.withdraw(command, why)
