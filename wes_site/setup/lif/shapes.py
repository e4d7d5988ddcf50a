"""The fields of a LIF file, read under the names that a site file gives them. Version 2 renames some of version 1."""

import math
from typing import Any

from django.utils.translation import gettext as _
from rest_framework import serializers

from warehouse.driving import CONDITIONAL, REQUIRED
from warehouse.serializers import MOST_NODES
from warehouse.vehicle_rules import (
    BLOCKING,
    MOST_ACTIONS,
    MOST_LOAD_SETS,
    MOST_RULES,
    ORIENTATION_TYPES,
    REQUIREMENTS,
    ROTATIONS,
    Angle,
    CurveInput,
    Measure,
    SpeedLimit,
    storable_parameters,
)
from wes_core import limits
from wes_core.api.serializers import BoundedList, Code, Input, Number, faults

EVERY_TYPE = "*"  # LIF has no word for a node or an edge that is open to all.
CREATOR = "Berthline"
FOR_PEOPLE = ("Name", "Description", "Descriptor", "layoutVersion", "originId")  # The endings of such fields' names.


class Id(Code):
    """Vehicles know a node by its exact id, so spaces are not trimmed from one."""

    def to_internal_value(self, data: Any) -> str:
        if (code := super().to_internal_value(data)) != str(data):
            raise serializers.ValidationError(_("An id cannot begin or end with a space."))
        return code


def _label(**options: Any) -> serializers.CharField:
    return serializers.CharField(required=False, allow_blank=True, max_length=limits.TEXT_LENGTH, **options)


class Element(Input):
    """The format allows for more fields. They are listed in `unknown`, with those of the parts."""

    ignores_unknown_fields = True
    gathers_from: tuple[str, ...] = ()

    def to_internal_value(self, data: Any) -> Any:
        values = super().to_internal_value(data)
        values["unknown"] = [name for name in data if name not in self.fields and not name.endswith(FOR_PEOPLE)]
        for part in filter(None, map(values.get, self.gathers_from)):
            values["unknown"] += [
                name for one in ([part] if isinstance(part, dict) else part) for name in one.pop("unknown")
            ]
        return values


class Position(Element):
    x = Number(min_value=-limits.METRES, max_value=limits.METRES)
    y = Number(min_value=-limits.METRES, max_value=limits.METRES)


class StationPosition(Position):
    theta = Number(required=False)  # For drawing only.


class ControlPoint(Position):
    weight = Number(default=1.0)


_CURVE, _TYPE = CurveInput(), Code()


class Trajectory(Element):
    gathers_from = ("controlPoints",)
    degree = serializers.IntegerField(default=1)
    knotVector = BoundedList(Number(), allow_empty=False)
    controlPoints = BoundedList(ControlPoint())

    def validate(self, curve: dict[str, Any]) -> dict[str, Any]:
        knots = curve["knotVector"]
        low, high = min(*knots, 0), max(*knots, 1)  # Scaling the knots leaves the curve as it is.
        given = {
            "degree": curve["degree"],
            "knots": [(knot - low) / (high - low) for knot in knots],
            "control_points": [[one["x"], one["y"], one["weight"]] for one in curve["controlPoints"]],
        }
        try:
            return dict(_CURVE.run_validation(given), unknown=curve["unknown"])
        except serializers.ValidationError as error:
            raise serializers.ValidationError(list(faults(error.detail, given))) from None


class Parameter(Element):
    key = Id()
    value = serializers.JSONField()


class Action(Element):
    gathers_from = ("actionParameters",)
    actionType = Code(source="type")
    blockingType = serializers.ChoiceField(BLOCKING, source="blocking", required=False)
    requirementType = serializers.ChoiceField(REQUIREMENTS, source="requirement", default=CONDITIONAL)
    actionParameters = BoundedList(Parameter(), required=False)

    def validate(self, action: dict[str, Any]) -> dict[str, Any]:
        given = action.pop("actionParameters", [])
        if len(parameters := {one["key"]: one["value"] for one in given}) < len(given):
            raise serializers.ValidationError(_("A parameter stands twice in this action."))
        return action | {"parameters": storable_parameters(parameters)}


class LoadRestriction(Element):
    unloaded = serializers.BooleanField()
    loaded = serializers.BooleanField()
    loadSetNames = BoundedList(Code(), MOST_LOAD_SETS, source="load_sets", required=False)


class RobotType(Element):
    manufacturer = Id()
    seriesName = Id()


