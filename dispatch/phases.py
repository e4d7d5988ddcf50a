"""Dispatch's share of an engine pass."""

from functools import partial
from operator import attrgetter, itemgetter

from django.db.models import QuerySet

from dispatch.adapters.base import Courier
from dispatch.models import Command, Report
from dispatch.rules.assignment import Decision
from dispatch.services import archive, effects, errands, outbox, pool, reconciling, watch
from wes_site.core import clock, limits
from wes_site.core.phases import Phase
from wes_site.core.queries import prepared


@prepared
def _inbox() -> QuerySet[Report]:
    return Report.objects.order_by("id")[: limits.BATCH]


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
    outbox.overdue,
    outbox.chase_overdue,
    every_s=attrgetter("sweep_interval_s"),
)
send_on_errands = Phase(
    "charge and park", errands.due, errands.send_on, attrgetter("vehicle.code"), every_s=lambda site: 1
)
archive_tasks = Phase("archive tasks", archive.due, archive.archive, every_s=lambda site: 0.1)


def reconcile() -> Phase[reconciling.Difference]:
    find = reconciling.Reconciler().differences
    return Phase("reconcile", find, reconciling.settle, attrgetter("msg_id"), every_s=lambda site: 1)


def watch_devices() -> Phase[watch.Change]:
    return Phase("watch devices", watch.Watch().changes, watch.tell, itemgetter(0), every_s=lambda site: 1)


def assign_steps() -> Phase[Decision]:
    return Phase("assign steps", pool.Pool().decide, pool.carry_out, key=attrgetter("step.task_id"))


def send_commands(courier: Courier) -> Phase[Command]:
    """By the clock, because the commands that this pass has issued are younger than its moment."""
    return Phase("send commands", lambda moment: outbox.due_to_send(clock.now()), partial(outbox.send, courier))
