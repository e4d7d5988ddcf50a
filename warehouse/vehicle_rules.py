"""The shape of `vehicle_rules`, on a location and on a path."""

import json
import math
from collections import Counter
from typing import Any

from django.utils.translation import gettext as _
from rest_framework import serializers

from warehouse.driving import CONDITIONAL, OPTIONAL, REQUIRED, EdgeRule, NodeRule, read_rules, write_rules
from wes_core import limits
from wes_core.api.serializers import BoundedList, Code, Input, Number

MOST_RULES = MOST_ACTIONS = MOST_LOAD_SETS = 100
MOST_DEGREE = 10
MOST_CONTROL_POINTS = 1000
MOST_WEIGHT = 1e6
PARAMETERS_LENGTH, PARAMETERS_DEPTH = 10_000, 10
BLOCKING = ["NONE", "SOFT", "SINGLE", "HARD"]
REQUIREMENTS = [REQUIRED, CONDITIONAL, OPTIONAL]
ORIENTATION_TYPES = ["TANGENTIAL", "GLOBAL"]
ROTATIONS = ["NONE", "CCW", "CW", "BOTH"]


class Angle(Number):
    """Radians. Makers round pi upwards, and some count from 0 to 2 pi, but vehicles take only -pi to pi."""

    def to_internal_value(self, data: Any) -> float:
        angle = super().to_internal_value(data)
        if abs(angle) > math.tau + 0.01:
            raise serializers.ValidationError(_("An angle is in radians, from -3.14 to 3.14."))
        is_rounded_pi = math.pi < abs(angle) < math.pi + 0.001
        return math.copysign(math.pi, angle) if is_rounded_pi else math.remainder(angle, math.tau)


class Measure(Number):
    def __init__(self, **options: Any) -> None:
        super().__init__(required=False, min_value=0, max_value=limits.METRES, **options)


class SpeedLimit(Measure):
    def to_internal_value(self, data: Any) -> float:
        if not (speed := super().to_internal_value(data)):
            raise serializers.ValidationError(_("A speed limit must be above 0."))
        return speed


def _is_storable(value: Any, depth: int = 0) -> bool:
    if isinstance(value, dict | list):
        inner = [*value, *value.values()] if isinstance(value, dict) else value
        return depth < PARAMETERS_DEPTH and all(_is_storable(one, depth + 1) for one in inner)
    if isinstance(value, str):
        return not any(letter == "\0" or "\ud800" <= letter <= "\udfff" for letter in value)
    return not isinstance(value, float) or math.isfinite(value)


def storable_parameters(parameters: dict[str, Any]) -> dict[str, Any]:
    if not _is_storable(parameters) or len(json.dumps(parameters)) > PARAMETERS_LENGTH:
        raise serializers.ValidationError(_("These parameters are too large, or are not plain JSON."))
    return parameters


class ActionInput(Input):
    type = Code(help_text="The `actionType` of VDA 5050.")
    blocking = serializers.ChoiceField(BLOCKING, required=False, help_text="Its `blockingType`. `HARD` unless given.")
    requirement = serializers.ChoiceField(
        REQUIREMENTS, required=False, help_text="A `REQUIRED` action is sent on every pass."
    )
    parameters = serializers.DictField(required=False, help_text="Its `actionParameters`, by key.")

    def validate_parameters(self, parameters: dict[str, Any]) -> dict[str, Any]:
        return storable_parameters(parameters)


