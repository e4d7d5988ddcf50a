"""The webhooks' share of an engine pass."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any

from wes_site.core.jobs import Queue, enqueue
from wes_site.core.phases import Moment, Phase
from wes_site.events.webhooks import jobs
from wes_site.events.webhooks.services import deliveries, shifts, subscriptions


def _send_for_a_worker(receivers: Sequence[int], moment: Moment) -> None:
    enqueue(Queue.WEBHOOKS, jobs.send_deliveries, shifts.offer())


PHASES: list[Phase[Any]] = [
    Phase(
        "queue webhook deliveries",
        lambda moment: subscriptions.behind(),
        subscriptions.fan_out,
        key=attrgetter("pk"),
        every_s=lambda site: 0.1,
    ),
    Phase("send webhook deliveries", shifts.unserved, _send_for_a_worker, every_s=lambda site: 0.1),
    Phase("prune webhook deliveries", deliveries.expired, deliveries.prune, every_s=lambda site: 5),
]