class TypeProperty(Element):
    gathers_from = ("actions", "requiredActions", "feasibleActions", "loadRestriction", "mobileRobotTypes", "curve")
    vehicleTypeId = Code(required=False)
    mobileRobotTypes = BoundedList(RobotType(), MOST_RULES, required=False)
    loadRestriction = LoadRestriction(required=False)
    actions = BoundedList(Action(), MOST_ACTIONS, required=False)
    requiredActions = BoundedList(Action(), MOST_ACTIONS, required=False)
    feasibleActions = BoundedList(Action(), MOST_ACTIONS, required=False)

    def validate(self, rule: dict[str, Any]) -> dict[str, Any]:
        types = [f"{one['manufacturer']}.{one['seriesName']}" for one in rule.get("mobileRobotTypes", ())]
        if not (types := types or list(filter(None, [rule.get("vehicleTypeId")]))):
            raise serializers.ValidationError(_("It names no vehicle type."))
        required = [action | {"requirement": REQUIRED} for action in rule.get("requiredActions", ())]
        actions = [*rule.get("actions", ()), *required, *rule.get("feasibleActions", ())]
        return (
            rule
            | rule.get("loadRestriction", {})
            | {"types": list(map(_TYPE.run_validation, types)), "actions": actions}
        )


class NodeProperty(TypeProperty):
    theta = Angle(required=False)
    forbiddenActionTypes = BoundedList(Code(), MOST_ACTIONS, source="forbidden", required=False)


class EdgeProperty(TypeProperty):
    vehicleOrientation = Angle(source="orientation", required=False)
    mobileRobotOrientations = BoundedList(Angle(), required=False)
    orientationType = serializers.ChoiceField(ORIENTATION_TYPES, source="orientation_type", required=False)
    rotationAllowed = serializers.BooleanField(source="rotation_allowed", required=False)
    reachOrientationBeforeEntering = serializers.BooleanField(required=False)
    rotationAtStartNodeAllowed = serializers.ChoiceField(ROTATIONS, source="rotation_at_start", required=False)
    rotationAtEndNodeAllowed = serializers.ChoiceField(ROTATIONS, source="rotation_at_end", required=False)
    maxSpeed = SpeedLimit(source="max_speed")
    maximumSpeed = SpeedLimit(source="max_speed")
    maxRotationSpeed = Measure(source="max_rotation_speed")
    maximumRotationSpeed = Measure(source="max_rotation_speed")
    minHeight = Measure(source="min_height")
    minimumLoadHandlingDeviceHeight = Measure(source="min_height")
    maxHeight = Measure(source="max_height")
    maximumMobileRobotHeight = Measure(source="max_height")
    trajectory = Trajectory(source="curve", required=False)
    reentryAllowed = serializers.BooleanField(source="reentry_allowed", required=False)

    def validate(self, rule: dict[str, Any]) -> dict[str, Any]:
        if "mobileRobotTypes" in rule:
            rule.setdefault("rotation_allowed", not rule.get("reachOrientationBeforeEntering", True))
        if orientations := rule.get("mobileRobotOrientations"):
            rule["orientation"] = min(orientations, key=math.fabs)  # Any of them will do.
        return super().validate(rule)


class Node(Element):
    gathers_from = ("position", "rules")
    nodeId = Id(source="id")
    mapId = Id(source="map_id", default="", allow_blank=True)
    nodePosition = Position(source="position")
    vehicleTypeNodeProperties = BoundedList(NodeProperty(), MOST_RULES, source="rules", required=False)
    mobileRobotTypeNodeProperties = BoundedList(NodeProperty(), MOST_RULES, source="rules", required=False)


class Edge(Element):
    gathers_from = ("rules",)
    edgeId = _label(source="id")
    startNodeId = Id(source="start")
    endNodeId = Id(source="end")
    vehicleTypeEdgeProperties = BoundedList(EdgeProperty(), MOST_RULES, source="rules", required=False)
    mobileRobotTypeEdgeProperties = BoundedList(EdgeProperty(), MOST_RULES, source="rules", required=False)


class Station(Element):
    gathers_from = ("position",)
    stationId = Id(source="id")
    interactionNodeIds = BoundedList(Id(), MOST_NODES, source="nodes", allow_empty=False)
    stationType = _label(source="type")
    stationHeight = Measure(source="height")
    stationPosition = StationPosition(source="position", required=False)


class LifLayout(Element):
    layoutId = _label(source="id", default="")
    layoutLevelId = _label(source="level", default="")
    nodes = BoundedList(Node())
    edges = BoundedList(Edge(), default=list)
    stations = BoundedList(Station(), default=list)


class Origin(Element):
    layouts = BoundedList(LifLayout())


class LifFile(Element):
    gathers_from = ("origins",)
    metaInformation = serializers.DictField(default=dict)
    layouts = BoundedList(LifLayout(), default=list)
    origins = BoundedList(Origin(), default=list)

    def validate(self, file: dict[str, Any]) -> dict[str, Any]:
        if len(file["origins"]) > 1:
            raise serializers.ValidationError(
                _("The file has several origins, and does not say how they lie to each other. Export it with one.")
            )
        layouts = [*file["layouts"], *(layout for origin in file["origins"] for layout in origin["layouts"])]
        if not any(layout["nodes"] for layout in layouts):
            raise serializers.ValidationError(_("This is not a LIF file, or its layouts have no nodes."))
        return file | {"layouts": layouts}
