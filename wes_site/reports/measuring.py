"""The sums of each quarter of an hour, from the orders, commands and alarms themselves."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.db.models import Count, Q

from dispatch.models import CARRYING, STATION_WORK, Action, ArchivedTask, Command, Device, DeviceType
from dispatch.states import Outcome
from dispatch.tasks.archive import KEPT_FOR
from outbound.orders.models import SHIPPED, Order
from warehouse.models import Kind, Location
from wes_core import clock, ids
from wes_core.events.models import Alarm, Event
from wes_site.reports.rules import Sums, lead_time_bin, quarter_of, shares

# A command that is open for longer is stuck, and no longer counts as work.
LONGEST_COMMAND = timedelta(hours=1)
# A station that has had nothing to do for longer was closed, and its picker did not wait.
LONGEST_WAIT = timedelta(minutes=15)
LONGEST_TASK = timedelta(days=31)
DONE = (Outcome.FINISHED, Outcome.DONE_BY_HAND)


class Work(NamedTuple):
    began: datetime
    ended: datetime | None
    outcome: str
    message: dict[str, Any]


def _commands(since: datetime, end: datetime) -> Iterator[Work]:
    """Ids rise with time, so they stand in for an index on it."""
    live = Command.objects.filter(id__gte=ids.first_at(since), id__lt=ids.first_at(end), cancels=None)
    yield from (Work(*row) for row in live.values_list("created_at", "ended_at", "outcome", "message").iterator())
    if since > clock.now() - KEPT_FOR:
        return
    old = ArchivedTask.objects.filter(id__gte=ids.first_at(since - LONGEST_TASK), id__lt=ids.first_at(end))
    for commands in old.filter(finished_at__gte=since).values_list("commands", flat=True).iterator():
        for one in commands:
            began, ended = (one[name] and datetime.fromisoformat(one[name]) for name in ("created_at", "ended_at"))
            if since <= began < end:
                yield Work(began, ended, one["outcome"], one["message"])


class Measurement:
    """Call within a `snapshot`, or a task that is archived meanwhile would count twice."""

    def __init__(self, start: datetime, end: datetime) -> None:
        self.start, self.end = start, end
        self.quarters: defaultdict[datetime, Sums] = defaultdict(Sums)
        work = sorted(_commands(start - LONGEST_COMMAND, end), key=lambda one: one.began)
        self._count_orders()
        self._count_carrying([one for one in work if one.message["action"] in CARRYING])
        self._count_picking([one for one in work if one.message["action"] in STATION_WORK])
        self._count_fleet(work)
        alarms = Alarm.objects.filter(id__gte=ids.first_at(start), id__lte=ids.first_at(end))
        for kind, at in alarms.values_list("kind", "raised_at"):
            self._add(at, f"alarms {kind}")

    def _add(self, at: datetime | None, key: str, amount: float = 1) -> None:
        if at and self.start <= at < self.end:
            self.quarters[quarter_of(at)][key] += amount

    def _add_time(self, began: datetime, ended: datetime, key: str) -> None:
        for quarter, seconds in shares(max(began, self.start), min(ended, self.end)):
            self.quarters[quarter][key] += seconds

    def _until(self, work: Work) -> datetime:
        return min(work.ended or self.end, work.began + LONGEST_COMMAND)

    def _count_orders(self) -> None:
        shipped = Order.objects.filter(finished_at__gte=self.start, finished_at__lt=self.end)
        counted = shipped.annotate(picked=Count("lines", filter=Q(lines__picked_qty__gt=0)))
        columns = "status", "created_at", "release_at", "due_at", "finished_at", "picked"
        for status, created, released, due, finished, lines in counted.values_list(*columns).iterator():
            if status in SHIPPED and finished:
                lead_s = max(0, (finished - max(created, released or created)).total_seconds())
                amounts = {"orders": 1, "lines": lines, "lead_s": lead_s, lead_time_bin(lead_s): 1}
                for key, amount in (amounts | ({"with_due": 1, "late": int(finished > due)} if due else {})).items():
                    self._add(finished, key, amount)

    def _count_carrying(self, carries: Sequence[Work]) -> None:
        stations = set(Location.objects.filter(kind=Kind.STATION).values_list("code", flat=True)) if carries else ()
        for one in carries:
            if one.message.get("device_type") == DeviceType.AGV:
                self._add_time(one.began, self._until(one), "driving_s")
            if one.outcome in DONE and (place := one.message["end_point"]) in stations:
                self._add(one.ended, f"visits {place}")

    def _count_fleet(self, work: Sequence[Work]) -> None:
        """Only the quarters with any work count, so that a night does not thin out a day's use."""
        seen = {one.message["device_code"] for one in work if one.message.get("device_type") == DeviceType.AGV}
        vehicles = max(len(seen), Device.objects.filter(type=DeviceType.AGV).count())
        for quarter, seconds in shares(self.start, self.end) if work else ():
            if any(key.startswith(("driving_s", "work_s")) for key in self.quarters.get(quarter, ())):
                self.quarters[quarter]["fleet_s"] += vehicles * seconds

    def _count_picking(self, picks: Sequence[Work]) -> None:
        """A wait counts where it ends, since only then is it known to have been one."""
        busy_until: dict[str, datetime] = {}
        waits = []
        for one in picks:
            station, until = one.message["start_point"], self._until(one)
            free_at = busy_until.get(station, one.began)
            if timedelta() < one.began - free_at <= LONGEST_WAIT and one.began >= self.start:
                waits.append((free_at, one))
            self._add_time(max(free_at, one.began), until, f"work_s {station}")
            busy_until[station] = max(free_at, until)
            if one.message["action"] == Action.PICK and one.outcome in DONE:
                self._add(one.ended, f"picks {station}")
        if waits:
            self._count_waits(waits)

    def _count_waits(self, waits: Sequence[tuple[datetime, Work]]) -> None:
        """A picker does not wait during a break, nor for an order that has not come in yet."""
        orders = Order.objects.filter(order_id__any_of={one.message.get("order_id", "") for _free_at, one in waits})
        rows = orders.values_list("order_id", "created_at", "release_at")
        came_in = {name: max(created, released or created) for name, created, released in rows}
        sign_ons = defaultdict(list)
        events = Event.objects.filter(type="picker.signed_on", at__gte=self.start - LONGEST_WAIT, at__lt=self.end)
        for data, at in events.order_by("at").values_list("data", "at"):
            sign_ons[data["device_code"]].append(at)
        for free_at, one in waits:
            own = sign_ons[one.message["device_code"]]
            since = max(
                free_at,
                came_in.get(one.message.get("order_id", ""), free_at),
                *own[: bisect_right(own, one.began)][-1:],
            )
            self._add(one.began, f"wait_s {one.message['start_point']}", max(0, (one.began - since).total_seconds()))
