"""Dispatch's share of an engine pass."""

from collections.abc import Collection
from functools import partial
from operator import attrgetter, itemgetter

from django.db.models import QuerySet

from dispatch.adapters.protocols import Adapters, Connections
from dispatch.assignment import pool
from dispatch.assignment.rules.rounds import Decision
from dispatch.engine_pass import Phase
from dispatch.fleet import charging_parking, device_alarms, outbox, reconciling, steering
from dispatch.models import Command, Report
from dispatch.tasks import archive
from dispatch.tasks.apply_reports import apply_reports
from wes_core import limits
from wes_core.db.prepared import prepared


@prepared
def _inbox(set_aside: Collection[int]) -> QuerySet[Report]:
    return Report.objects.exclude(id__any_of=set_aside).order_by("id")[: limits.BATCH]


def connect_controllers(adapters: Adapters) -> Phase[Connections]:
    return Phase(
        "connect controllers",
        lambda moment: adapters.changed_connections(),
        lambda changed, moment: adapters.connect(changed),
        key=itemgetter(0),
        every_s=lambda site: 1,
    )


def note_acknowledgements(adapters: Adapters) -> Phase[int]:
    return Phase(
        "note acknowledgements", lambda moment: adapters.inbox.take_acknowledged(), outbox.note_acknowledgements
    )


apply_stored_reports: Phase[Report] = Phase(
    "apply reports",
    lambda moment: _inbox(moment.set_aside_ids),
    lambda reports, moment: apply_reports(reports, moment.site),
    key=attrgetter("id"),
)
sweep_overruns: Phase[Command] = Phase(
    "sweep overruns",
    outbox.overdue,
    outbox.chase_overdue,
    key=attrgetter("id"),
    every_s=attrgetter("sweep_interval_s"),
)
charge_and_park = Phase(
    "charge and park",
    charging_parking.due,
    charging_parking.send,
    attrgetter("vehicle.code"),
    every_s=lambda site: 1,
)
note_first_heartbeats = Phase(
    "note first heartbeats", device_alarms.first_heard, device_alarms.note_heard, every_s=lambda site: 1
)
note_vehicles_moved_aside = Phase(
    "note vehicles moved aside", steering.moved_aside, steering.note_places, itemgetter(0), every_s=lambda site: 1
)
archive_tasks = Phase("archive tasks", archive.due, archive.archive, is_chore=True)


def reconcile() -> Phase[reconciling.Difference]:
    find = reconciling.Reconciler().differences
    return Phase("reconcile", find, reconciling.settle, attrgetter("msg_id"), every_s=lambda site: 1)


def watch_devices() -> Phase[device_alarms.AlarmChange]:
    return Phase(
        "watch devices",
        device_alarms.DeviceAlarms().changes,
        device_alarms.store,
        itemgetter(0),
        every_s=lambda site: 1,
    )


def watch_steering() -> Phase[device_alarms.AlarmChange]:
    find = steering.SteeringAlarms().changes
    return Phase("watch steering", find, device_alarms.store, itemgetter(0), every_s=lambda site: 1)


def assign_steps() -> Phase[Decision]:
    return Phase("assign steps", pool.Pool().decide, pool.carry_out, key=attrgetter("step.task_id"))


def send_commands(adapters: Adapters) -> Phase[Command]:
    return Phase(
        "send commands",
        lambda moment: outbox.due_to_send(moment.now, moment.set_aside_ids),
        partial(outbox.send, adapters),
        key=attrgetter("id"),
    )