class CurveInput(Input):
    degree = serializers.IntegerField(min_value=1, max_value=MOST_DEGREE, help_text="Of the NURBS.")
    knots = BoundedList(
        Number(min_value=0, max_value=1),
        MOST_CONTROL_POINTS + MOST_DEGREE + 1,
        help_text="Rising from 0 to 1. As many as control points, plus the degree, plus 1.",
    )
    control_points = BoundedList(
        serializers.ListField(
            child=Number(min_value=-limits.METRES, max_value=limits.METRES), min_length=2, max_length=3
        ),
        MOST_CONTROL_POINTS,
        help_text="Each is x, y and a weight, which is 1 unless given.",
    )

    def validate(self, curve: dict[str, Any]) -> dict[str, Any]:
        degree, knots, points = curve["degree"], curve["knots"], curve["control_points"]
        if len(points) <= degree or len(knots) != len(points) + degree + 1:
            raise serializers.ValidationError(
                _("A curve needs more control points than its degree, and as many knots as both together, plus 1.")
            )
        knots = [round(knot, 12) for knot in knots]
        first, last = knots[degree], knots[len(points)]
        repeats = Counter(knot for knot in knots if first < knot < last)
        if knots != sorted(knots) or first == last or max(repeats.values(), default=0) > degree:
            raise serializers.ValidationError(_("The knots of a curve must rise, and leave no gap in it."))
        if not all(weight >= 1 / MOST_WEIGHT for point in points for weight in point[2:]):
            raise serializers.ValidationError(_("The weight of a control point must be above 0."))
        return curve | {"knots": knots}


class _RuleInput(Input):
    vehicle_type = Code(required=False, allow_blank=True, help_text="Left out: each type without a rule of its own.")
    loaded = serializers.BooleanField(required=False, help_text="False bars a vehicle that carries a load.")
    unloaded = serializers.BooleanField(required=False, help_text="False bars an empty vehicle.")
    load_sets = BoundedList(
        Code(), MOST_LOAD_SETS, required=False, help_text="The loads that a LIF file allows. Only `loaded` counts."
    )
    actions = BoundedList(ActionInput(), MOST_ACTIONS, required=False, help_text="What a vehicle can or must do here.")


class NodeRuleInput(_RuleInput):
    theta = Angle(required=False, help_text="Radians. It takes the place of the location's `theta`.")
    forbidden = BoundedList(Code(), MOST_ACTIONS, required=False, help_text="Types of action that are not done here.")


class EdgeRuleInput(_RuleInput):
    orientation = Angle(required=False, help_text="Radians: how the vehicle is turned while it drives.")
    orientation_type = serializers.ChoiceField(
        ORIENTATION_TYPES, required=False, help_text="Whether `orientation` is to the path or to the map."
    )
    rotation_allowed = serializers.BooleanField(required=False, help_text="Whether it may turn on the path.")
    max_speed = SpeedLimit(help_text="Metres per second.")
    max_rotation_speed = Measure(help_text="Radians per second.")
    min_height = Measure(help_text="Metres, of the load handling device.")
    max_height = Measure(help_text="Metres, of the vehicle with its load.")
    curve = CurveInput(required=False, help_text="From the path's start to its end. Left out: the straight line.")
    reentry_allowed = serializers.BooleanField(required=False, help_text="From a LIF file. Not honoured.")
    rotation_at_start = serializers.ChoiceField(ROTATIONS, required=False, help_text="From a LIF file. Not honoured.")
    rotation_at_end = serializers.ChoiceField(ROTATIONS, required=False, help_text="From a LIF file. Not honoured.")
    edge_id = serializers.CharField(
        required=False,
        max_length=limits.TEXT_LENGTH,
        help_text="The `edgeId` in orders, from start to end. Left out: `start-end`.",
    )
    back_edge_id = serializers.CharField(
        required=False, max_length=limits.TEXT_LENGTH, help_text="The `edgeId` for the way back."
    )


class NodeRules(BoundedList):
    def __init__(self, **options: Any) -> None:
        super().__init__(NodeRuleInput(), MOST_RULES, **options)

    def to_internal_value(self, data: Any) -> list[Any]:
        rules = read_rules(NodeRule, super().to_internal_value(data))
        if len(dict(rules)) < len(rules):
            raise serializers.ValidationError(_("A location has one rule for each vehicle type."))
        return write_rules(rules)


class EdgeRules(BoundedList):
    def __init__(self, **options: Any) -> None:
        super().__init__(EdgeRuleInput(), MOST_RULES, **options)

    def to_internal_value(self, data: Any) -> list[Any]:
        return write_rules(read_rules(EdgeRule, super().to_internal_value(data)))
