"""The charts' figures. They come from the stored tasks and commands, so they are whole even if nobody watched."""

from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from typing import Any

from django.db.models import QuerySet

from dispatch.models import CARRYING, Command, DeviceType, Task
from dispatch.states import Status
from wes_core import ids
from wes_site.dashboard.floor.rules import BUCKET_S, Gauge, bucket_of

SHOWN = timedelta(hours=12)
# End times have no index, so ended work is found by its id. Work that began this long before the charts is left out.
LOOK_BACK = timedelta(days=1)
ROWS_AT_ONCE = 5000

Lifespan = tuple[int, datetime, datetime | None, str]


class TableTail:
    """Reads each row of a table when it appears, and once more when it has ended. Ids rise in commit order."""

    def __init__(self, rows: QuerySet[Any], still_open: QuerySet[Any], end: str, result: str, since: datetime) -> None:
        self.rows = rows.values_list("id", "created_at", end, result)
        self.end, self.since, self.still_open = end, since, still_open.values_list("id", flat=True)
        self.gauge = Gauge(bucket_of(since.timestamp()))
        self.cursor: int | None = None
        self.open: set[int] = set()

    def read(self, on_end: Callable[[float, float, str], None] = lambda *row: None) -> bool:
        """Returns whether it has caught up."""
        if self.cursor is None:
            first = ids.first_at(self.since)
            self._take(self._begun_earlier(first), on_end)
            self.cursor = first - 1
        new = list(self.rows.filter(id__gt=self.cursor).order_by("id")[:ROWS_AT_ONCE])
        self._take(new, on_end)
        self.cursor = new[-1][0] if new else self.cursor
        if len(new) == ROWS_AT_ONCE:
            return False
        if ended := self.open.difference(self.still_open.all()):
            self._take(self.rows.filter(id__any_of=ended), on_end)
        return True

    def _begun_earlier(self, first: int) -> list[Lifespan]:
        still_open = [key for key in self.still_open.all() if key < first]
        recent = self.rows.filter(id__gte=ids.first_at(self.since - LOOK_BACK), id__lt=first)
        found = [*self.rows.filter(id__any_of=still_open), *recent.filter(**{f"{self.end}__gte": self.since})]
        return list({row[0]: row for row in found}.values())

    def _take(self, rows: Iterable[Lifespan], on_end: Callable[[float, float, str], None]) -> None:
        for key, began, ended, result in rows:
            if key not in self.open:
                self.gauge.step(began.timestamp(), 1)
                self.open.add(key)
            if ended:
                self.open.remove(key)
                self.gauge.step(ended.timestamp(), -1)
                on_end(began.timestamp(), ended.timestamp(), result)


class ChartSeries:
    def __init__(self, now: datetime) -> None:
        trips = Command.objects.filter(action__in=CARRYING, device__type=DeviceType.AGV)
        self.tasks = TableTail(Task.objects.all(), Task.objects.unfinished(), "finished_at", "status", now - SHOWN)
        self.trips = TableTail(trips, Command.objects.open(), "ended_at", "outcome", now - SHOWN)
        self.completed: dict[int, tuple[int, float]] = {}
        self.read_at = now

    def read(self, now: datetime) -> dict[str, list[float]] | None:
        """None while it is still catching up. Otherwise, by each bucket's start time:

        [seconds elapsed, tasks completed, their total seconds, seconds that vehicles worked, backlog at its end]
        """
        self.read_at, second = now, now.timestamp()
        if not (self.tasks.read(self._count) and self.trips.read()):
            return None
        since = bucket_of((now - SHOWN).timestamp())
        self.tasks.gauge.forget_before(since)
        self.trips.gauge.forget_before(since)
        self.completed = {bucket: sums for bucket, sums in self.completed.items() if bucket >= since}
        buckets: dict[str, list[float]] = {}
        for (bucket, backlog, _waited_s), (_bucket, _trips, worked_s) in zip(
            self.tasks.gauge.readings(second), self.trips.gauge.readings(second), strict=True
        ):
            count, task_s = self.completed.get(bucket, (0, 0))
            if buckets or backlog or count:
                length = min(BUCKET_S, second - bucket)
                buckets[str(bucket)] = [round(length, 1), count, round(task_s, 1), round(worked_s, 1), backlog]
        return buckets

    def _count(self, began: float, ended: float, status: str) -> None:
        if status == Status.COMPLETED:
            count, seconds = self.completed.get(bucket_of(ended), (0, 0))
            self.completed[bucket_of(ended)] = count + 1, seconds + ended - began
