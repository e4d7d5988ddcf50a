"""What vehicles are told, in the words of each version."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from dispatch.traffic.roads import Road
from warehouse.driving import DROP, PICK, REQUIRED, START_CHARGING, NodeRule, RequiredAction
from warehouse.layout import Place

Message = dict[str, Any]

ERRANDS = (PICK, DROP, START_CHARGING)
# An edge's rule, by the names of version 2 and of version 3.
EDGE_FIELDS = {
    "max_speed": ("maxSpeed", "maximumSpeed"),
    "max_height": ("maxHeight", "maximumMobileRobotHeight"),
    "min_height": ("minHeight", "minimumLoadHandlingDeviceHeight"),
    "max_rotation_speed": ("maxRotationSpeed", "maxRotationSpeed"),
}


def required(actions: Iterable[RequiredAction]) -> list[RequiredAction]:
    """Those of a layout's actions that are to be done on every passing. A pick is done only when one is wanted."""
    return [action for action in actions if action.requirement == REQUIRED and action.type not in ERRANDS]


def _angle(radians: float) -> float:
    return math.remainder(radians, math.tau)


class Dialect:
    def __init__(self, version: str) -> None:
        self.version, self.major = version, int(version[0])

    def action(self, action_id: str, kind: str, blocking: str, parameters: Mapping[str, Any]) -> Message:
        blocking = "HARD" if blocking == "SINGLE" and self.major < 3 else blocking
        action: Message = {"actionId": action_id, "actionType": kind, "blockingType": blocking}
        if parameters:
            action["actionParameters"] = [{"key": key, "value": value} for key, value in parameters.items()]
        return action

    def instant_actions(self, action_id: str, kind: str) -> Message:
        action = self.action(action_id, kind, "NONE", {})
        if self.version != "2.0.0":
            return {"actions": [action]}
        # The schema of 2.0.0 and its text disagree on both names, and vehicles follow either.
        return dict.fromkeys(("actions", "instantActions"), (action | {"actionName": kind},))

    def node(self, place: Place, rule: NodeRule | None, sequence: int, actions: list[Message] | None) -> Message:
        """Without `actions`, it is part of the horizon."""
        position = {"x": place.x, "y": place.y, "mapId": place.map_id}
        if rule and rule.theta is not None:
            position["theta"] = _angle(rule.theta)
        about = {"released": actions is not None, "nodePosition": position, "actions": actions or []}
        return {"nodeId": place.code, "sequenceId": sequence} | about

    def allow_deviation(self, node: Message, metres: float) -> None:
        position = node["nodePosition"]
        position["allowedDeviationXY"] = {"a": metres, "b": metres, "theta": 0} if self.major >= 3 else metres
        if self.version == "2.0.0":
            position["allowedDeviationXy"] = metres  # So in its schema, but not in its text.

    def stitching_node(self, node: Message) -> Message:
        """The first of an update. Some vehicles of version 2 do an action again if it is repeated there."""
        return node if self.major >= 3 else node | {"actions": []}

    def edge(self, start: str, end: str, road: Road, sequence: int, actions: list[Message] | None) -> Message:
        """Without `actions`, it is part of the horizon."""
        rule, new = road.rule, self.major >= 3
        edge = {"edgeId": rule.edge_id or f"{start}-{end}", "sequenceId": sequence, "released": actions is not None}
        edge |= {"length": round(road.metres, 3), "actions": actions or []}
        if not new:
            edge |= {"startNodeId": start, "endNodeId": end}
        for field, names in EDGE_FIELDS.items():
            if (value := getattr(rule, field)) is not None:
                edge[names[new]] = value
        if rule.orientation is not None:
            edge["orientation"] = _angle(rule.orientation)
            if rule.orientation_type:
                edge["orientationType"] = rule.orientation_type
        if rule.rotation_allowed is not None:
            edge |= (
                {"reachOrientationBeforeEntering": not rule.rotation_allowed}
                if new
                else {"rotationAllowed": rule.rotation_allowed}
            )
        if curve := rule.curve:
            edge["trajectory"] = {
                "degree": curve.degree,
                "knotVector": list(curve.knots),
                "controlPoints": [{"x": x, "y": y, "weight": weight} for x, y, weight in curve.control_points],
            }
        return edge
