"""Alarms for devices that have gone silent, report a fault, or disagree with the records. They close by themselves."""

import math
from collections.abc import Sequence
from typing import Any

from django.db.models import FilteredRelation, Q, QuerySet

from dispatch import alarms
from dispatch.alarms import AlarmKind
from dispatch.engine_pass import Moment
from dispatch.fleet import services as fleet
from dispatch.fleet.rules.devices import Heartbeat, contradicts
from dispatch.models import Command, Device, DeviceType
from wes_core.db.prepared import prepared
from wes_core.events.models import Alarm
from wes_core.events.services import Journal, open_alarms_of
from wes_core.messages import StoredMessage

KINDS = (AlarmKind.DEVICE_OFFLINE, AlarmKind.DEVICE_FAULT, AlarmKind.DEVICE_DISAGREES)
AlarmChange = tuple[str, Alarm | None]


@prepared
def _devices_and_what_cuts_them_off() -> QuerySet[Device, Any]:
    devices = Device.objects.annotate(cut=FilteredRelation("holds", condition=Q(holds__cuts_off=True)))
    return devices.filter(controller__isnull=False).values_list("code", "type", "was_heard", "cut__phrase")


@prepared
def _commands() -> QuerySet[Command, Any]:
    return Command.objects.open().filter(cancels=None).values_list("device", "step__container", "unanswered_sweeps")


@prepared
def _never_heard() -> QuerySet[Device, str]:
    return Device.objects.filter(was_heard=False, controller__isnull=False).values_list("code", flat=True)


def first_heard(moment: Moment) -> list[str]:
    return sorted(fleet.heartbeats().keys() & codes) if (codes := _never_heard()) else []


def note_heard(codes: Sequence[str], moment: Moment) -> None:
    """Stored, because heartbeats do not outlast a restart or Redis."""
    Device.objects.filter(code__any_of=codes).update(was_heard=True)


class DeviceAlarms:
    def __init__(self) -> None:
        self._disagreeing_since: dict[str, float] = {}

    def changes(self, moment: Moment) -> list[AlarmChange]:
        """A device that has never sent anything may not be in use. It raises no alarm without a cause."""
        standing = {alarm.subject: alarm.phrase for alarm in open_alarms_of(KINDS)}
        beats, devices, found = fleet.heartbeats(), _devices_and_what_cuts_them_off(), []
        disagreeing = self._lasting(_disagreeing(beats, devices, moment), moment)
        for code, device in {device.code: device for device in devices}.items():
            words, cause = standing.pop(subject := alarms.device_subject(code), None), device.cut__phrase
            # A heartbeat that went stale or was lost while the engine had a break says nothing about its device.
            heard_at = beats[code].at if code in beats else 0 if device.was_heard else math.inf
            is_unheard = heard_at < moment.awake_since.timestamp() and moment.is_just_after_a_break
            if (code in beats or device.was_heard or cause) and not is_unheard:
                alarm = _alarm_for(code, beats.get(code), cause, code in disagreeing, moment)
                if (alarm and alarm.phrase) != words:
                    found.append((subject, alarm))
        return [*found, *((subject, None) for subject in standing)]  # Those are about devices that were deleted.

    def _lasting(self, codes: set[str], moment: Moment) -> set[str]:
        now = moment.now.timestamp()
        self._disagreeing_since = {code: moment.lasting_since(self._disagreeing_since.get(code)) for code in codes}
        return {code for code, since in self._disagreeing_since.items() if now - since >= moment.site.offline_after_s}


def _disagreeing(beats: dict[str, Heartbeat], devices: Sequence[Any], moment: Moment) -> set[str]:
    loads, commands, found = dict(fleet.loads()), {row.device: row for row in _commands()}, set()
    for device in devices:
        beat, command = beats.get(device.code), commands.get(device.code)
        if not beat or device.type == DeviceType.CONVEYOR:
            continue
        if command:
            ignores_cancel = not command.step__container and command.unanswered_sweeps >= max(
                1, moment.site.ack_retries
            )
            differs = ignores_cancel or beat.holding not in (None, command.step__container)
        else:
            differs = contradicts(beat, loads.get(device.code))
        if differs:
            found.add(device.code)
    return found


def _alarm_for(
    code: str, beat: Heartbeat | None, cause: StoredMessage | None, disagrees: bool, moment: Moment
) -> Alarm | None:
    if not (beat and fleet.is_fresh(beat, moment.site, moment.now)):
        return alarms.offline_because(code, cause) if cause else alarms.about_device(AlarmKind.DEVICE_OFFLINE, code)
    if beat.fault:
        return alarms.about_device(AlarmKind.DEVICE_FAULT, code, beat.fault_phrase or beat.fault)
    return alarms.about_device(AlarmKind.DEVICE_DISAGREES, code) if disagrees else None


def store(found: Sequence[AlarmChange], moment: Moment) -> None:
    journal = Journal()
    for subject, alarm in found:
        if alarm:
            journal.raise_alarm(alarm)
        else:
            journal.close_alarm(subject)
    journal.save()
