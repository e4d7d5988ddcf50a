"""The promises that must hold after every pass of the engine."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce

from dispatch.alarms import AlarmKind
from dispatch.models import Step
from dispatch.states import ACTIVE_STEP
from outbound.orders.models import Allocation
from warehouse.models import Container, Stock
from wes_core.db.prepared import prepared
from wes_core.events.models import Alarm, Event
from wes_site.simulator.floor import SimulatedFloor
from wes_site.simulator.order_checks import OrderChecks
from wes_site.simulator.wall_checks import WallChecks

Watcher = Callable[[Sequence[Event]], Iterable[str]]  # Gets the events of each pass, and names the broken promises.


@prepared
def _events_after(seq: int) -> QuerySet[Event]:
    return Event.objects.filter(seq__gt=seq).order_by("seq")


@prepared
def _containers() -> QuerySet[Container, Any]:
    return Container.objects.values_list("code", "location", "device_code", "left_at")


@prepared
def _units_in_stock() -> QuerySet[Stock, Any]:
    return Stock.objects.values_list("batch").annotate(units=Sum("qty"))


@prepared
def _units_picked() -> QuerySet[Allocation, Any]:
    """A pick counts from its report, since crediting it may have been put off by a fault."""
    reported = Subquery(Step.objects.filter(id=OuterRef("step_id")).values("reported_qty"))
    units = Sum(Coalesce("picked_qty", reported), default=0)
    return Allocation.objects.filter(step__isnull=False).values_list("batch").annotate(units=units)


@prepared
def _steps_out_of_turn() -> QuerySet[Step, Any]:
    earlier = Step.objects.filter(task=OuterRef("task"), seq_no__lt=OuterRef("seq_no"), ended_at=None)
    return Step.objects.filter(Exists(earlier), status__in=ACTIVE_STEP).values_list("task", "seq_no")


def _is_being_looked_for(code: str) -> bool:
    """A vehicle that senses no load cannot say whether a pick that a reboot broke off took place."""
    return Alarm.objects.open().filter(kind=AlarmKind.LOAD_UNKNOWN, container_code=code).exists()


class Checker:
    def __init__(self, floor: SimulatedFloor, watchers: Sequence[Watcher] = ()) -> None:
        self.floor, self.watchers = floor, [OrderChecks(floor).watch, WallChecks(floor).watch, *watchers]
        self.units = sum(stock.total() for stock in floor.stock.values())
        self._last_finished: dict[str, int] = {}
        self._finishes_checked = self._last_seq = 0

    def check(self) -> None:
        containers, events = _containers(), _events_after(self._last_seq)
        self._last_seq = events[-1].seq if events else self._last_seq
        self.units += sum(event.data["delta"] for event in events if event.type == "stock.adjusted")
        self.units += sum(event.data["qty"] for event in events if event.type == "stock.received")
        checks = [self._places(containers), self._stock(containers), self._order_of_steps()]
        for violation in chain(*checks, *(watch(events) for watch in self.watchers)):
            self.floor.note_violation(violation)

    def _places(self, containers: list[Any]) -> Iterator[str]:
        floor = self.floor
        real = Counter(
            code
            for codes in (*floor.standing.values(), *(one.cargo for one in floor.machines.values()))
            for code in codes
        )
        for code, location, device, left_at in containers:
            recorded = bool(location) + bool(device) + bool(left_at) or _is_being_looked_for(code)
            if real[code] != (code in floor.places) or recorded != 1:
                yield f"{code} is not in exactly one place"
            elif left_at and code in floor.places:
                yield f"{code} is recorded as gone, but is still there"
        for location, count in Counter(row.location for row in containers if row.location).items():
            if count > floor.layout[location].capacity:
                yield f"{location} is recorded as holding more than it can"

    def _stock(self, containers: list[Any]) -> Iterator[str]:
        shipped = 0
        for row in containers:
            departures = self.floor.shipped.get(row.code, [])
            is_last_recorded = row.left_at or row.code in self.floor.places
            shipped += sum(departures if is_last_recorded else departures[:-1])
        accounted = shipped + sum(row.units for row in (*_units_in_stock(), *_units_picked()))
        if accounted != self.units:
            yield f"the records account for {accounted} units of {self.units}"

    def _order_of_steps(self) -> Iterator[str]:
        for task_id, seq_no in _steps_out_of_turn():
            yield f"step {seq_no} of task {task_id} was sent before an earlier one had ended"
        for command in self.floor.finished[self._finishes_checked :]:
            if task_id := command.get("task_id"):
                if command["seq_no"] <= self._last_finished.get(task_id, 0):
                    yield f"step {command['seq_no']} of task {task_id} was done twice, or out of order"
                self._last_finished[task_id] = command["seq_no"]
        self._finishes_checked = len(self.floor.finished)


def disagreements(floor: SimulatedFloor) -> Iterator[str]:
    """Where the records differ from the floor, once all reports are in."""
    for code, location in Container.objects.order_by("code").values_list("code", "location"):
        if floor.places.get(code) != location:
            yield f"{code} is at {floor.places.get(code)}, but is recorded at {location}"
    recorded = {row[:3]: row[3] for row in Stock.objects.values_list("container", "sku", "batch").annotate(Sum("qty"))}
    real = {(code, *key): qty for code, stock in floor.stock.items() for key, qty in stock.items() if qty}
    for key in sorted(recorded.keys() | real.keys()):
        if recorded.get(key) != real.get(key):
            yield f"{key[0]} holds {real.get(key, 0)} of {key[1]}, but {recorded.get(key, 0)} are recorded"
