"""Simulated devices. They keep their own picture of the floor, and note every command that could not be obeyed."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import count, pairwise
from typing import Any

from wes_site.warehouse.layout import Layout

Message = dict[str, Any]
Doing = Generator[float, None, None]  # Yields the seconds that each part of a command takes.


class Fate(Enum):
    RUN = auto()
    STALL = auto()
    FAIL = auto()
    FAIL_LOADED = auto()


@dataclass
class Machine:
    code: str
    type: str
    at: str | None
    serves: list[str] = field(default_factory=list)
    speed: float = 1
    handling_s: float = 0
    holding: str | None = None
    working_on: str | None = None
    drive: tuple[str, str, float] | None = None  # From, to, and when it set out.


class SimulatedFloor:
    def __init__(self, layout: Layout, machines: Iterable[Machine]) -> None:
        self.layout, self.machines = layout, {machine.code: machine for machine in machines}
        self.now = 0.0
        self.fate_of: Callable[[Message], Fate] = lambda command: Fate.RUN
        self.places: dict[str, str | None] = {}
        self.standing: defaultdict[str, list[str]] = defaultdict(list)
        self.stock: defaultdict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
        self.outbox: list[Message] = []
        self.violations: list[str] = []
        self.empty_m = self.loaded_m = 0.0
        self.units_picked = 0
        self._seen: set[str] = set()
        self._agenda: list[tuple[float, int, Machine, str, Doing]] = []
        self._ticket = count()
        self._routes: dict[str, tuple[Any, list[str]]] = {}

    def put(self, container: str, location: str, stock: Iterable[Message] = ()) -> None:
        self.places[container] = location
        self.standing[location].append(container)
        for item in stock:
            self.stock[container][item["sku"], item.get("batch") or ""] += item["qty"]

    def take_away(self, container: str) -> None:
        self.standing[str(self.places.pop(container))].remove(container)
        self.stock.pop(container, None)
        self._report(next(iter(self.machines.values())), "removed", container_code=container)

    @property
    def next_event_at(self) -> float:
        return self._agenda[0][0] if self._agenda else math.inf

    def advance(self, now: float) -> None:
        while self.next_event_at <= now:
            self.now, _ticket, machine, msg_id, doing = heapq.heappop(self._agenda)
            if machine.working_on == msg_id:
                self._go_on(machine, msg_id, doing)
        self.now = now

    def accept(self, command: Message) -> None:
        msg_id, machine = command["msg_id"], self.machines[command["device_code"]]
        if msg_id in self._seen:
            return
        self._seen.add(msg_id)
        if command["action"] == "CANCEL":
            self._give_up(machine, command["cancels"])
        elif self._require(not machine.working_on, command, "the device is still busy"):
            machine.working_on = msg_id
            self._report(machine, "started", msg_id=msg_id)
            self._go_on(machine, msg_id, self._perform(machine, command))

    def _give_up(self, machine: Machine, target: str) -> None:
        if target in self._seen and machine.working_on != target:
            return
        self._seen.add(target)
        if machine.working_on == target:
            self._stop_on_the_way(machine)
            machine.working_on = None
        self._report(machine, "canceled", msg_id=target, holding=machine.holding)

    def _go_on(self, machine: Machine, msg_id: str, doing: Doing) -> None:
        for seconds in doing:
            if seconds == math.inf:
                return
            heapq.heappush(self._agenda, (self.now + seconds, next(self._ticket), machine, msg_id, doing))
            return

    def _perform(self, machine: Machine, command: Message) -> Doing:
        action, fate = command["action"], self.fate_of(command)
        if fate == Fate.STALL:
            yield math.inf
        if fate == Fate.FAIL:
            return self._end(machine, "failed", reason="obstacle")
        if action in ("PICK", "COUNT"):
            yield machine.handling_s
            return self._work_at_station(machine, command)
        if action in ("MOVE", "LIFT"):
            yield from self._drive(machine, command, command["start_point"], machine.handling_s)
            if not self._pick_up(machine, command):
                return self._end(machine, "failed", reason="nothing to pick up")
            if fate == Fate.FAIL_LOADED:
                return self._end(machine, "failed", reason="obstacle")
        is_carrying = action not in ("CHARGE", "PARK")
        yield from self._drive(machine, command, command["end_point"], machine.handling_s * is_carrying)
        if is_carrying and not self._set_down(machine, command):
            return self._end(machine, "failed", reason="cannot set down")
        return self._end(machine, "finished")

    def _drive(self, machine: Machine, command: Message, end: str, then_s: float) -> Doing:
        start = machine.at or end
        metres = self.layout.distance(start, end)
        if not self._require(metres < math.inf, command, f"no way leads from {start} to {end}"):
            yield math.inf
        machine.drive = start, end, self.now
        yield metres / machine.speed + then_s
        self._arrive(machine, end, metres)

    def _arrive(self, machine: Machine, place: str, metres: float) -> None:
        machine.at, machine.drive = place, None
        if machine.holding:
            self.loaded_m += metres
        else:
            self.empty_m += metres

    def _stop_on_the_way(self, machine: Machine) -> None:
        if machine.drive:
            passed = self._whereabouts(machine, machine.drive)[0]
            self._arrive(machine, passed, self.layout.distance(machine.drive[0], passed))

    def _pick_up(self, machine: Machine, command: Message) -> bool:
        container, start = command["container_code"], command["start_point"]
        if not (
            self._require(self.places.get(container) == start, command, "the container is not there")
            and self._require(not machine.holding, command, "the device already holds a container")
            and self._require_access(command, start)
        ):
            return False
        self.standing[start].remove(container)
        self.places[container], machine.holding = None, container
        self._report(machine, "loaded", msg_id=command["msg_id"])
        return True

    def _set_down(self, machine: Machine, command: Message) -> bool:
        container, end = command["container_code"], command["end_point"]
        if not (
            self._require(machine.holding == container, command, "the device does not hold the container")
            and self._require(len(self.standing[end]) < self.layout[end].capacity, command, "the destination is full")
            and self._require_access(command, end)
        ):
            return False
        machine.holding = None
        self.put(container, end)
        return True

    def _work_at_station(self, machine: Machine, command: Message) -> None:
        container, station, sku = command["container_code"], command["start_point"], command["sku"]
        if not (
            self._require(self.places.get(container) == station, command, "the container is not there")
            and self._require(station in machine.serves, command, "the handheld does not serve the station")
        ):
            return self._end(machine, "failed", reason="no such container here")
        stock = self.stock[container]
        if command["action"] == "COUNT":
            return self._end(machine, "finished", qty=sum(qty for key, qty in stock.items() if key[0] == sku))
        key = sku, command.get("batch", "")
        self._require(stock[key] >= command["qty"], command, "the container holds less")
        qty = min(stock[key], command["qty"])
        stock[key] -= qty
        self.units_picked += qty
        return self._end(machine, "finished", qty=qty)

    def _require_access(self, command: Message, place: str) -> bool:
        front = self.layout[place].behind
        return self._require(not (front and self.standing[front]), command, f"{front} is in the way")

    def _require(self, holds: bool, command: Message, otherwise: str) -> bool:
        if not holds:
            self.violations.append(f"at {self.now:.1f} s {otherwise}: {command}")
        return holds

    def _end(self, machine: Machine, kind: str, **fields: Any) -> None:
        self._report(machine, kind, msg_id=machine.working_on, holding=machine.holding, **fields)
        machine.working_on = None

    def _report(self, machine: Machine, kind: str, **fields: Any) -> None:
        self.outbox.append({"device_code": machine.code, "type": kind} | fields)

    def position(self, machine: Machine) -> tuple[float, float] | None:
        if machine.drive:
            return self._whereabouts(machine, machine.drive)[1]
        return (self.layout[machine.at].x, self.layout[machine.at].y) if machine.at else None

    def _whereabouts(self, machine: Machine, drive: tuple[str, str, float]) -> tuple[str, tuple[float, float]]:
        """The last place that a driving vehicle has passed, and its position."""
        start, end, set_out_at = drive
        if self._routes.get(machine.code, (None,))[0] != drive:
            self._routes[machine.code] = drive, self.layout.route(start, end)
        covered = (self.now - set_out_at) * machine.speed
        for a, b in pairwise(map(self.layout.__getitem__, self._routes[machine.code][1])):
            before, after = self.layout.distance(start, a.code), self.layout.distance(start, b.code)
            if covered < after:
                share = (covered - before) / (after - before)
                return a.code, (a.x + (b.x - a.x) * share, a.y + (b.y - a.y) * share)
        return end, (self.layout[end].x, self.layout[end].y)
