"""Dispatch's share of an engine pass."""

from collections.abc import Sequence
from functools import partial
from operator import attrgetter, itemgetter

from django.db.models import QuerySet

from dispatch import alarms
from dispatch.adapters.base import Courier
from dispatch.alarms import Trouble
from dispatch.models import Command, Device, Report
from dispatch.rules.assignment import Delay, Start
from dispatch.services import effects, fleet, outbox, pool
from wes_site.core import limits
from wes_site.core.phases import Moment, Phase
from wes_site.core.queries import prepared
from wes_site.events.models import Alarm
from wes_site.events.services import Journal, open_kinds

DEVICE_TROUBLES = (Trouble.DEVICE_OFFLINE, Trouble.DEVICE_FAULT)


@prepared
def _inbox() -> QuerySet[Report]:
    return Report.objects.order_by("id")[: limits.BATCH]


@prepared
def _controlled_devices() -> QuerySet[Device, str]:
    return Device.objects.filter(controller__isnull=False).values_list("code", flat=True)


def _changed_device_troubles(moment: Moment) -> list[tuple[str, Alarm | None]]:
    """A device that has sent nothing since the start raises no alarm: it may simply not be in use."""
    raised, beats, changes = dict(open_kinds(DEVICE_TROUBLES)), fleet.heartbeats(), []
    for code in _controlled_devices():
        subject = alarms.device_subject(code)
        was = raised.pop(subject, None)
        if beat := beats.get(code):
            is_online = fleet.is_fresh(beat, moment.site, moment.now)
            trouble = Trouble.DEVICE_OFFLINE if not is_online else Trouble.DEVICE_FAULT if beat.fault else None
            if trouble != was:
                changes.append((subject, trouble and alarms.about_device(trouble, code, beat.fault)))
    return [*changes, *((subject, None) for subject in raised)]  # Those are about devices that were deleted.


def _tell_device_troubles(changes: Sequence[tuple[str, Alarm | None]], moment: Moment) -> None:
    journal = Journal()
    for subject, alarm in changes:
        if alarm:
            journal.raise_alarm(alarm)
        else:
            journal.close_alarm(subject)
    journal.save()


def note_acknowledgements(courier: Courier) -> Phase[int]:
    return Phase("note acknowledgements", lambda moment: courier.acknowledged(), outbox.note_acknowledgements)


apply_reports: Phase[Report] = Phase(
    "apply reports",
    lambda moment: _inbox(),
    lambda reports, moment: effects.apply_reports(reports, moment.site),
    key=attrgetter("id"),
)
sweep_overruns: Phase[Command] = Phase(
    "sweep overruns",
    lambda moment: outbox.past_deadline(moment.now),
    outbox.chase_overdue,
    every_s=attrgetter("sweep_interval_s"),
)
watch_devices = Phase(
    "watch devices", _changed_device_troubles, _tell_device_troubles, itemgetter(0), every_s=lambda site: 1
)
assign_steps: Phase[Start | Delay] = Phase("assign steps", pool.decide, pool.carry_out, key=attrgetter("step.task_id"))


def send_commands(courier: Courier) -> Phase[Command]:
    return Phase("send commands", lambda moment: outbox.due_to_send(moment.now), partial(outbox.send, courier))
