import json
from typing import Any

from rest_framework import serializers

from ordersync.models import OrderSource, Part, Slice
from ordersync.rules.slicing import Outcome
from wes_core import clock
from wes_core.api.serializers import Input, Instant, ModelInput, TextOrNull
from wes_core.events.webhooks.credentials import Unquoted


class OrderSourceInput(ModelInput):
    url = Unquoted(OrderSource, "url")
    auth_value = Unquoted(OrderSource, "auth_value", required=False)
    start_at = Instant()

    def to_internal_value(self, data: Any) -> Any:
        """A template may be written as the object that it is."""
        if isinstance(data, dict) and isinstance(template := data.get("request_template"), dict):
            data = data | {"request_template": json.dumps(template, ensure_ascii=False)}
        return super().to_internal_value(data)

    class Meta:
        model = OrderSource
        exclude = ["finished_until", "next_trigger_at", "quiet_until"]


class OrderSourceSerializer(serializers.ModelSerializer):
    synced_until = serializers.DateTimeField(help_text="Every slice before this is finished.")
    behind_s = serializers.SerializerMethodField(help_text="From `synced_until` to now.")

    class Meta:
        model = OrderSource
        fields = [
            *("code", "enabled", "id_prefix", "start_at", "slice_s", "parts", "lag_s", "overlap_s", "every_s"),
            *("synced_until", "behind_s"),
        ]

    def get_behind_s(self, source: OrderSource) -> int:
        return int(source.lag(clock.now()).total_seconds())


class FromTo(serializers.Serializer):
    """`from` is a word that Python keeps for itself."""

    def get_fields(self) -> dict[str, Any]:
        return {"from": Instant(source="start"), "to": Instant(source="end")} | super().get_fields()


class SpanInput(FromTo, Input):
    pass


class PartSerializer(FromTo, serializers.ModelSerializer):
    error = TextOrNull()

    class Meta:
        model = Part
        fields = ["read_from", "status", "send_count", "send_finished", "received_count", "attempt", "error"]


class SliceSerializer(FromTo, serializers.ModelSerializer):
    parts = PartSerializer(many=True)
    given_up = serializers.BooleanField(help_text="A person ended it before all its parts were read.")

    class Meta:
        model = Slice
        fields = ["status", "given_up", "started_by", "created_at", "finished_at", "parts"]


class TriggerSerializer(serializers.Serializer):
    outcome = serializers.ChoiceField([outcome.value for outcome in Outcome])
