from typing import Any

from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema_serializer
from rest_framework import serializers

from warehouse.models import Adjustment, Block, Container, Location, Path, Stock
from warehouse.site import Site
from warehouse.vehicle_rules import Angle, EdgeRules, NodeRules
from wes_core import limits
from wes_core.api.pagination import DEFAULT_LIMIT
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

MOST_TYPES = 100
TYPES_HELP = "The types of container that it takes. Empty: all."


def container_types() -> BoundedList:
    return BoundedList(Code(), MOST_TYPES, required=False)


class LocationInput(ModelInput):
    behind = Code(source="behind_id", required=False)
    theta = Angle(required=False, allow_null=True)
    nodes = BoundedList(Code(), MOST_NODES, required=False)
    vehicle_rules = NodeRules(required=False)
    container_types = container_types()

    class Meta:
        model = Location
        fields = [
            *("code", "kind", "x", "y", "level", "capacity", "zone", "roadway", "behind", "sort_no", "enabled"),
            *("slots", "needs_totes", "keeps_vehicle", "put_commands"),
            *("map_id", "theta", "height", "nodes", "vehicle_rules", "container_types"),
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
    expires_at = Instant(required=False)
    outbound_at = Instant(required=False)


class ContainerInput(Input):
    code = Code()
    location = Code()
    type = Code(required=False, allow_blank=True, help_text="Such as tote or cage. One that comes back keeps its type.")
    held = serializers.BooleanField(required=False, help_text="It arrives on hold.")
    hold_reason = serializers.CharField(max_length=limits.TEXT_LENGTH, required=False, allow_blank=True)
    stock = BoundedList(StockInput(), limits.STOCK_ROWS_PER_CONTAINER, default=list)


class ArrivalInput(ContainerInput):
    ref = Code(required=False, help_text="Makes a repeat harmless, even after the container has left.")
    put_away = serializers.BooleanField(required=False, help_text="It gets an `inbound` task at once.")


class ContainerTypeInput(Input):
    type = Code(allow_blank=True, help_text="Such as tote or cage. Blank: none.")


class AdjustmentInput(Input):
    ref = Code()
    sku = Code()
    delta = Quantity(min_value=-limits.QUANTITY)
    reason = serializers.CharField(max_length=limits.TEXT_LENGTH)
    batch = optional_code()
    received_at = Instant(required=False, help_text="Names a lot of the batch, or is the age of a new one.")
    expires_at = Instant(required=False, help_text="Names a lot of the batch, or is the expiry of a new one.")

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
    container_types = serializers.ListField(child=serializers.CharField(), help_text=TYPES_HELP)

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
        fields = ["sku", "batch", "compartment", "qty", "reserved", "received_at", "expires_at", "outbound_at"]


class ContainerSerializer(serializers.ModelSerializer):
    location = TextOrNull(source="location_id")
    device = TextOrNull(source="device_code")
    type = TextOrNull(help_text="Such as tote or cage.")
    hold_reason = TextOrNull()
    stock = StockSerializer(many=True)

    class Meta:
        model = Container
        fields = ["code", "type", "location", "device", "left_at", "held", "hold_reason", "stock"]


class StockQuery(Input):
    sku = Code(required=False)
    batch = Code(required=False)
    limit = serializers.IntegerField(min_value=1, max_value=limits.PAGE, default=DEFAULT_LIMIT)
    after = serializers.CharField(required=False)


class StockTotalSerializer(serializers.Serializer):
    sku = serializers.CharField()
    batch = TextOrNull()
    qty = serializers.IntegerField(help_text="The units in the building.")
    reserved = serializers.IntegerField(help_text="Those of them that are set aside for orders.")
    held = serializers.IntegerField(help_text="Those of them in containers that are on hold.")
    expired = serializers.IntegerField(help_text="Those of them that have expired.")


@extend_schema_serializer(many=False)
class StockTotalsSerializer(serializers.Serializer):
    as_of_seq = serializers.IntegerField(help_text="The last event that it includes. It is the same on every page.")
    results = StockTotalSerializer(many=True)
    next = serializers.URLField(allow_null=True)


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
