"""The people of a simulation. They act through the same services and reports as real ones."""

from collections import Counter
from datetime import timedelta

from dispatch.alarms import AlarmKind
from dispatch.models import Step, Task
from dispatch.states import StepStatus
from dispatch.tasks import control, settlement
from outbound.stations.models import PutBack
from outbound.stations.services import put_backs
from warehouse.layout import EXIT
from warehouse.models import Container, Kind
from wes_core import clock
from wes_core.errors import Conflict
from wes_core.events.models import Alarm
from wes_core.events.services import acknowledge
from wes_site.simulator.floor import SimulatedFloor

NAME = "simulator"


class Supervisor:
    REACTS_AFTER = timedelta(seconds=30)
    MOST_ANSWERS = 30  # To one task's alarms.
    RETRY = (AlarmKind.LOAD_ON_DEVICE, AlarmKind.RETRY_LIMIT, AlarmKind.STATION_FAILED, AlarmKind.STATION_OVERRUN)
    GO_AND_LOOK: tuple[str, ...] = (AlarmKind.CONVEYOR_STOPPED, AlarmKind.LOAD_UNKNOWN)

    def __init__(self, floor: SimulatedFloor) -> None:
        self.floor = floor
        self.answers: Counter[int | None] = Counter()

    def look(self) -> bool:
        """Answers the alarms that have stood for a while. Returns whether there were any to answer, now or soon."""
        known = [
            one
            for one in Alarm.objects.open().order_by("id")
            if one.is_notice or one.kind in (*self.RETRY, *self.GO_AND_LOOK)
        ]
        to_answer = [alarm for alarm in known if alarm.is_notice or self.answers[alarm.task_id] < self.MOST_ANSWERS]
        for alarm in to_answer:
            if clock.now() - alarm.raised_at < self.REACTS_AFTER:
                continue
            if alarm.is_notice:
                acknowledge(alarm.id, NAME)
            elif alarm.task_id:
                self.answers[alarm.task_id] += 1
                self._answer(alarm, alarm.task_id)
        return self._put_goods_back() or bool(to_answer)

    def _put_goods_back(self) -> bool:
        """Into a container that stays in storage, so that no shipment is changed behind its order's back."""
        waiting = list(PutBack.objects.open().filter(by_person=True).select_related("order").order_by("id"))
        for one in waiting:
            at_rest = Container.objects.filter(location__kind=Kind.STORAGE).exclude(
                code__in=Task.objects.unfinished().values("container")
            )
            if container := at_rest.filter(code=one.container_id).first() or at_rest.order_by("code").first():
                self.floor.put_back(one.order.order_id, container.code, (one.sku, one.batch), one.qty)
                put_backs.confirm(one.id, NAME, container_code=container.code)
        return bool(waiting)

    def _answer(self, alarm: Alarm, task_id: int) -> None:
        if alarm.kind in self.RETRY:
            control.retry(task_id, NAME)
        else:
            place = self.floor.places[Step.objects.get(task=task_id, status=StepStatus.FAILED).container_id]
            try:
                settlement.settle(task_id, NAME, done=False, location=place or "", on_device=not place)
            except Conflict as refusal:
                if refusal.code != "location_full" or not _call_off_moves_to(place):
                    raise


def _call_off_moves_to(place: str | None) -> bool:
    """As the refusal advises, where a load is found in a slot that another is bound for. Returns whether any was."""
    moves = list(Task.objects.unfinished().filter(origin="", end_point=place).order_by("id")) if place else []
    for task in moves:
        control.cancel(task.id, NAME)
    return bool(moves)


class ExitCrew:
    """Takes the oldest container from an exit that has no room for another, so that exits limit nothing."""

    def __init__(self, floor: SimulatedFloor, watermark: float) -> None:
        self.floor, self.watermark = floor, watermark
        self.exits = [place for place in floor.layout.places.values() if place.kind == EXIT]

    def clear_exits(self) -> None:
        for place in self.exits:
            there = self.floor.standing[place.code]
            if self.floor.machines and (len(there) >= place.capacity or len(there) / place.capacity > self.watermark):
                self.floor.take_away(there[0])


def cancel_an_impossible_move() -> bool:
    """A move to a slot that another container keeps waits for ever. Returns whether there was one."""
    moves = Task.objects.unfinished().filter(origin="", end_point__kind=Kind.STORAGE, request="")
    for task in moves.order_by("id"):
        occupant = Container.objects.filter(location=task.end_point_id).first()
        if occupant and not Task.objects.unfinished().filter(container=occupant).exists():
            control.cancel(task.id, NAME)
            return True
    return False
