"""Handing notifications to the workers. The engine itself sends none."""

from collections.abc import Sequence

from dispatch.engine_pass import Moment, Phase
from wes_core.events.notifications import jobs, services
from wes_core.events.notifications.models import NotificationChannel
from wes_core.jobs import Queue, enqueue


def _enqueue(channels: Sequence[NotificationChannel], moment: Moment) -> None:
    for channel in channels:
        enqueue(Queue.WEBHOOKS, jobs.notify, services.offer(channel, moment.now), moment.site.timezone)


notify_people = Phase("notify people", lambda moment: services.due(moment.now), _enqueue, every_s=lambda site: 5)
