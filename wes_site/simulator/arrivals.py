"""The work that a simulation is given, and when."""

from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from django.utils.translation import gettext as _

from dispatch.tasks import services as tasks
from dispatch.tasks.serializers import TaskInput
from outbound.orders.due_times import next_cut_off
from outbound.orders.files.reading import OrderFile
from outbound.orders.models import OrderGroup
from outbound.orders.services.importing import import_orders
from warehouse.site import current_site
from wes_core import clock
from wes_core.api.serializers import Number, validated
from wes_core.errors import BadInput, Refusal
from wes_core.files import parse_json

LATEST_ARRIVAL_S = 10 * 365 * 86_400


class TimedRequest(NamedTuple):
    at: float
    body: dict[str, Any]
    line: int = 0


class OrderArrivals:
    """The file's clock starts with its first `created_at`. Without one, it starts now."""

    def __init__(self, file: OrderFile) -> None:
        self.file = file
        self.first = min((body["created_at"] for body in file.orders if body["created_at"]), default=clock.now())
        timed = [TimedRequest(self._seconds(body["created_at"]), body) for body in file.orders]
        # Nothing comes at a release time, but the run must last until then.
        timed += [TimedRequest(self._seconds(body["release_at"]), {}) for body in file.orders if "release_at" in body]
        self.to_come = deque(sorted(timed, key=lambda arrival: arrival.at))

    def _seconds(self, at: datetime | None) -> float:
        return max(0, (at - self.first).total_seconds()) if at else 0

    def submit_due(self, now: float) -> None:
        if due := [arrival.body for arrival in _take_due(self.to_come, now) if arrival.body]:
            shift = clock.now() - timedelta(seconds=now) - self.first
            import_orders(self.file, [_shifted(body, shift) for body in self._with_cut_offs(due)])

    def _with_cut_offs(self, bodies: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
        """A group's cut-off is a time of day on the file's clock too."""
        groups = OrderGroup.objects.filter(name__any_of={body["group"] for body in bodies if "group" in body})
        cut_offs, zone = dict(groups.values_list("name", "cut_off")), ZoneInfo(current_site().timezone)
        for body in bodies:
            if cut_off := cut_offs.get(body.get("group", "")):
                came = body["created_at"] or self.first
                yield {"due_at": next_cut_off(cut_off, max(came, body.get("release_at", came)), zone)} | body
            else:
                yield body


def _shifted(body: dict[str, Any], shift: timedelta) -> dict[str, Any]:
    return body | {"created_at": None} | {name: body[name] + shift for name in ("due_at", "release_at") if name in body}


class TimedTaskInput(TaskInput):
    at = Number(min_value=0, max_value=LATEST_ARRIVAL_S, default=0)


class TaskArrivals:
    """Plays the upstream system: a task for a container that is busy is offered again when that is free."""

    def __init__(self, content: bytes) -> None:
        shape, arrivals = TimedTaskInput(), []
        for number, line in enumerate(content.splitlines(), 1):
            if line.strip(b" \t\xef\xbb\xbf"):
                with _naming_line(number):
                    body = validated(shape, parse_json(line))
                arrivals.append(TimedRequest(body.pop("at"), body, number))
        self.arrived_at = {arrival.body["ref"]: arrival.at for arrival in reversed(arrivals)}
        self.to_come = deque(sorted(arrivals, key=lambda arrival: arrival.at))
        self.held_back: defaultdict[str, deque[TimedRequest]] = defaultdict(deque)

    def submit_due(self, now: float) -> None:
        for arrival in _take_due(self.to_come, now):
            self.held_back[arrival.body["container_code"]].append(arrival)
        while free := self._free():
            for code in free:
                arrival = self.held_back[code].popleft()
                with _naming_line(arrival.line):
                    tasks.submit([arrival.body])
                if not self.held_back[code]:
                    del self.held_back[code]

    def has_due(self) -> bool:
        return bool(self._free())

    def _free(self) -> list[str]:
        busy = set(tasks.busy_containers(self.held_back)) if self.held_back else ()
        return [code for code in self.held_back if code not in busy]


class Workload:
    """Orders, tasks, or both. Each kind counts its time from the start."""

    def __init__(self, orders: OrderArrivals | None, tasks: TaskArrivals) -> None:
        self.orders, self.tasks = orders, tasks
        self.are_visits = not tasks.to_come
        self.to_come = deque(sorted([*(orders.to_come if orders else ()), *tasks.to_come], key=lambda one: one.at))

    def submit_due(self, now: float) -> None:
        _take_due(self.to_come, now)
        self.tasks.submit_due(now)
        if self.orders:
            self.orders.submit_due(now)

    def has_due(self) -> bool:
        return self.tasks.has_due()


def _take_due(to_come: deque[TimedRequest], now: float) -> list[TimedRequest]:
    due = []
    while to_come and to_come[0].at <= now:
        due.append(to_come.popleft())
    return due


@contextmanager
def _naming_line(number: int) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise BadInput(
            refusal.code, _("Line %(line)d: %(cause)s") % {"line": number, "cause": refusal.detail}
        ) from None
