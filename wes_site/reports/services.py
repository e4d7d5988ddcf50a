"""Quarters that are over are summed up once and stored. A report reads those, and measures the rest."""

import time
from collections.abc import Iterator
from datetime import datetime, timedelta

from django.db.models import Min, QuerySet

from dispatch.models import ArchivedTask, Task
from outbound.orders.models import Order
from wes_core import clock, ids
from wes_core.db.locks import snapshot, writing
from wes_core.db.prepared import prepared
from wes_core.events.models import Alarm
from wes_core.jobs import Queue, enqueue
from wes_site.reports.measuring import LONGEST_COMMAND, Measurement
from wes_site.reports.models import Quarter
from wes_site.reports.rules import QUARTER, Sums, quarter_of

SETTLED_AFTER = timedelta(minutes=1)
AT_A_TIME = timedelta(hours=6)
JOB_S = 3


@prepared
def _last_quarter(up_to: datetime) -> QuerySet[Quarter, datetime]:
    return Quarter.objects.filter(start__lte=up_to).order_by("-start").values_list("start", flat=True)[:1]


def _stored_until() -> datetime | None:
    """Any that lie ahead were stored while the clock was wrong."""
    last = max(_last_quarter(clock.now() - QUARTER), default=None)
    return last + QUARTER if last else None


def needed_since() -> datetime | None:
    """Records that ended before this are in the stored sums, if there are any."""
    return until - LONGEST_COMMAND if (until := _stored_until()) else None


def _first_record() -> datetime:
    keys = [model._default_manager.aggregate(first=Min("id"))["first"] for model in (ArchivedTask, Task, Alarm)]
    times = [ids.EPOCH + timedelta(milliseconds=key >> ids.COUNTER_BITS) for key in keys if key]
    shipped = Order.objects.filter(finished_at__isnull=False).aggregate(first=Min("finished_at"))["first"]
    return quarter_of(min(clock.now(), *times, shipped or clock.now()))


def unstored() -> list[tuple[datetime, datetime]]:
    """The next span to store, if one is over."""
    start, end = _stored_until() or _first_record(), quarter_of(clock.now() - SETTLED_AFTER)
    return [(start, min(end, start + AT_A_TIME))] if start < end else []


def store_quarters() -> None:
    """A job. It leaves a long history to the next, so that other jobs get their turn."""
    until = time.monotonic() + JOB_S
    while (spans := unstored()) and time.monotonic() < until:
        [(start, end)] = spans
        with snapshot():
            quarters = Measurement(start, end).quarters
        quarters.setdefault(end - QUARTER, Sums())  # It marks how far they are stored.
        with writing():
            if [one[0] for one in unstored()] != [start]:
                return  # Another job is at it.
            Quarter.objects.filter(start__gte=start).delete()
            Quarter.objects.bulk_create(Quarter(at, _rounded(sums)) for at, sums in quarters.items())
    if spans:
        with writing():
            enqueue(Queue.FLOOR, store_quarters)


def _rounded(sums: Sums) -> dict[str, float]:
    return {key: round(amount, 3) for key, amount in sums.items()}


def quarters_between(start: datetime, end: datetime) -> Iterator[tuple[datetime, dict[str, float]]]:
    """Both are whole quarters."""
    with snapshot():
        stored_until = _stored_until() or _first_record()
        stored = Quarter.objects.filter(start__gte=start, start__lt=min(end, stored_until))
        yield from stored.values_list("start", "sums").iterator()
        start, end = max(start, stored_until), min(end, clock.now() + timedelta(milliseconds=1))
        while start < end:
            yield from Measurement(start, start := min(end, start + AT_A_TIME)).quarters.items()
