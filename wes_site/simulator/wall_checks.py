"""The stations' promises, held against what the pickers and vehicles really did."""

from collections.abc import Iterator, Sequence
from typing import Any

from django.db.models import QuerySet

from dispatch.assignment.rules.waits import Cause
from dispatch.fleet.rules.devices import AGV
from dispatch.models import CARRYING, Step
from dispatch.states import StepStatus
from warehouse.services.stations import stations
from warehouse.site import current_site
from wes_core.db.prepared import prepared
from wes_core.events.models import Event
from wes_site.simulator.floor import SimulatedFloor
from wes_site.simulator.machines import Message


@prepared
def _waiting(cause: str) -> QuerySet[Step, Any]:
    due = Step.objects.filter(status=StepStatus.DUE, waiting_cause=cause)
    return due.values_list("task", "container", "waiting_for")


class WallChecks:
    def __init__(self, floor: SimulatedFloor) -> None:
        self.floor, self.stations = floor, stations(current_site())
        self.in_slot: dict[tuple[str, int], str] = {}
        self.under: dict[str, Message] = {}  # By vehicle, the command that brought the rack which it stands under.
        self._checked = 0

    def watch(self, events: Sequence[Event]) -> Iterator[str]:
        """What the floor has finished came before the events of this pass."""
        for command in self.floor.finished[self._checked :]:
            yield from self._slot_of(command) if command["action"] == "PICK" else self._vehicle_of(command)
        self._checked = len(self.floor.finished)
        if self.under:
            self._release_locked_in()
        for event in events:
            if event.type == "order.took_slot":
                yield from self._take(event.data["order_id"], event.data["station"], event.data["slot"])
            elif event.type == "order.left_slot":
                self.in_slot.pop((event.data["station"], event.data["slot"]), None)
            elif event.type == "task.status_changed" and event.data["to"] in ("COMPLETED", "CANCELED"):
                self._release(event.data["task_id"])

    def _release_locked_in(self) -> None:
        """A vehicle may leave its rack to fetch a load that waits for it, at the place which that rack waits for."""
        needed_at = {(vehicle, self.floor.places.get(load)) for _task, load, vehicle in _waiting(Cause.UNDER_RACK)}
        awaited = {str(task): place for task, _rack, place in _waiting(Cause.FULL)} if needed_at else {}
        for vehicle, brought in list(self.under.items()):
            if (place := awaited.get(brought["task_id"])) and (vehicle, place) in needed_at:
                del self.under[vehicle]

    def _release(self, task_id: str) -> None:
        self.under = {code: one for code, one in self.under.items() if one["task_id"] != task_id}

    def _take(self, order_id: str, station: str, slot: int) -> Iterator[str]:
        if (other := self.in_slot.setdefault((station, slot), order_id)) != order_id:
            yield f"slot {slot} of {station} holds both order {other} and order {order_id}"
        if station in self.stations and slot > self.stations[station].slots:
            yield f"{station} has no slot {slot}"

    def _slot_of(self, pick: Message) -> Iterator[str]:
        station, slot = pick["start_point"], pick.get("slot", 0)
        if self.in_slot.get((station, slot)) != pick["order_id"]:
            yield f"goods of order {pick['order_id']} went into slot {slot} of {station}, which it does not hold"

    def _vehicle_of(self, command: Message) -> Iterator[str]:
        if command["device_type"] != AGV:
            return
        vehicle, rack = command["device_code"], command.get("container_code")
        if (brought := self.under.pop(vehicle, None)) and brought["container_code"] != rack:
            yield f"{vehicle} left {brought['container_code']} standing at {brought['end_point']}"
        station = self.stations.get(command["end_point"])
        if station and station.keeps_vehicle and command["action"] in CARRYING:
            self.under[vehicle] = command
