"""The webhooks' share of an engine pass."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any

from dispatch.engine_pass import Moment, Phase
from wes_core.events.webhooks import jobs
from wes_core.events.webhooks.services import alarms, deliveries, leases, subscriptions
from wes_core.jobs import Queue, enqueue


def _enqueue_sender(receivers: Sequence[int], moment: Moment) -> None:
    enqueue(Queue.WEBHOOKS, jobs.send_deliveries, leases.offer())


PHASES: list[Phase[Any]] = [
    Phase(
        "queue webhook deliveries",
        lambda moment: subscriptions.behind(),
        lambda behind, moment: subscriptions.fan_out(behind, moment.now),
        key=attrgetter("pk"),
        every_s=lambda site: 0.1,
    ),
    Phase(
        "send webhook deliveries", lambda moment: leases.unserved(moment.now), _enqueue_sender, every_s=lambda site: 0.1
    ),
    Phase(
        "prune webhook deliveries",
        lambda moment: deliveries.expired(moment.now),
        lambda keys, moment: deliveries.prune(keys),
        every_s=lambda site: 5,
    ),
    Phase(
        "report unknown event types",
        lambda moment: alarms.unreported_types(),
        lambda found, moment: alarms.review_types(found),
        key=attrgetter("pk"),
        every_s=lambda site: 30,
    ),
]
