from typing import Any

from django.utils.translation import gettext as _
from rest_framework import serializers

from warehouse.models import Adjustment, Block, Container, Location, Path, Stock
from warehouse.site import Site
from warehouse.vehicle_rules import Angle, EdgeRules, NodeRules
from wes_core import limits
from wes_core.api.serializers import (
    BoundedList,
    Code,
    Input,
    Instant,
    ModelInput,
    Quantity,
    TextOrNull,
    optional_code,
)

MOST_NODES = 100
RULES_HELP = "As in a site file. Empty: open to every type of vehicle."


class LocationInput(ModelInput):
    behind = Code(source="behind_id", required=False)
    theta = Angle(required=False, allow_null=True)
    nodes = BoundedList(Code(), MOST_NODES, required=False)
    vehicle_rules = NodeRules(required=False)

    class Meta:
        model = Location
        fields = [
            *("code", "kind", "x", "y", "level", "capacity", "zone", "roadway", "behind", "sort_no", "enabled"),
            *("slots", "needs_totes", "keeps_vehicle", "put_commands"),
            *("map_id", "theta", "height", "nodes", "vehicle_rules"),
        ]

    def validate_nodes(self, nodes: list[str]) -> list[str]:
        return list(dict.fromkeys(nodes))


class PathInput(ModelInput):
    vehicle_rules = EdgeRules(required=False)

    class Meta:
        model = Path
        fields = ["one_way", "length", "vehicle_rules"]

    def get_fields(self) -> dict[str, Any]:
        return {"from": Code(source="start_id"), "to": Code(source="end_id")} | super().get_fields()


class StockInput(Input):
    sku = Code()
    qty = Quantity(min_value=0)
    batch = optional_code()
    compartment = Code(required=False, allow_blank=True, help_text="Where in the container the picker finds it.")
    received_at = Instant(required=False)
    outbound_at = Instant(required=False)


class ContainerInput(Input):
    code = Code()
    location = Code()
    stock = BoundedList(StockInput(), limits.STOCK_ROWS_PER_CONTAINER, default=list)


class ArrivalInput(ContainerInput):
    ref = Code(required=False, help_text="Makes a repeat harmless, even after the container has left.")


class AdjustmentInput(Input):
    ref = Code()
    sku = Code()
    delta = Quantity(min_value=-limits.QUANTITY)
    reason = serializers.CharField(max_length=limits.TEXT_LENGTH)
    batch = optional_code()

    def validate_delta(self, delta: int) -> int:
        if not delta:
            raise serializers.ValidationError(_("An adjustment cannot be 0."))
        return delta


class HoldInput(Input):
    reason = serializers.CharField(max_length=limits.TEXT_LENGTH, default="", allow_blank=True)


class BlockInput(Input):
    location = optional_code()
    zone = optional_code()
    path_from = optional_code()
    path_to = optional_code()
    reason = serializers.CharField(max_length=limits.TEXT_LENGTH, default="", allow_blank=True)

    def validate(self, block: dict[str, Any]) -> dict[str, Any]:
        named = [name for name in ("location", "zone", "path_from", "path_to") if block[name]]
        if named not in (["location"], ["zone"], ["path_from", "path_to"]):
            raise serializers.ValidationError(_("Name a location, or a zone, or both ends of a path."))
        return block


class BlockSerializer(serializers.ModelSerializer):
    location = TextOrNull()
    zone = TextOrNull()
    path_from = TextOrNull()
    path_to = TextOrNull()

    class Meta:
        model = Block
        fields = ["id", "location", "zone", "path_from", "path_to", "reason", "awaits_check", "by", "at"]


class LocationSerializer(serializers.ModelSerializer):
    nodes = serializers.ListField(
        child=serializers.CharField(), help_text="The locations at which a vehicle stands to serve it. Empty: itself."
    )
    vehicle_rules = serializers.ListField(child=serializers.DictField(), help_text=RULES_HELP)

    class Meta:
        model = Location
        fields = LocationInput.Meta.fields


class PathSerializer(serializers.ModelSerializer):
    vehicle_rules = serializers.ListField(child=serializers.DictField(), help_text=RULES_HELP)

    class Meta:
        model = Path
        fields = ["id", "one_way", "length", "vehicle_rules"]
        extra_kwargs = {"one_way": {"help_text": "Whether it is driven only from `from` to `to`."}}

    def get_fields(self) -> dict[str, Any]:
        return super().get_fields() | {
            "from": serializers.CharField(source="start_id", help_text="The location at which it starts."),
            "to": serializers.CharField(source="end_id", help_text="The location at which it ends."),
        }


class StockSerializer(serializers.ModelSerializer):
    batch = TextOrNull()
    compartment = TextOrNull(help_text="Where in the container the picker finds it.")

    class Meta:
        model = Stock
        fields = ["sku", "batch", "compartment", "qty", "reserved", "received_at", "outbound_at"]


class ContainerSerializer(serializers.ModelSerializer):
    location = TextOrNull(source="location_id")
    device = TextOrNull(source="device_code")
    hold_reason = TextOrNull()
    stock = StockSerializer(many=True)

    class Meta:
        model = Container
        fields = ["code", "location", "device", "left_at", "held", "hold_reason", "stock"]


class AdjustmentSerializer(serializers.ModelSerializer):
    container_code = serializers.CharField(source="container_id")
    batch = TextOrNull()

    class Meta:
        model = Adjustment
        fields = ["ref", "container_code", "sku", "batch", "delta", "reason", "at"]


class SettingsInput(ModelInput):
    class Meta:
        model = Site
        exclude = ["id", "timezone", "paused", "stopped", "layout_stamp"]
