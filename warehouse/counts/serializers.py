from typing import Any

from django.utils.translation import gettext as _
from rest_framework import serializers

from warehouse.counts.models import CountDifference, CountRecord
from wes_core import limits
from wes_core.api.serializers import BoundedList, Code, Input, TextOrNull


class CountsInput(Input):
    skus = BoundedList(Code(), limits.BATCH, required=False, help_text="The containers that hold any of these.")
    zone = Code(required=False, allow_blank=True, help_text="The containers that are stored in it.")
    containers = BoundedList(Code(), limits.BATCH, required=False, help_text="Their codes.")

    def validate(self, body: dict[str, Any]) -> dict[str, Any]:
        if not any(body.values()):
            raise serializers.ValidationError(_("Name SKUs, a zone or containers."))
        return body


class CountsAskedSerializer(serializers.Serializer):
    containers = serializers.ListField(child=serializers.CharField(), help_text="Those that will be counted.")


class CountRecordSerializer(serializers.ModelSerializer):
    container_code = serializers.CharField(source="container_id")

    class Meta:
        model = CountRecord
        fields = ["container_code", "asked_at", "sent_at", "counted_at"]
        extra_kwargs = {
            "asked_at": {"help_text": "Since when it waits for a count task, or null."},
            "sent_at": {"help_text": "When it last got one, by request or by the schedule."},
            "counted_at": {"help_text": "When its last count was completed."},
        }


class CountDifferenceSerializer(serializers.ModelSerializer):
    container_code = serializers.CharField(source="container_id")
    batch = TextOrNull()
    counts = serializers.ListField(child=serializers.IntegerField(), help_text="Every figure, the latest last.")
    counted_by = TextOrNull(help_text="The person, or else the handheld.")
    decided_by = TextOrNull(help_text="Who approved or rejected it.")

    class Meta:
        model = CountDifference
        fields = [
            *("id", "container_code", "sku", "batch", "by_batch", "recorded", "counted", "counts", "counted_by"),
            *("status", "decided_by", "created_at"),
        ]
        extra_kwargs = {
            "by_batch": {"help_text": "False: all batches of the SKU were counted together."},
            "recorded": {"help_text": "The units on record when it was counted."},
            "counted": {"help_text": "The last count. Approval books this less `recorded`."},
        }
