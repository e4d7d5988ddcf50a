"""Dispatch's alarms. Each says what happened and what clears it."""

from enum import StrEnum
from typing import Any

from django.utils.translation import gettext_noop

from dispatch.models import Task
from wes_site.core.phrases import Phrase, phrase
from wes_site.events.models import Alarm


class Trouble(StrEnum):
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
    DEVICE_OFFLINE = "device_offline"
    DEVICE_FAULT = "device_fault"


TEXTS = {
    Trouble.UNACKNOWLEDGED: gettext_noop(
        "The controller of %(device)s did not acknowledge a command for %(container)s. Check the controller and the "
        "network. Work goes on once it confirms the CANCEL, or when you settle the step."
    ),
    Trouble.OVERRUN: gettext_noop(
        "%(device)s is taking too long with %(container)s and was told to give up. Work goes on once it confirms, or "
        "when you settle the step."
    ),
    Trouble.STATION_OVERRUN: gettext_noop(
        "The pick or count of %(container)s on %(device)s is overdue. It may have been done, so it is not sent again. "
        "Have the picker confirm it, or retry the task, or settle the step."
    ),
    Trouble.STATION_FAILED: gettext_noop(
        "%(device)s did not finish a pick or count of %(container)s (%(reason)s). Check what was taken, then retry the "
        "task or settle the step."
    ),
    Trouble.CANCEL_UNANSWERED: gettext_noop(
        "%(device)s has not confirmed that it gave up %(container)s. Look at the device, then settle the step."
    ),
    Trouble.LOAD_ON_DEVICE: gettext_noop(
        "%(device)s stopped with %(container)s on board (%(reason)s). Clear the cause, then retry the task, or cancel "
        "it to have the load set down in storage."
    ),
    Trouble.LOAD_UNKNOWN: gettext_noop(
        "What %(device)s says it holds does not fit where %(container)s should be. Find the container, then settle the "
        "step with its place."
    ),
    Trouble.RETRY_LIMIT: gettext_noop(
        "Moving %(container)s failed too often, last on %(device)s (%(reason)s). Clear the cause, then retry or cancel "
        "the task."
    ),
    Trouble.CONVEYOR_STOPPED: gettext_noop(
        "%(device)s did not deliver %(container)s (%(reason)s), and a conveyor cannot say where a load is. Find the "
        "container, then settle the step."
    ),
    Trouble.SOURCE_EMPTY: gettext_noop(
        "%(device)s did not find %(container)s at its place. Find the container, then settle the step with its place, "
        "or remove the container if it is gone."
    ),
    Trouble.LEFT_STANDING: gettext_noop(
        "%(container)s was to go back to storage, but no route leads there, so it was left where it could stand. Have "
        "it moved, and keep it from being shipped, then acknowledge this."
    ),
    Trouble.DEVICE_DISAGREES: gettext_noop(
        "%(device)s reports a load or a command that the records do not have, or lacks one that they do. Look at it, "
        "then correct the container's place or free the device. It gets no work until they agree."
    ),
    Trouble.LATE_REPORT: gettext_noop(
        "%(device)s reported work on %(container)s after its command was closed. Check the container's place and "
        "stock, then acknowledge this."
    ),
    Trouble.HELD_AT_EXIT: gettext_noop(
        "%(container)s is on hold, but was already on its way and has reached an exit. Keep it from being shipped, "
        "then acknowledge this."
    ),
    Trouble.DEVICE_OFFLINE: gettext_noop(
        "%(device)s has stopped sending heartbeats. It gets no work until it is back."
    ),
    Trouble.DEVICE_FAULT: gettext_noop("%(device)s reports a fault (%(reason)s). It gets no work until that is gone."),
}
NOTICES = (Trouble.LATE_REPORT, Trouble.HELD_AT_EXIT, Trouble.LEFT_STANDING)


def task_subject(task_id: int) -> str:
    return f"task:{task_id}"


def device_subject(code: str) -> str:
    return f"device:{code}"


def about_task(kind: Trouble, task: Task, device: str, container: str, reason: str = "") -> Alarm:
    subject = f"{kind}:{task.id}" if kind in NOTICES else task_subject(task.id)
    return _alarm(kind, subject, device, reason, container, task_id=task.id, is_notice=kind in NOTICES)


def about_device(kind: Trouble, device: str, reason: str = "") -> Alarm:
    return _alarm(kind, device_subject(device), device, reason)


def offline_because(device: str, cause: Phrase) -> Alarm:
    alarm = about_device(Trouble.DEVICE_OFFLINE, device)
    alarm.phrase = phrase(gettext_noop("%(device)s is offline. The cause: %(cause)s"), device=device, cause=cause)
    return alarm


def _alarm(kind: Trouble, subject: str, device: str, reason: str, container: str = "", **more: Any) -> Alarm:
    words = phrase(TEXTS[kind], device=device, container=container, reason=reason)
    return Alarm(kind=kind.value, subject=subject, phrase=words, device_code=device, container_code=container, **more)
