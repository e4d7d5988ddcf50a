"""What vehicles say, in one shape for all versions. Only what is used is checked, since vehicles bend the rest."""

import math
from typing import Any, NamedTuple

from dispatch.traffic.locating import Position
from wes_core import limits

FINISHED, FAILED = "FINISHED", "FAILED"
TAKING_ORDERS = ("AUTOMATIC", "SEMIAUTOMATIC")
INTERVENED = "INTERVENED"  # A person drives it for the moment, and it keeps its order.
CONNECTION_STATES = ("ONLINE", "OFFLINE", "HIBERNATING", "CONNECTIONBROKEN", "CONNECTION_BROKEN")
_REQUIRED: Any = object()
_KINDS: dict[type, str] = {str: "text", int: "whole number", bool: "boolean", list: "list", dict: "object"}


class Malformed(Exception):
    """Its text names the field."""


class NodeState(NamedTuple):
    sequence: int
    node: str
    released: bool


class ActionState(NamedTuple):
    type: str
    status: str
    result: str


class Error(NamedTuple):
    level: str
    text: str
    references: dict[str, str]


class State(NamedTuple):
    header_id: int
    timestamp: str
    order_id: str
    update_id: int
    last_node: str
    last_sequence: int
    nodes: list[NodeState]
    actions: dict[str, ActionState]
    instant_actions: int  # How many it lists apart, as from version 3.
    position: Position | None
    is_lost: bool
    driving: bool
    paused: bool
    mode: str
    emergency_stop: str  # Blank without one.
    field_violation: bool
    battery: float
    charging: bool
    loads: list[str] | None  # None: it does not say.
    errors: list[Error]

    def text_of(self, *levels: str) -> str:
        """Of its errors with these levels, or of all."""
        texts = dict.fromkeys(error.text for error in self.errors if not levels or error.level in levels)
        return "; ".join(texts)[: limits.TEXT_LENGTH]


class Factsheet(NamedTuple):
    series: str = ""
    radius: float | None = None
    speed: float | None = None
    handling_s: float | None = None
    order_interval_s: float = 0
    most_nodes: int | None = None


def _get(parent: Any, key: str, kind: type, default: Any = _REQUIRED) -> Any:
    if type(parent) is not dict:
        raise Malformed(f"{key}: it should be in an object")
    if type(value := parent.get(key)) is kind:
        return value
    if value is None:
        if default is _REQUIRED:
            raise Malformed(f"{key}: missing")
        return default
    if kind is int and type(value) is float and value.is_integer():
        return int(value)
    raise Malformed(f"{key}: no {_KINDS[kind]}")


def _number(parent: Any, key: str, default: Any = _REQUIRED) -> Any:
    value = parent.get(key) if type(parent) is dict else None
    if value is None and default is not _REQUIRED:
        return default
    if type(value) not in (int, float) or not abs(value) <= limits.METRES:  # type: ignore[arg-type]
        raise Malformed(f"{key}: no usable number")
    return value


def _words(parent: Any, key: str, length: int = limits.TEXT_LENGTH) -> str:
    """A vehicle's own words, fit to be stored and shown."""
    return "".join(filter(str.isprintable, str(_get(parent, key, str, ""))[:length]))


def read_state(message: Any, major: int) -> State:
    new = major >= 3
    power = _get(message, "powerSupply" if new else "batteryState", dict)
    safety = _get(message, "safetyState", dict)
    place = _get(message, "mobileRobotPosition" if new else "agvPosition", dict, None)
    is_lost = bool(place) and not _get(place, "localized" if new else "positionInitialized", bool, True)
    stop = _get(safety, "activeEmergencyStop" if new else "eStop", str)
    loads = _get(message, "loads", list, None)
    return State(
        _get(message, "headerId", int, 0),
        _get(message, "timestamp", str, ""),
        _get(message, "orderId", str, ""),
        _get(message, "orderUpdateId", int, 0),
        _get(message, "lastNodeId", str, ""),
        _get(message, "lastNodeSequenceId", int, 0),
        [
            NodeState(_get(one, "sequenceId", int), _get(one, "nodeId", str), _get(one, "released", bool))
            for one in _get(message, "nodeStates", list)
        ],
        {_get(one, "actionId", str): _action(one, new) for one in _get(message, "actionStates", list)},
        len(_get(message, "instantActionStates", list, ())),
        _position(place) if place and not is_lost else None,
        is_lost,
        _get(message, "driving", bool),
        _get(message, "paused", bool, False),
        _get(message, "operatingMode", str),
        "" if stop == "NONE" else stop,
        _get(safety, "fieldViolation", bool, False),
        min(100, max(0, _number(power, "stateOfCharge" if new else "batteryCharge"))),
        _get(power, "charging", bool),
        loads and [_words(one, "loadId", limits.CODE_LENGTH) for one in loads],
        [_error(one) for one in _get(message, "errors", list, ())],
    )


def _position(place: dict[str, Any]) -> Position:
    map_id = _words(place, "mapId", limits.CODE_LENGTH)
    return Position(_number(place, "x"), _number(place, "y"), map_id, _number(place, "theta", 0))


def _action(action: Any, new: bool) -> ActionState:
    status = _get(action, "actionStatus", str)
    result = _words(action, "actionResult" if new else "resultDescription") if status == FAILED else ""
    return ActionState(_get(action, "actionType", str, ""), status, result)


def _error(error: Any) -> Error:
    references = {
        _get(one, "referenceKey", str): str(one.get("referenceValue"))
        for one in _get(error, "errorReferences", list, ())
    }
    text = ": ".join(filter(None, [_words(error, "errorType"), _words(error, "errorDescription")]))
    return Error(_get(error, "errorLevel", str), text, references)


def read_connection(message: Any) -> str:
    if (state := _get(message, "connectionState", str)) not in CONNECTION_STATES:
        raise Malformed("connectionState: not one of the standard's")
    return str(state)


def read_factsheet(message: Any, major: int) -> Factsheet:
    """Every part is optional: some vehicles send an empty one."""
    new = major >= 3
    body, bounds = (_get(message, key, dict, {}) for key in ("physicalParameters", "protocolLimits"))
    loads = _get(_get(message, "loadSpecification", dict, {}), "loadSets", list, ())
    outlines = [body, *(_get(one, "loadDimensions", dict, {}) for one in loads)]
    reaches = [math.hypot(_number(one, "length", 0), _number(one, "width", 0)) / 2 for one in outlines]
    geometry = _get(message, "mobileRobotGeometry" if new else "agvGeometry", dict, {})
    for envelope in _get(geometry, "envelopes2d", list, ()):
        corners = _get(envelope, "vertices" if new else "polygonPoints", list, ())
        reaches += [math.hypot(_number(one, "x"), _number(one, "y")) for one in corners]
    lengths = _get(bounds, "maximumArrayLengths" if new else "maxArrayLens", dict, {})
    return Factsheet(
        _words(_get(message, "typeSpecification", dict, {}), "seriesName", limits.CODE_LENGTH),
        math.ceil(max(reaches) * 100) / 100 or None,
        _number(body, "maximumSpeed" if new else "speedMax", 0) or None,
        max((_number(one, key, 0) for one in loads for key in ("pickTime", "dropTime")), default=0) or None,
        _number(_get(bounds, "timing", dict, {}), "minimumOrderInterval" if new else "minOrderInterval", 0),
        _get(lengths, "order.nodes", int, 0) or None,  # The standard has 0 for "no limit".
    )
