"""The work that a simulation is given, and when."""

from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from dispatch.tasks import services as tasks
from dispatch.tasks.serializers import TaskInput
from outbound.orders.files.reading import OrderFile
from outbound.orders.services.importing import import_orders
from wes_core.api.serializers import Number, validated
from wes_core.errors import BadInput, Refusal
from wes_core.files import parse_json

LATEST_ARRIVAL_S = 10 * 365 * 86_400


class TimedRequest(NamedTuple):
    at: float
    body: dict[str, Any]
    line: int = 0


class OrderArrivals:
    def __init__(self, file: OrderFile) -> None:
        self.file = file
        first = min((body["created_at"] for body in file.orders if body["created_at"]), default=None)
        timed = (
            TimedRequest((body["created_at"] - first).total_seconds() if body["created_at"] else 0, body)
            for body in file.orders
        )
        self.to_come = deque(sorted(timed, key=lambda arrival: arrival.at))

    def submit_due(self, now: float) -> None:
        if due := _take_due(self.to_come, now):
            import_orders(self.file, [arrival.body | {"created_at": None} for arrival in due])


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
