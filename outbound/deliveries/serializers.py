from collections.abc import Mapping
from datetime import date
from typing import Any

from django.utils.translation import gettext as _
from rest_framework import serializers

from outbound.deliveries.models import DELIVERY_NO, DeliverySettings, Handcart, Line, LineType, Pace, Plan, PlannedLine
from wes_core import limits
from wes_core.api.serializers import BoundedList, Code, Input, ModelInput, optional_code


class HandcartInput(ModelInput):
    code = Code(source="container_id")

    class Meta:
        model = Handcart
        fields = ["code", "note"]


class LineInput(ModelInput):
    line_no = Code(source="code")
    handcart = Code(source="handcart_id", required=False)

    class Meta:
        model = Line
        fields = ["line_no", "line_type", "handcart", "name", "active"]


class DeliverySettingsInput(ModelInput):
    class Meta:
        model = DeliverySettings
        fields = ["max_outbound", "straight_to_berth"]


class DeliveryNo(serializers.CharField):
    """Such as CK20261230. Its value is the plan's date."""

    def run_validation(self, *data: Any) -> Any:
        if not (text := super().run_validation(*data)):
            return None
        try:
            return date.fromisoformat(DELIVERY_NO.sub(r"\1-\2-\3", text) if DELIVERY_NO.fullmatch(text) else "")
        except ValueError:
            raise serializers.ValidationError(_("Give a delivery number such as CK20261230.")) from None


class PlanInput(Input):
    deliveryNo = DeliveryNo(
        source="day", default=None, allow_null=True, help_text="The plan that is meant. No other is then addressed."
    )


class StartInput(PlanInput):
    lineType = serializers.ChoiceField(LineType.choices)


class LineNoInput(Input):
    lineNo = Code()


class LineInfoInput(LineNoInput):
    """A bare line number works too. So does a whole row of `/delivery/lines`, whose other fields are ignored."""

    ignores_unknown_fields = True

    def to_internal_value(self, data: Any) -> Any:
        return super().to_internal_value(data if isinstance(data, Mapping) else {"lineNo": data})


class CallInput(PlanInput):
    lineInfos = BoundedList(LineInfoInput(), limits.BATCH, allow_empty=False)


class HandoverInput(LineNoInput, PlanInput):
    handCartNo = optional_code()


class WithdrawalInput(LineNoInput, PlanInput):
    outPace = serializers.ChoiceField(
        Pace.choices, default=None, allow_null=True, help_text="Refuse if the line's progress is no longer this."
    )


class LinesQuery(serializers.Serializer):
    lineType = serializers.ChoiceField(LineType.choices, required=False)
    date = serializers.DateField(required=False, help_text="The progress in that day's plans.")


class PlanSerializer(serializers.ModelSerializer):
    deliveryNo = serializers.CharField(source="delivery_no")
    lineType = serializers.ChoiceField(LineType.choices, source="line_type")
    status = serializers.CharField(help_text="IN_PROGRESS, COMPLETED or CANCELED.")
    startedAt = serializers.DateTimeField(source="started_at")
    completedAt = serializers.DateTimeField(source="completed_at", allow_null=True)
    withdrawnLines = serializers.ListField(
        child=serializers.CharField(),
        source="withdrawn_line_nos",
        help_text="The uncalled lines of earlier plans, which the start withdrew.",
    )

    class Meta:
        model = Plan
        fields = ["deliveryNo", "lineType", "date", "status", "startedAt", "completedAt", "withdrawnLines"]


class ProgressSerializer(serializers.Serializer):
    """A line's progress. `deliveryNo` is null while no started plan holds it."""

    lineNo = serializers.CharField()
    lineName = serializers.CharField(allow_null=True)
    lineType = serializers.ChoiceField(LineType.choices)
    deliveryNo = serializers.CharField(allow_null=True)
    handCartNo = serializers.CharField(allow_null=True)
    locationNo = serializers.CharField(allow_null=True, help_text="Where the cart stands now.")
    destinationNo = serializers.CharField(allow_null=True, help_text="The berth or waiting spot kept for it.")
    berthNo = serializers.CharField(allow_null=True, help_text="The berth that it reached.")
    outPace = serializers.ChoiceField(Pace.choices)
    withdrawn = serializers.BooleanField()
    calledAt = serializers.DateTimeField(allow_null=True)
    handedOverAt = serializers.DateTimeField(allow_null=True)
    handedOverBy = serializers.CharField(allow_null=True)

    def to_representation(self, row: PlannedLine) -> Any:
        plan, cart, is_handed_over = row.plan if row.id else None, row.cart, row.pace == Pace.HANDED_OVER
        fields = {
            "lineNo": row.line_id,
            "lineName": row.line.name or None,
            "lineType": (plan or row.line).line_type,
            "deliveryNo": plan and plan.delivery_no,
            "handCartNo": cart and cart.pk,
            "locationNo": cart and cart.container.location_id,
            "destinationNo": row.place_id,
            "berthNo": row.berth or None,
            "outPace": row.pace,
            "withdrawn": row.withdrawn,
            "calledAt": row.called_at,
            "handedOverAt": row.finished_at if is_handed_over else None,
            "handedOverBy": row.finished_by if is_handed_over else None,
        }
        return super().to_representation(fields)


class CalledSerializer(serializers.Serializer):
    lineInfos = ProgressSerializer(many=True)


class PassSerializer(serializers.Serializer):
    moved = serializers.IntegerField(help_text="How many carts the pass sent on their way.")
