"""The people of a simulation. They act through the same services and reports as real ones."""

from collections import Counter
from datetime import timedelta

from dispatch.alarms import Trouble
from dispatch.services import control
from wes_site.core import clock
from wes_site.events.models import Alarm
from wes_site.simulator.floor import SimulatedFloor
from wes_site.warehouse.layout import EXIT


class Supervisor:
    REACTS_AFTER = timedelta(seconds=30)
    PATIENCE = 10  # Retries of one task.
    RETRIES_CLEAR = (Trouble.LOAD_ON_DEVICE, Trouble.RETRY_LIMIT, Trouble.STATION_FAILED)

    def __init__(self) -> None:
        self.retries: Counter[int] = Counter()

    def look(self) -> bool:
        """Answers the alarms that have stood for a while. Returns whether there were any to answer, now or soon."""
        alarms = Alarm.objects.open().filter(kind__in=self.RETRIES_CLEAR).order_by("id")
        hopeful = [
            (task, at)
            for task, at in alarms.values_list("task_id", "raised_at")
            if task and self.retries[task] < self.PATIENCE
        ]
        for task_id, raised_at in hopeful:
            if clock.now() - raised_at >= self.REACTS_AFTER:
                self.retries[task_id] += 1
                control.retry(task_id, "simulator")
        return bool(hopeful)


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
