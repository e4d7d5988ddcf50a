from typing import Any

from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from dispatch.models import ReportType
from wes_core import limits
from wes_core.api.serializers import BoundedList, Code, Input, Number, Quantity

TYPES = ReportType.values
NEEDS = {ReportType.HEARTBEAT: None, ReportType.REMOVED: "container_code"}


@extend_schema_field(str)
class Remark(serializers.Field):
    """A device's own words. However odd they are, the report that carries them must not be lost."""

    def to_internal_value(self, data: Any) -> str:
        return "".join(filter(str.isprintable, str(data)[: limits.TEXT_LENGTH])) if data else ""


class ReportInput(Input):
    ignores_unknown_fields = True

    device_code = Code()
    type = serializers.ChoiceField(TYPES)
    msg_id = Code(required=False, allow_blank=True)
    qty = Quantity(min_value=0, required=False)
    reason = Remark(required=False)
    holding = Code(required=False, allow_blank=True)
    working_on = Code(required=False, allow_blank=True)
    container_code = Code(required=False, allow_blank=True)
    x = Number(required=False, min_value=-limits.METRES, max_value=limits.METRES)
    y = Number(required=False, min_value=-limits.METRES, max_value=limits.METRES)
    battery = Number(required=False, min_value=0, max_value=100)
    fault = Remark(required=False)
    tote = Code(required=False, allow_blank=True, help_text="With a finished PICK: the tote that the goods went into.")
    picker = serializers.CharField(
        required=False, allow_blank=True, max_length=200, help_text="With a finished PICK, PUT or COUNT: who did it."
    )

    def validate(self, report: dict[str, Any]) -> dict[str, Any]:
        needed = NEEDS.get(report["type"], "msg_id")
        if needed and not report.get(needed):
            raise serializers.ValidationError({needed: _("This field is required.")})
        return report


@extend_schema_field(ReportInput)
class Unread(serializers.Field):
    """Each report is checked alone, so that a bad one does not stop the rest."""

    def to_internal_value(self, data: Any) -> Any:
        return data


class ReportsInput(Input):
    ignores_unknown_fields = True

    reports = BoundedList(Unread(allow_null=True), limits.BATCH)


class RejectionSerializer(serializers.Serializer):
    index = serializers.IntegerField()
    code = serializers.CharField()
    detail = serializers.CharField()


class ReceiptSerializer(serializers.Serializer):
    rejected = RejectionSerializer(many=True)
