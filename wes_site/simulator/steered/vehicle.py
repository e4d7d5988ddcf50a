"""One simulated vehicle. It knows only its orders, and takes or refuses them as the standard says."""

import cmath
import math
from collections import deque
from itertools import pairwise
from typing import NamedTuple, Protocol

from warehouse.driving import Curve
from wes_core import clock
from wes_site.simulator.machines import Machine, Message
from wes_site.simulator.steered.referee import Stretch

ON_ITS_NODE_M = 0.15


class Body(NamedTuple):
    code: str
    manufacturer: str
    radius: float
    serial_number: str = ""
    vda_version: str = "2.1.0"


class Surroundings(Protocol):
    now: float

    def send(self, vehicle: "SimulatedVehicle", topic: str, message: Message) -> None: ...

    def wake_at(self, vehicle: "SimulatedVehicle") -> None: ...

    def note_stretch(self, vehicle: "SimulatedVehicle") -> None: ...

    def note_arrival(self, vehicle: "SimulatedVehicle", node: str, metres: float, at: float) -> None: ...

    def perform(self, vehicle: "SimulatedVehicle", action: Message) -> str:
        """Returns why it failed, or nothing."""


class SimulatedVehicle:
    def __init__(self, body: Body, machine: Machine, around: Surroundings, start: Stretch, map_id: str) -> None:
        self.code, self.body, self.machine, self.around = body.code, body, machine, around
        self.stretch, self.map_id, self.theta = start, map_id, 0.0
        self.is_new = body.vda_version.startswith("3")
        self.last_node, self.due_at, self.told_at = machine.at or "", math.inf, -math.inf
        self.left_at: float | None = None  # When it set out from the last node that it really reached.
        self._left_from = start.start
        self.is_on, self.senses_loads = True, True
        self.is_obstructed = self.is_paused = self.is_emergency_stopped = False
        self.mode, self.fatal_error = "AUTOMATIC", ""
        self.forget_all()

    def forget_all(self) -> None:
        self.order_id, self.update_id, self.last_sequence, self.header_id = "", 0, 0, 0
        self.is_paused, self._errors = False, list[Message]()
        self._ahead: deque[tuple[Message, Message]] = deque()  # Each edge with the node at its end.
        self._points: deque[complex] = deque()  # What is left of the edge that it is on.
        self._to_do: deque[Message] = deque()
        self._actions: dict[str, Message] = {}
        self._instant_actions: deque[Message] = deque(maxlen=3)
        self._pace, self._is_canceled = 0.0, False

    @property
    def position(self) -> complex:
        return self.stretch.at(self.around.now)

    # Being told

    def receive(self, topic: str, message: Message) -> None:
        if not self.is_on:
            return
        if topic != "order":
            for action in message["actions"]:
                self._do_at_once(action)
        elif refusal := self._refusal(message):
            named = [{"referenceKey": key, "referenceValue": str(message[key])} for key in ("orderId", "orderUpdateId")]
            self._errors = [{"errorType": refusal, "errorLevel": "WARNING", "errorReferences": named}]
        elif (message["orderId"], message["orderUpdateId"]) != (self.order_id, self.update_id):
            self._accept(message)
        self.go_on()

    def _refusal(self, order: Message) -> str:
        first, is_update = order["nodes"][0], order["orderId"] == self.order_id
        if is_update and order["orderUpdateId"] <= self.update_id:
            return "" if order["orderUpdateId"] == self.update_id else "OUTDATED_ORDER_UPDATE"
        if self.mode != "AUTOMATIC" or self.is_emergency_stopped or self.machine.charging_since is not None:
            return "MOBILE_ROBOT_NOT_AVAILABLE"
        if is_update:
            base = [(node["nodeId"], node["sequenceId"]) for _edge, node in self._ahead if node["released"]]
            is_stitched = (first["nodeId"], first["sequenceId"]) == (base or [(self.last_node, self.last_sequence)])[-1]
            return "ORDER_UPDATE_FOLLOWING_CANCEL" if self._is_canceled else "" if is_stitched else "VALIDATION_FAILURE"
        if self._ahead or self._to_do:
            return "OTHER_ORDER_ACTIVE"
        if order["orderUpdateId"]:
            return "VALIDATION_FAILURE"
        allowed = first["nodePosition"].get("allowedDeviationXY", ON_ITS_NODE_M)
        is_near = abs(_point(first) - self.position) <= (allowed["a"] if isinstance(allowed, dict) else allowed)
        return "" if is_near else "START_NODE_OUT_OF_RANGE"

    def _accept(self, order: Message) -> None:
        first, *nodes = order["nodes"]
        if order["orderId"] != self.order_id:
            self.last_node, self.last_sequence, self._is_canceled = first["nodeId"], first["sequenceId"], False
            self._actions, self._to_do = {}, deque(first["actions"])
            if self.left_at is not None and "allowedDeviationXY" not in first["nodePosition"]:
                self._count_as_arrived(first)
        self.order_id, self.update_id, self._errors = order["orderId"], order["orderUpdateId"], []
        while self._ahead and not self._ahead[-1][1]["released"]:
            self._ahead.pop()
        self._ahead.extend(zip(order["edges"], nodes, strict=True))
        for action in (one for part in (first, *order["edges"], *nodes) for one in part["actions"]):
            self._actions.setdefault(action["actionId"], _state_of(action, "WAITING"))

    def _count_as_arrived(self, node: Message) -> None:
        """It was stopped so near to a node that it is taken to be there."""
        metres = abs(_point(node) - self._left_from)
        self.around.note_arrival(
            self, node["nodeId"], metres, max(self.stretch.since, (self.left_at or 0) + metres / self.machine.speed)
        )
        self.left_at = None

    def _do_at_once(self, action: Message) -> None:
        kind, status = action["actionType"], "FINISHED"
        if kind in ("startPause", "stopPause"):
            self.halt()
            self.is_paused = kind == "startPause"
        elif kind == "stopCharging":
            self.machine.battery, self.machine.charging_since = self.machine.battery_at(self.around.now), None
        elif kind == "cancelOrder" and (self._ahead or self._to_do):
            self.clear_order()
        elif kind == "factsheetRequest":
            self._tell_factsheet()
        elif kind != "stateRequest":
            status = "FAILED"
        self._instant_actions.append(_state_of(action, status))

    def clear_order(self) -> None:
        self.halt()
        self._is_canceled = True
        for part in (self._ahead, self._points, self._to_do):
            part.clear()
        for key, state in self._actions.items():
            self._actions[key] = state if state["actionStatus"] == "FINISHED" else state | {"actionStatus": "FAILED"}

    # Driving

    def halt(self) -> None:
        """An action that is broken off starts again."""
        self.due_at = math.inf
        if self.stretch.until > self.around.now:
            self.stand_at(self.position)

    def stand_at(self, point: complex) -> None:
        self.stretch = Stretch(self.around.now, self.around.now, point, point, self.stretch.level)
        self.around.note_stretch(self)

    def go_on(self) -> None:
        """Starts what comes next, if it can, and tells its state."""
        is_held = self.is_obstructed or self.is_paused or self.is_emergency_stopped or self.fatal_error
        if self.due_at == math.inf and self.is_on and not is_held:
            if self._to_do:
                self._set_status(self._to_do[0], "RUNNING")
                is_handling = self._to_do[0]["actionType"] in ("pick", "drop")
                self._wake_in(self.machine.handling_s * is_handling)
            elif self._ahead and self._ahead[0][1]["released"]:
                self._drive()
        self.tell_state()

    def _wake_in(self, seconds: float) -> None:
        self.due_at = self.around.now + seconds
        self.around.wake_at(self)

    def _drive(self) -> None:
        now, here = self.around.now, self.position
        if not self._points:
            self._enter(*self._ahead[0], here)
        if self.left_at is None:
            self.left_at, self._left_from = now, here
        way = self._points[0] - here
        self._wake_in(abs(way) * self._pace)
        self.stretch = Stretch(now, self.due_at, here, self._points[0], self.stretch.level)
        self.theta = cmath.phase(way) if way else self.theta
        self.around.note_stretch(self)

    def _enter(self, edge: Message, node: Message, here: complex) -> None:
        points = [_point(node)]
        if curve := edge.get("trajectory"):
            controls = tuple((one["x"], one["y"], one["weight"]) for one in curve["controlPoints"])
            whole = [complex(*one) for one in Curve(curve["degree"], tuple(curve["knotVector"]), controls).points()]
            detours = [abs(here - a) + abs(b - here) - abs(b - a) for a, b in pairwise(whole)]
            points = [*whole[detours.index(min(detours)) + 1 :], *points]
        self._points = deque(points)
        speed = min(self.machine.speed, edge.get("maximumSpeed" if self.is_new else "maxSpeed", math.inf))
        # A path may be given a length other than that of its line.
        drawn_m = sum(abs(b - a) for a, b in pairwise([here, *points]))
        is_longer = self.left_at is None and drawn_m and abs(edge["length"] - drawn_m) > 0.01
        self._pace = (edge["length"] / drawn_m if is_longer else 1) / speed

    def wake(self) -> None:
        self.due_at = math.inf
        if self._to_do:
            action = self._to_do.popleft()
            failure = self.around.perform(self, action)
            self._set_status(action, "FAILED" if failure else "FINISHED", failure)
        elif len(self._points) > 1:
            self._points.popleft()
            self._drive()
            return
        else:
            self._points.clear()
            edge, node = self._ahead.popleft()
            self.last_node, self.last_sequence, self.map_id = (
                node["nodeId"],
                node["sequenceId"],
                node["nodePosition"]["mapId"],
            )
            self._to_do.extend((*edge["actions"], *node["actions"]))
            self.around.note_arrival(self, self.last_node, edge["length"], self.around.now)
            self.left_at = None
        self.go_on()

    def _set_status(self, action: Message, status: str, result: str = "") -> None:
        said = {"actionResult" if self.is_new else "resultDescription": result} if result else {}
        self._actions[action["actionId"]] = _state_of(action, status) | said

    # Telling

    def tell(self, topic: str, body: Message) -> None:
        self.header_id += 1
        header = {
            "headerId": self.header_id,
            "timestamp": clock.now().isoformat(timespec="milliseconds").replace("+00:00", "Z"),
            "version": self.body.vda_version,
            "manufacturer": self.body.manufacturer,
            "serialNumber": self.body.serial_number or self.code,
        }
        self.around.send(self, topic, header | body)

    def tell_state(self) -> None:
        if not self.is_on:
            return
        now, point, machine = self.around.now, self.position, self.machine
        charge, is_charging = machine.battery_at(now), machine.charging_since is not None
        charge = 100 if charge is None else charge
        place = {"x": point.real, "y": point.imag, "theta": self.theta, "mapId": self.map_id}
        stop, actions = "MANUAL" if self.is_emergency_stopped else "NONE", list(self._actions.values())
        fatal = [{"errorType": "fault", "errorLevel": "FATAL", "errorDescription": self.fatal_error}]
        state = {
            "orderId": self.order_id,
            "orderUpdateId": self.update_id,
            "lastNodeId": self.last_node,
            "lastNodeSequenceId": self.last_sequence,
            "nodeStates": [_listed(node, "nodeId") for _edge, node in self._ahead],
            "edgeStates": [_listed(edge, "edgeId") for edge, _node in self._ahead],
            "driving": self.stretch.until > now,
            "paused": self.is_paused,
            "operatingMode": self.mode,
            "errors": self._errors + fatal if self.fatal_error else self._errors,
        }
        if self.senses_loads:
            state["loads"] = [{"loadId": code} for code in machine.cargo]
        if self.is_new:
            state["mobileRobotPosition"] = place | {"localized": True}
            state["powerSupply"] = {"stateOfCharge": charge, "charging": is_charging}
            state["safetyState"] = {"activeEmergencyStop": stop, "fieldViolation": False}
            state |= {"actionStates": actions, "instantActionStates": list(self._instant_actions)}
        else:
            state["agvPosition"] = place | {"positionInitialized": True}
            state["batteryState"] = {"batteryCharge": charge, "charging": is_charging}
            state["safetyState"] = {"eStop": stop, "fieldViolation": False}
            state["actionStates"] = [*actions, *self._instant_actions]
        self.told_at = now
        self.tell("state", state)

    def _tell_factsheet(self) -> None:
        """Only the parts that Berthline reads."""
        side = round(self.body.radius * math.sqrt(2), 3) - 0.001
        sizes = {"length": side, "width": side, "maximumSpeed" if self.is_new else "speedMax": self.machine.speed}
        self.tell("factsheet", {"typeSpecification": {"seriesName": "Simulated"}, "physicalParameters": sizes})


def _point(node: Message) -> complex:
    return complex(node["nodePosition"]["x"], node["nodePosition"]["y"])


def _listed(part: Message, key: str) -> Message:
    return {key: part[key], "sequenceId": part["sequenceId"], "released": part["released"]}


def _state_of(action: Message, status: str) -> Message:
    return {"actionId": action["actionId"], "actionType": action["actionType"], "actionStatus": status}
