"""Dispatch's share of an engine pass."""

from functools import partial
from operator import attrgetter, itemgetter

from django.db.models import QuerySet

from dispatch.adapters.base import Courier
from dispatch.models import Command, Report
from dispatch.rules.assignment import Delay, Start
from dispatch.services import effects, outbox, pool, watch
from wes_site.core import limits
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
    lambda moment: outbox.past_deadline(moment.now),
    outbox.chase_overdue,
    every_s=attrgetter("sweep_interval_s"),
)
watch_devices = Phase("watch devices", watch.changes, watch.tell, itemgetter(0), every_s=lambda site: 1)
assign_steps: Phase[Start | Delay] = Phase("assign steps", pool.decide, pool.carry_out, key=attrgetter("step.task_id"))


def send_commands(courier: Courier) -> Phase[Command]:
    return Phase("send commands", lambda moment: outbox.due_to_send(moment.now), partial(outbox.send, courier))
