"""Simulated devices. They keep their own picture of the floor, and note every command that could not be obeyed."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from enum import Enum, auto
from itertools import count
from typing import Any

from dispatch.fleet import services as fleet
from dispatch.fleet.rules.devices import AGV, CONVEYOR, Heartbeat
from warehouse.layout import EXIT, Layout
from wes_core import clock
from wes_site.simulator.machines import Activity, Machine, Message


class Fate(Enum):
    RUN = auto()
    STALL = auto()
    STALL_LOADED = auto()
    FAIL = auto()
    FAIL_LOADED = auto()


class SimulatedFloor:
    def __init__(self, layout: Layout, machines: Iterable[Machine]) -> None:
        self.layout, self.machines = layout, {machine.code: machine for machine in machines}
        self.now = 0.0
        self.fate_of: Callable[[Message], Fate] = lambda command: Fate.RUN
        self.slowness_of: Callable[[Message], float] = lambda command: 1  # A factor on the time that it takes.
        self.units_overlooked: Callable[[Message], int] = lambda pick: 0
        self.units_miscounted: Callable[[Message], int] = lambda count: 0
        self.units_fitting: Callable[[Message], int] = lambda put: int(put["qty"])  # Of a receipt's.
        self.received = Counter[tuple[str, int]]()  # By receipt and line.
        self.places: dict[str, str | None] = {}
        self.standing: defaultdict[str, list[str]] = defaultdict(list)
        self.stock: defaultdict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
        self.shipped: defaultdict[str, list[int]] = defaultdict(list)  # The units in a container, each time it left.
        self.picked: defaultdict[str, Counter[tuple[str, str]]] = defaultdict(Counter)  # By order.
        self.returned: defaultdict[str, Counter[tuple[str, str]]] = defaultdict(Counter)  # What of that was put back.
        self.brought_to_exits: dict[tuple[str, str], Counter[tuple[str, str]]] = {}  # By container and exit.
        self.outbox: list[Message] = []
        self.violations: list[str] = []
        self.finished: list[Message] = []
        self.empty_m = self.loaded_m = 0.0
        self.units_picked = 0
        self._seen: set[str] = set()
        self._ended: set[str] = set()
        self._event_queue: list[tuple[float, int, Machine, str, Activity]] = []
        self._tie_breaker = count()

    def put(self, container: str, location: str, stock: Iterable[Message] = ()) -> None:
        self.places[container] = location
        self.standing[location].append(container)
        for item in stock:
            self.stock[container][item["sku"], item.get("batch") or ""] += item["qty"]

    def take_away(self, container: str, is_reported: bool = True) -> None:
        self.standing[str(self.places.pop(container))].remove(container)
        self.shipped[container].append(self.stock.pop(container, Counter()).total())
        if is_reported:
            self._report(next(iter(self.machines.values())), "removed", container_code=container)

    def put_back(self, order_id: str, container: str, lot: tuple[str, str], qty: int) -> None:
        self.stock[container][lot] += qty
        self.returned[order_id][lot] += qty

    def note_violation(self, violation: str) -> None:
        """Once, however long it lasts."""
        if not any(noted.endswith(violation) for noted in self.violations):
            self.violations.append(f"at {self.now:.1f} s {violation}")

    def reboot(self, machine: Machine) -> None:
        """It forgets its commands without a word, and keeps what it holds."""
        self._halt(machine)
        machine.commands.clear()

    def heartbeat(self, machine: Machine) -> Message:
        return {"holding": machine.holding, "working_on": machine.working_on, "battery": machine.battery_at(self.now)}

    @property
    def commanded(self) -> list[Machine]:
        """Those that take commands over HTTP."""
        return list(self.machines.values())

    def tell_state(self) -> None:
        """Without a position, a vehicle counts as being where it last loaded or set down."""
        at = clock.now().timestamp()
        fleet.record_heartbeats(
            {one.code: Heartbeat(at, is_full_account=True, **self.heartbeat(one)) for one in self.commanded}
        )

    def note_restart(self) -> None:
        """The engine has crashed, or is starting for the first time."""

    @property
    def is_at_standstill(self) -> bool:
        """Commands are open that will never end, and never overrun."""
        return False

    @property
    def next_event_at(self) -> float:
        return self._event_queue[0][0] if self._event_queue else math.inf

    def advance(self, now: float) -> None:
        while self._event_queue and self._event_queue[0][0] <= now:
            self.now, _tie_breaker, machine, msg_id, activity = heapq.heappop(self._event_queue)
            if msg_id in machine.commands:
                self._resume(machine, msg_id, activity)
        self.now = now

    def accept(self, command: Message) -> None:
        msg_id, machine = command["msg_id"], self.machines[command["device_code"]]
        if msg_id in self._seen:
            return
        self._seen.add(msg_id)
        if command["action"] == "CANCEL":
            self.give_up(machine, command["cancels"])
        elif self._require(not machine.is_full, command, "the device is still busy"):
            machine.commands[msg_id] = command
            self._report(machine, "started", msg_id=msg_id)
            self._resume(machine, msg_id, self._perform(machine, command))

    def take_over(self, command: Message, ago_s: float) -> None:
        """A command that has been under way for so long. With its load on board, that is since the pick-up."""
        now, self.now = self.now, self.now - ago_s
        self.accept(command)
        self.now = now

    def refuse(self, machine: Machine, command: Message) -> None:
        self._seen.add(command["msg_id"])
        self._report(machine, "failed", msg_id=command["msg_id"], holding=machine.holding, reason="out of service")

    def give_up(self, machine: Machine, target: str) -> None:
        if target not in self._ended:
            self._seen.add(target)
            if machine.commands.pop(target, None):
                self._halt(machine)
            self._report(machine, "canceled", msg_id=target, holding=machine.holding)

    def _resume(self, machine: Machine, msg_id: str, activity: Activity) -> None:
        if (seconds := next(activity, math.inf)) < math.inf:
            due_at = self.now + seconds * self.slowness_of(machine.commands[msg_id])
            heapq.heappush(self._event_queue, (due_at, next(self._tie_breaker), machine, msg_id, activity))

    def _perform(self, machine: Machine, command: Message) -> Activity:
        action, fate, start = command["action"], self.fate_of(command), command.get("start_point")
        if fate == Fate.STALL:
            yield math.inf
        if fate == Fate.FAIL:
            return self._end(machine, command, "failed", reason="obstacle")
        if action in ("PICK", "PUT", "COUNT"):
            yield machine.handling_s
            return self._work_at_station(machine, command)
        if start and command["container_code"] not in machine.cargo:
            yield from self._travel(machine, command, start if machine.type == CONVEYOR else machine.at, start, True)
            if not self._pick_up(machine, command):
                return self._end(machine, command, "failed", reason="source_empty")
            self._report(machine, "loaded", msg_id=command["msg_id"])
            if fate == Fate.STALL_LOADED:
                yield math.inf
            if fate == Fate.FAIL_LOADED:
                return self._end(machine, command, "failed", reason="obstacle")
        is_carrying, origin = (
            action not in ("CHARGE", "PARK"),
            start or (None if machine.type == CONVEYOR else machine.at),
        )
        yield from self._travel(machine, command, origin, command["end_point"], is_carrying)
        if is_carrying and not self._set_down(machine, command):
            return self._end(machine, command, "failed", reason="destination_occupied")
        machine.charging_since = self.now if action == "CHARGE" else None
        return self._end(machine, command, "finished")

    def _travel(self, machine: Machine, command: Message, start: str | None, end: str, handles: bool) -> Activity:
        start = start or end
        if not self._require(machine.can_go(start, end, self.layout), command, f"no way leads from {start} to {end}"):
            yield math.inf
        machine.set_out(start, end, self.now)
        metres = machine.metres(start, end, self.layout)
        yield metres / machine.speed + machine.handling_s * handles
        self._arrive(machine, end, metres)

    def _arrive(self, machine: Machine, place: str, metres: float) -> None:
        machine.arrive(place, metres)
        if machine.type == AGV and machine.cargo:
            self.loaded_m += metres
        elif machine.type == AGV:
            self.empty_m += metres

    def _halt(self, machine: Machine) -> None:
        if machine.drive and machine.type == AGV and (stop := machine.whereabouts(self.layout, self.now)):
            self._arrive(machine, stop[0], self.layout.distance(machine.drive[0], stop[0]))

    def _pick_up(self, machine: Machine, command: Message) -> bool:
        container, start = command["container_code"], command["start_point"]
        if not (
            self._require(self.places.get(container) == start, command, "the container is not there")
            and self._require(machine.type == CONVEYOR or not machine.cargo, command, "the device holds a container")
            and self._require_access(command, start)
        ):
            return False
        self.standing[start].remove(container)
        self.places[container] = None
        machine.cargo.append(container)
        return True

    def _set_down(self, machine: Machine, command: Message) -> bool:
        container, end = command["container_code"], command["end_point"]
        if not (
            self._require(container in machine.cargo, command, "the device does not hold the container")
            and self._require(len(self.standing[end]) < self.layout[end].capacity, command, "the destination is full")
            and self._require_access(command, end)
        ):
            return False
        machine.cargo.remove(container)
        self.put(container, end)
        if self.layout[end].kind == EXIT:
            self.brought_to_exits[container, end] = self.stock[container].copy()
        return True

    def _work_at_station(self, machine: Machine, command: Message) -> None:
        container, station, sku = command["container_code"], command["start_point"], command.get("sku", "")
        if not (
            self._require(self.places.get(container) == station, command, "the container is not there")
            and self._require(station in machine.serves, command, "the handheld does not serve the station")
        ):
            return self._end(machine, command, "failed", reason="no such container here")
        stock = self.stock[container]
        if command["action"] == "COUNT":
            there = sum(qty for key, qty in stock.items() if key == (sku, command.get("batch", key[1])))
            return self._end(machine, command, "finished", qty=there + self.units_miscounted(command))
        key = sku, command.get("batch", "")
        if "receipt_ref" in command:
            qty = self.units_fitting(command)
            stock[key] += qty
            self.received[command["receipt_ref"], command["receipt_line"]] += qty
            return self._end(machine, command, "finished", qty=qty, reason="full" if qty < command["qty"] else "")
        if command["action"] == "PUT":
            self.put_back(command.get("order_id", ""), container, key, command["qty"])
            return self._end(machine, command, "finished", qty=command["qty"])
        self._require(stock[key] >= command["qty"], command, "the container holds less")
        qty = min(stock[key], command["qty"] - self.units_overlooked(command))
        stock[key] -= qty
        self.units_picked += qty
        self.picked[command.get("order_id", "")][key] += qty
        return self._end(machine, command, "finished", qty=qty)

    def _require_access(self, command: Message, place: str) -> bool:
        front = self.layout[place].behind
        return self._require(not (front and self.standing[front]), command, f"{front} is in the way")

    def _require(self, holds: bool, command: Message, otherwise: str) -> bool:
        if not holds:
            self.violations.append(f"at {self.now:.1f} s {otherwise}: {command}")
        return holds

    def _end(self, machine: Machine, command: Message, kind: str, **fields: Any) -> None:
        self._report(machine, kind, msg_id=command["msg_id"], holding=machine.holding, **fields)
        self._ended.add(machine.commands.pop(command["msg_id"])["msg_id"])
        if kind == "finished":
            self.finished.append(command)

    def _report(self, machine: Machine, kind: str, **fields: Any) -> None:
        self.outbox.append({"device_code": machine.code, "type": kind} | fields)
