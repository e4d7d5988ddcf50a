"""Commands in a batch: issuing, withdrawing and closing them."""

from collections import defaultdict
from collections.abc import Collection
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

from django.db.models import QuerySet

from dispatch.assignment.rules.rounds import time_limit_s
from dispatch.models import Action, Command, Device
from dispatch.states import Outcome, Withdrawal
from warehouse.services.floor import layout
from warehouse.site import Site
from wes_core import ids
from wes_core.db.bulk import Rows, new
from wes_core.db.prepared import prepared

# Keeps a device that fails at once from using up a step's retries before the cause has had time to pass.
REST_S = 5


@prepared
def _open_commands(task_ids: Collection[int]) -> QuerySet[Command]:
    return Command.objects.filter(task__any_of=task_ids, ended_at=None)


@prepared
def _commands(msg_ids: Collection[int]) -> QuerySet[Command]:
    cancels = Command.objects.open().filter(cancels__any_of=msg_ids)
    return Command.objects.filter(id__any_of=msg_ids).union(cancels)


@prepared
def _devices(codes: Collection[str]) -> QuerySet[Device]:
    return Device.objects.filter(code__any_of=codes).only("location", "freed_at", "rests_until", "charging")


class Commands:
    """The open commands of some tasks, and any others that are named."""

    def __init__(self, site: Site, now: datetime, task_ids: Collection[int], msg_ids: Collection[int]) -> None:
        self.site, self.now, self._new_ids = site, now, ids.snowflakes(Command)
        self._places = layout(site).places
        found = _open_commands(task_ids) if task_ids else []
        if others := set(msg_ids) - {command.id for command in found}:
            found = list({command.id: command for command in [*found, *_commands(others)]}.values())
        self._rows = Rows(found)
        self.of_task: defaultdict[int | None, list[Command]] = defaultdict(list)
        for command in found:
            self.of_task[command.task_id].append(command)

    def __getitem__(self, msg_id: int | None) -> Command:
        return self._rows[msg_id]

    @cached_property
    def _devices(self) -> Rows[Device]:
        return Rows(_devices({command.device_id for command in self._rows}))

    def device_of(self, command: Command) -> Device:
        return self._devices[command.device_id]

    def issue(self, action: str, device_code: str, message: dict[str, Any], **fields: Any) -> None:
        msg_id = next(self._new_ids)
        message = {"msg_id": str(msg_id), "action": action, "device_code": device_code} | message
        told = {name: value for name, value in message.items() if value not in (None, "")}
        stored = {
            "created_at": self.now,
            "send_at": self.now,
            "end_point": told.get("end_point", ""),
            "qty": told.get("qty"),
        }
        command = self._rows.add(
            new(Command, id=msg_id, action=action, device_id=device_code, message=told, **stored | fields)
        )
        self.of_task[command.task_id].append(command)

    def timing(self, expected_s: float) -> dict[str, datetime]:
        limit_s = time_limit_s(expected_s, self.site.step_timeout_s)
        return {
            "expected_at": self.now + timedelta(seconds=expected_s),
            "deadline": self.now + timedelta(seconds=limit_s),
        }

    def _open_cancels(self, command: Command) -> list[Command]:
        return [one for one in self.of_task[command.task_id] if one.cancels == command.id and not one.outcome]

    def issue_cancel(self, command: Command) -> None:
        if not self._open_cancels(command):
            about = {name: command.message.get(name) for name in ("device_type", "task_id", "seq_no", "container_code")}
            links = {"cancels": command.id, "task_id": command.task_id}
            self.issue(Action.CANCEL, command.device_id, about | {"cancels": str(command.id)}, **links)

    def withdraw(self, command: Command, why: Withdrawal) -> None:
        """Ask the device to give the command up. Everything stays claimed until it answers."""
        if not command.withdrawal:
            command.withdrawal, command.send_at = why, None
            self._ask_until_next_sweep(command)

    def ask_again(self, command: Command) -> bool:
        """Returns whether the device has now ignored too many CANCELs."""
        command.unanswered_sweeps += 1
        self._ask_until_next_sweep(command)
        return command.unanswered_sweeps >= self.site.ack_retries

    def _ask_until_next_sweep(self, command: Command) -> None:
        command.deadline = self.now + timedelta(seconds=self.site.sweep_interval_s)
        self.issue_cancel(command)

    def note_started(self, command: Command) -> None:
        """Any sign of work proves that the command arrived, even if the acknowledgement was lost."""
        command.started, command.send_at = True, None
        command.acknowledged_at = command.acknowledged_at or self.now

    def close(self, command: Command, outcome: Outcome) -> None:
        device = self.device_of(command)
        command.outcome, command.ended_at, command.send_at, command.deadline = outcome, self.now, None, None
        device.freed_at = self.now.timestamp()
        device.charging = command.action == Action.CHARGE and outcome == Outcome.FINISHED
        if outcome in (Outcome.FINISHED, Outcome.DONE_BY_HAND) and command.end_point in self._places:
            device.location_id = command.end_point
        if outcome in (Outcome.DONE_BY_HAND, Outcome.FAILED_BY_HAND):
            self.issue_cancel(command)  # The device has not spoken, so it may still have the command.
            self.rest(command)
            return
        for cancel in self._open_cancels(command):
            cancel.outcome, cancel.ended_at, cancel.send_at = Outcome.FINISHED, self.now, None

    def rest(self, command: Command) -> None:
        self.device_of(command).rests_until = self.now.timestamp() + REST_S

    def save(self) -> None:
        self._rows.save()
        if "_devices" in self.__dict__:
            self._devices.save()
