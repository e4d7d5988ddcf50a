"""Alarms for devices that have gone silent or report a fault. They close by themselves."""

from collections.abc import Sequence
from typing import Any

from django.db.models import FilteredRelation, Q, QuerySet

from dispatch import alarms
from dispatch.alarms import Trouble
from dispatch.models import Device
from dispatch.rules.fleet import Heartbeat
from dispatch.services import fleet
from wes_site.core.phases import Moment
from wes_site.core.phrases import Phrase
from wes_site.core.queries import prepared
from wes_site.events.models import Alarm
from wes_site.events.services import Journal, open_alarms_of

Change = tuple[str, Alarm | None]


@prepared
def _devices_and_what_cuts_them_off() -> QuerySet[Device, Any]:
    devices = Device.objects.annotate(cut=FilteredRelation("holds", condition=Q(holds__cuts_off=True)))
    return devices.filter(controller__isnull=False).values_list("code", "cut__phrase")


def changes(moment: Moment) -> list[Change]:
    """A device that has sent nothing since the start raises no alarm without a known cause: it may not be in use."""
    standing = {alarm.subject: alarm.phrase for alarm in open_alarms_of([Trouble.DEVICE_OFFLINE, Trouble.DEVICE_FAULT])}
    beats, found = fleet.heartbeats(), []
    for code, cause in dict(_devices_and_what_cuts_them_off()).items():
        words = standing.pop(subject := alarms.device_subject(code), None)
        if code in beats or cause:
            alarm = _alarm_for(code, beats.get(code), cause, moment)
            if (alarm and alarm.phrase) != words:
                found.append((subject, alarm))
    return [*found, *((subject, None) for subject in standing)]  # Those are about devices that were deleted.


def _alarm_for(code: str, beat: Heartbeat | None, cause: Phrase | None, moment: Moment) -> Alarm | None:
    if not (beat and fleet.is_fresh(beat, moment.site, moment.now)):
        return alarms.offline_because(code, cause) if cause else alarms.about_device(Trouble.DEVICE_OFFLINE, code)
    return alarms.about_device(Trouble.DEVICE_FAULT, code, beat.fault) if beat.fault else None


def tell(found: Sequence[Change], moment: Moment) -> None:
    journal = Journal()
    for subject, alarm in found:
        if alarm:
            journal.raise_alarm(alarm)
        else:
            journal.close_alarm(subject)
    journal.save()
