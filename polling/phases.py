from collections.abc import Sequence
from typing import Any

import redis
from django_q.brokers import get_broker

from dispatch.engine_pass import Moment, Phase
from polling import jobs
from polling.queues import queues
from polling.services import activity, devices
from polling.services.enrolment import awaiting_review
from polling.services.setup import current_settings, may_call
from polling.services.switching import awaiting_switch
from wes_core.jobs import Queue, enqueue

Job = tuple[Any, ...]  # A function and its arguments.


def _due_jobs(moment: Moment) -> list[Job]:
    try:
        return _look_for_jobs(moment)
    except redis.RedisError:
        return []  # Polling can wait for Redis. The rest of the pass need not.


def _look_for_jobs(moment: Moment) -> list[Job]:
    """One for each kind of work that is due, once the workers have taken the last ones. So none crowds out another."""
    settings = current_settings()
    if not settings.gateway_url:
        return []
    due: list[Job] = []
    earliest = queues().earliest()
    if may_call(settings, moment.now):
        due += [(jobs.switch,)] if awaiting_switch(moment.now) else []
        most_late_first = sorted((time, check.value) for check, time in earliest.items())
        due += [(jobs.check, name) for time, name in most_late_first if time <= moment.now.timestamp()]
    due += [(jobs.load,)] if settings.is_loading or not queues().is_intact() else []
    due += [(jobs.end_streak, name) for name in settings.streaks if name not in earliest]
    due += [(jobs.review,)] if awaiting_review(moment.now) else []
    return due if due and not get_broker(Queue.POLLING.value).queue_size() else []


def _hand_out(due: Sequence[Job], moment: Moment) -> None:
    for job in due:
        enqueue(Queue.POLLING, *job)


PHASES: list[Phase[Any]] = [
    Phase("hold devices for cards", devices.changes, devices.apply, lambda change: change.device, lambda site: 0.5),
    Phase("poll cards", _due_jobs, _hand_out, key=lambda job: job[0].__name__, every_s=lambda site: 0.25),
    Phase("prune card history", activity.old_history, activity.prune_history, every_s=lambda site: 5),
    Phase("prune check counts", activity.old_tallies, activity.prune_tallies, every_s=lambda site: 600),
]
