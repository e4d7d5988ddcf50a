"""A part's attempts, and its passing from one worker to the next."""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from dispatch.engine_pass import Moment
from ordersync import alarms
from ordersync.adapters.http import SourceError
from ordersync.models import OrderSource, Part, PartStatus, Run, Slice, SliceStatus
from ordersync.rules import retries
from wes_core import clock
from wes_core.db.locks import writing
from wes_core.db.prepared import prepared
from wes_core.events.services import Journal
from wes_core.jobs import Queue, enqueue

JOB = "ordersync.jobs.work_on_part"  # By name, because it calls these services.
LOST_WHEN_RUNNING = timedelta(seconds=55)  # A job is cut off at 50 s.
LOST_WHEN_QUEUED = timedelta(minutes=10)
NOTHING_READ = {
    "send_count": 0,
    "send_finished": False,
    "received_count": 0,
    "page_count": 0,
    "cursor": "",
    "url": "",
    "more_expected": None,
    "checksum": 0,
    "sweep_ended": False,
}


class Superseded(Exception):
    """The part has passed to another worker, or is gone."""


def change(part: Part, **values: Any) -> None:
    """Every write to a part goes through here, so that a worker that was given up for dead can do no harm."""
    if not Part.objects.filter(pk=part.pk, turn=part.turn).update(**values):
        raise Superseded
    for name, value in values.items():
        setattr(part, name, value)


def start_attempts(keys: Collection[int]) -> None:
    """Reading starts at the first page, and so do the counts: a cursor may have expired, and pages may have shifted."""
    for part in Part.objects.filter(id__in=keys).order_by("start"):
        if part.attempt and part.status != PartStatus.FAILED:
            end_attempt(part, PartStatus.FAILED, _("Its worker died."))
        part.pages.all().delete()
        change(part, attempt=part.attempt + 1, retries=0, sweeps=0, last_checksum=0, error="", **NOTHING_READ)
        Run.objects.create(part=part, attempt=part.attempt, started_at=clock.now())
        queue(part)


@writing()
def queue(part: Part) -> None:
    change(part, status=PartStatus.QUEUED, turn=part.turn + 1, lost_at=clock.now() + LOST_WHEN_QUEUED, resume_at=None)
    _update_run(part)
    enqueue(Queue.SYNC, JOB, part.pk, part.attempt)


@writing()
def take_over(key: int, attempt: int) -> Part | None:
    """A job that runs a second time goes on where the first stands, and the first stops at its next write."""
    part = Part.objects.with_a_worker().select_related("slice").filter(pk=key, attempt=attempt).first()
    if part:
        change(part, status=PartStatus.RUNNING, turn=part.turn + 1, lost_at=clock.now() + LOST_WHEN_RUNNING)
        Slice.objects.filter(pk=part.slice_id, status=SliceStatus.NEW).update(status=SliceStatus.RUNNING)
    return part


@writing()
def wait(part: Part, until: datetime, **values: Any) -> None:
    """The worker is free meanwhile."""
    change(part, status=PartStatus.WAITING, turn=part.turn + 1, lost_at=None, resume_at=until, **values)
    _update_run(part)


@writing()
def retry_or_fail(part: Part, error: SourceError) -> None:
    if until := error.quiet_until:
        is_sooner = Q(quiet_until=None) | Q(quiet_until__lt=until)
        OrderSource.objects.filter(is_sooner, pk=part.slice.source_id).update(quiet_until=until)
    if error.is_passing and (retry_at := retries.retry_at(part.retries, clock.now())):
        wait(part, max(retry_at, until or retry_at), retries=part.retries + 1, error=str(error))
        return
    end_attempt(part, PartStatus.FAILED, str(error))
    journal = Journal()
    journal.raise_alarm(alarms.failed(part.slice.source_id, part.slice_id, str(error)))
    journal.save()


@writing()
def end_attempt(part: Part, status: PartStatus, error: str = "") -> None:
    change(part, status=status, turn=part.turn + 1, lost_at=None, resume_at=None, error=error)
    _update_run(part, ended_at=clock.now(), error=error)
    part.pages.all().delete()


def _update_run(part: Part, **values: Any) -> None:
    run = Run.objects.filter(part=part, attempt=part.attempt, ended_at=None)
    run.update(send_count=part.send_count, received_count=part.received_count, **values)


@prepared
def done_waiting(now: datetime) -> QuerySet[Part]:
    return Part.objects.filter(resume_at__lte=now)


def resume(waiting: Sequence[Part], moment: Moment) -> None:
    for part in waiting:
        queue(part)
