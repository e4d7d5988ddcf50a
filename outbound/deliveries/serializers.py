from collections.abc import Mapping
from copy import copy
from datetime import date
from typing import Any

from django.contrib.auth import authenticate
from django.utils.translation import gettext as _
from rest_framework import serializers

from outbound.deliveries.models import DELIVERY_NO, DeliverySettings, Handcart, Line, LineType, Pace, Plan, PlannedLine
from warehouse.serializers import StockInput
from wes_core import ids, limits
from wes_core.api.serializers import BoundedList, Code, Input, ModelInput, TextOrNull
from wes_core.errors import Conflict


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
        fields = [
            "max_outbound",
            "straight_to_berth",
            "require_cart_scan",
            "require_seal",
            "require_crew",
            "require_approval",
        ]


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


class TripInput(LineNoInput, PlanInput):
    trip = serializers.IntegerField(
        min_value=1,
        max_value=limits.QUANTITY,
        default=None,
        allow_null=True,
        help_text="The trip that is meant. Left out: the line's latest.",
    )


class ChecksInput(Input):
    handCartNo = Code(source="scanned", default="", allow_blank=True, help_text="The cart's code, as scanned.")
    sealNo = Code(source="seal_no", default="", allow_blank=True, help_text="The number on the cart's seal.")
    crew = Code(default="", allow_blank=True, help_text="The crew's badge numbers or names.")


class HandoverInput(TripInput, ChecksInput):
    clerk = serializers.CharField(
        max_length=150,
        default="",
        allow_blank=True,
        help_text="The user name of the person who hands over. Needed where a second person must approve.",
    )


class ReceiptNo(serializers.CharField):
    def run_validation(self, *data: Any) -> Any:
        if not (text := super().run_validation(*data)):
            return None
        if (number := ids.parse(text)) is None:
            raise serializers.ValidationError(_("This is not the number of a receipt."))
        return number


class ApprovalInput(Input):
    """It checks the password, which is slow, before any lock is taken."""

    receiptNo = ReceiptNo(help_text="Of the handover that awaits approval.")
    approver = serializers.CharField(max_length=150, help_text="The second person's user name.")
    password = serializers.CharField(
        max_length=limits.TEXT_LENGTH, trim_whitespace=False, help_text="Their own. Wrong ones count as failed logins."
    )

    def validate(self, body: dict[str, Any]) -> dict[str, Any]:
        # On a copy, or a lockout would replace the answer with the login's page.
        person = authenticate(copy(self.context["request"]), username=body["approver"], password=body["password"])
        if not person:
            message = _("The user name or the password is wrong, or the account is locked for a few minutes.")
            raise Conflict("wrong_password", message)
        return {"receiptNo": body["receiptNo"], "by": f"user:{person.get_username()}"}


class ReturnInput(LineNoInput, ChecksInput):
    receiptNo = ReceiptNo(
        default=None, allow_null=True, help_text="The trip that is meant. Left out: the last that went."
    )
    location = Code(default="", allow_blank=True, help_text="The entry. A site's only one need not be named.")
    note = serializers.CharField(
        max_length=limits.TEXT_LENGTH, default="", allow_blank=True, help_text="Such as a broken seal."
    )
    stock = BoundedList(StockInput(), limits.STOCK_ROWS_PER_CONTAINER, default=list)


class WithdrawalInput(TripInput):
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


class LotSerializer(serializers.Serializer):
    sku = serializers.CharField()
    batch = serializers.CharField(allow_null=True)
    qty = serializers.IntegerField()


class HandoverSerializer(serializers.Serializer):
    """The custody of a cart on one trip."""

    receiptNo = serializers.CharField(source="id", help_text="The number and barcode of its receipt.")
    deliveryNo = serializers.CharField(source="trip.plan.delivery_no")
    lineNo = serializers.CharField(source="trip.line_id")
    trip = serializers.IntegerField(source="trip.trip_no", help_text="Which trip of the line in this plan, from 1.")
    handCartNo = serializers.CharField(source="trip.handcart_id")
    berthNo = serializers.CharField(source="trip.berth", help_text="Where the cart stood.")
    cartScanned = serializers.BooleanField(source="cart_scanned", help_text="Whether its code was given.")
    sealNo = TextOrNull(source="seal_no", help_text="The seal that it left with.")
    crew = TextOrNull(help_text="Who took it.")
    stock = LotSerializer(many=True, help_text="What it left with.")
    handedOverAt = serializers.DateTimeField(
        source="handed_over_at", allow_null=True, help_text="Null while it awaits approval."
    )
    handedOverBy = serializers.CharField(source="recorded_by")
    clerk = TextOrNull(source="clerk_name", help_text="The user name of the person who handed it over.")
    approvedBy = TextOrNull(source="approved_by", help_text="The second person.")
    returnedAt = serializers.DateTimeField(source="returned_at", allow_null=True, help_text="When it came back.")
    returnedBy = TextOrNull(
        source="returned_by", help_text="Who recorded that. Null if only the container was announced."
    )
    returnSealNo = TextOrNull(source="return_seal_no", help_text="The seal that it came back with.")
    returnCrew = TextOrNull(source="return_crew", help_text="Who brought it back.")
    returnNote = TextOrNull(source="return_note", help_text="What was noted then.")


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
    trip = serializers.IntegerField(help_text="Which trip of the line in this plan, from 1.")
    handover = HandoverSerializer(allow_null=True, help_text="Null until a handover is recorded.")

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
            "trip": row.trip_no,
            "handover": getattr(row, "handover", None),
        }
        return super().to_representation(fields)


class CalledSerializer(serializers.Serializer):
    lineInfos = ProgressSerializer(many=True)


class PassSerializer(serializers.Serializer):
    moved = serializers.IntegerField(help_text="How many carts the pass sent on their way.")
