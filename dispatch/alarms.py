"""Dispatch's alarms. Each says what happened and what clears it."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from django.utils.translation import gettext_noop

from dispatch.models import Task
from warehouse.services.containers import lost_subject
from wes_core.events.models import Alarm
from wes_core.messages import StoredMessage, stored_message


class AlarmKind(StrEnum):
    UNACKNOWLEDGED = "command_unacknowledged"
    OVERRUN = "step_overrun"
    STATION_OVERRUN = "station_work_overrun"
    STATION_FAILED = "station_work_failed"
    CANCEL_UNANSWERED = "cancel_unanswered"
    LOAD_ON_DEVICE = "load_on_device"
    LOAD_UNKNOWN = "load_unknown"
    RETRY_LIMIT = "retry_limit"
    CONVEYOR_STOPPED = "conveyor_stopped"
    SOURCE_EMPTY = "source_empty"
    LEFT_STANDING = "left_standing"
    DEVICE_DISAGREES = "device_disagrees"
    LATE_REPORT = "late_report"
    HELD_AT_EXIT = "held_at_exit"
    HELD_REMOVED = "held_container_left"
    CONTAINER_LOST = "container_lost"
    SHORT_PICK = "short_pick"
    DEVICE_OFFLINE = "device_offline"
    DEVICE_FAULT = "device_fault"
    TRAFFIC_BLOCKED = "traffic_blocked"
    BROKER_UNREACHABLE = "broker_unreachable"
    VEHICLE_UNREADABLE = "vehicle_unreadable"


TEXTS = {
    AlarmKind.UNACKNOWLEDGED: gettext_noop(
        "The controller of %(device)s did not acknowledge a command for %(container)s. Check the controller and the "
        "network. Work goes on once it confirms the CANCEL, or when you settle the step."
    ),
    AlarmKind.OVERRUN: gettext_noop(
        "%(device)s is taking too long with %(container)s and was told to give up. Work goes on once it confirms, or "
        "when you settle the step."
    ),
    AlarmKind.STATION_OVERRUN: gettext_noop(
        "The pick or count of %(container)s on %(device)s is overdue. It may have been done, so it is not sent again. "
        "Have the picker confirm it, or retry the task, or settle the step."
    ),
    AlarmKind.STATION_FAILED: gettext_noop(
        "%(device)s did not finish a pick or count of %(container)s (%(reason)s). Check what was taken, then retry the "
        "task or settle the step."
    ),
    AlarmKind.CANCEL_UNANSWERED: gettext_noop(
        "%(device)s has not confirmed that it gave up %(container)s. Look at the device, then settle the step."
    ),
    AlarmKind.LOAD_ON_DEVICE: gettext_noop(
        "%(device)s stopped with %(container)s on board (%(reason)s). Clear the cause, then retry the task, or cancel "
        "it to have the load set down in storage."
    ),
    AlarmKind.LOAD_UNKNOWN: gettext_noop(
        "What %(device)s says it holds does not fit where %(container)s should be. Find the container, then settle the "
        "step with its place."
    ),
    AlarmKind.RETRY_LIMIT: gettext_noop(
        "Moving %(container)s failed too often, last on %(device)s (%(reason)s). Clear the cause, then retry or cancel "
        "the task."
    ),
    AlarmKind.CONVEYOR_STOPPED: gettext_noop(
        "%(device)s did not deliver %(container)s (%(reason)s), and a conveyor cannot say where a load is. Find the "
        "container, then settle the step."
    ),
    AlarmKind.SOURCE_EMPTY: gettext_noop(
        "%(device)s did not find %(container)s at its place. Find the container, then settle the step with its place, "
        "or remove the container if it is gone."
    ),
    AlarmKind.LEFT_STANDING: gettext_noop(
        "%(container)s was to go back to storage, but no route leads there, so it was left where it could stand. Have "
        "it moved, and keep it from being shipped, then acknowledge this."
    ),
    AlarmKind.DEVICE_DISAGREES: gettext_noop(
        "%(device)s reports a load or a command that the records do not have, or lacks one that they do. Look at it, "
        "then correct the container's place or free the device. It gets no work until they agree."
    ),
    AlarmKind.LATE_REPORT: gettext_noop(
        "%(device)s reported work on %(container)s after its command was closed. Check the container's place and "
        "stock, then acknowledge this."
    ),
    AlarmKind.HELD_AT_EXIT: gettext_noop(
        "%(container)s is on hold, but was already on its way and has reached an exit. Keep it from being shipped, "
        "then acknowledge this."
    ),
    AlarmKind.HELD_REMOVED: gettext_noop(
        "%(container)s has left while it was on hold (%(reason)s). Keep its goods from being shipped or used, then "
        "acknowledge this."
    ),
    AlarmKind.CONTAINER_LOST: gettext_noop(
        "%(container)s is not at %(reason)s, where it was recorded, and nobody knows where it is. Find it and say "
        "where it stands, or write it off."
    ),
    AlarmKind.SHORT_PICK: gettext_noop(
        "%(device)s picked short from %(container)s, so %(qty)d × %(sku)s were written off. A count follows, and "
        "brings back what it finds. Check the container's stock after that, then acknowledge this."
    ),
    AlarmKind.DEVICE_OFFLINE: gettext_noop(
        "%(device)s has stopped sending heartbeats. It gets no work until it is back."
    ),
    AlarmKind.DEVICE_FAULT: gettext_noop(
        "%(device)s reports a fault (%(reason)s). It gets no work until that is gone."
    ),
}
STEERING_KINDS = (AlarmKind.TRAFFIC_BLOCKED, AlarmKind.BROKER_UNREACHABLE, AlarmKind.VEHICLE_UNREADABLE)
NOTICES = (AlarmKind.LATE_REPORT, AlarmKind.HELD_AT_EXIT, AlarmKind.LEFT_STANDING)


def task_subject(task_id: int) -> str:
    return f"task:{task_id}"


def device_subject(code: str) -> str:
    return f"device:{code}"


def about_lost(code: str, last_seen: str) -> Alarm:
    """For a container without a task. Otherwise the task has the alarm."""
    return _alarm(AlarmKind.CONTAINER_LOST, lost_subject(code), "", last_seen, code)


def about_held_removal(code: str, hold_reason: str) -> Alarm:
    kind = AlarmKind.HELD_REMOVED
    return _alarm(kind, f"{kind}:{code}", "", hold_reason or "–", code, is_notice=True)


def about_task(kind: AlarmKind, task: Task, device: str, container: str, reason: str = "") -> Alarm:
    subject = f"{kind}:{task.id}" if kind in NOTICES else task_subject(task.id)
    return _alarm(kind, subject, device, reason, container, task_id=task.id, is_notice=kind in NOTICES)


def about_short_pick(task: Task, device: str, sku: str, qty: int) -> Alarm:
    kind, code = AlarmKind.SHORT_PICK, task.container_id
    words = stored_message(TEXTS[kind], device=device, container=code, sku=sku, qty=qty)
    about = {"task_id": task.id, "device_code": device, "container_code": code}
    return Alarm(kind=kind.value, subject=f"{kind}:{task.id}:{sku}", phrase=words, is_notice=True, **about)


def about_device(kind: AlarmKind, device: str, reason: str | StoredMessage = "") -> Alarm:
    return _alarm(kind, device_subject(device), device, reason)


def offline_because(device: str, cause: StoredMessage) -> Alarm:
    alarm = about_device(AlarmKind.DEVICE_OFFLINE, device)
    alarm.phrase = stored_message(
        gettext_noop("%(device)s is offline. The cause: %(cause)s"), device=device, cause=cause
    )
    return alarm


class SteeringAlarm(NamedTuple):
    """As plain values, which can go through live state."""

    subject: str
    kind: str
    phrase: StoredMessage
    device_code: str = ""

    def as_alarm(self) -> Alarm:
        return Alarm(kind=self.kind, subject=self.subject, phrase=self.phrase, device_code=self.device_code)


def traffic_blocked(waiting: Sequence[str], in_the_way: Sequence[str], place: str) -> SteeringAlarm:
    text = gettext_noop(
        "%(waiting)s cannot get past %(others)s at %(place)s, and no way leads round. Get those vehicles going or "
        "move them, or give the floor a passing place. Work goes on by itself once there is a way."
    )
    if not in_the_way:
        text = gettext_noop(
            "No open path leads %(waiting)s to %(place)s. Lift the block or mend the paths, or cancel the task. "
            "Work goes on by itself once there is a way."
        )
    words = stored_message(text, waiting=_listed(waiting), others=_listed(in_the_way), place=place)
    culprit = in_the_way[0] if in_the_way and "/" not in in_the_way[0] else waiting[0]
    return SteeringAlarm(f"traffic:{place}", AlarmKind.TRAFFIC_BLOCKED.value, words, culprit)


def _listed(codes: Sequence[str]) -> str:
    return ", ".join([*codes[:10], *(["…"] if codes[10:] else [])])


def broker_unreachable(controller: str, cause: str) -> SteeringAlarm:
    text = gettext_noop(
        "The broker of %(controller)s cannot be used (%(reason)s), so its vehicles stop at the end of what was "
        "released to them. Check the broker, its address and the login."
    )
    words = stored_message(text, controller=controller, reason=cause)
    return SteeringAlarm(f"broker:{controller}", AlarmKind.BROKER_UNREACHABLE.value, words)


def vehicle_unreadable(device: str, cause: str) -> SteeringAlarm:
    text = gettext_noop(
        "%(device)s sends states that cannot be read (%(reason)s), so it counts as offline. Check its VDA 5050 "
        "version. Its page shows the message."
    )
    words = stored_message(text, device=device, reason=cause)
    return SteeringAlarm(f"unreadable:{device}", AlarmKind.VEHICLE_UNREADABLE.value, words, device)


def _alarm(
    kind: AlarmKind, subject: str, device: str, reason: str | StoredMessage, container: str = "", **more: Any
) -> Alarm:
    words = stored_message(TEXTS[kind], device=device, container=container, reason=reason)
    return Alarm(kind=kind.value, subject=subject, phrase=words, device_code=device, container_code=container, **more)
