from rest_framework import serializers

from outbound.receipts.models import Receipt, ReceiptLine
from wes_core import limits
from wes_core.api.serializers import BoundedList, Code, Input, Instant, Quantity, TextOrNull, optional_code


class ReceiptLineInput(Input):
    sku = Code()
    qty = Quantity()
    batch = optional_code()
    expires_at = Instant(required=False)
    container_code = Code(default="", allow_blank=True, help_text="Left out: one that holds the SKU, or an empty one.")


class ReceiptInput(Input):
    ref = Code()
    lines = BoundedList(ReceiptLineInput(), limits.LINES_PER_ORDER, allow_empty=False, help_text="What has come.")
    end_point = Code(default="", allow_blank=True, help_text="The station at which the goods are. Left out: any.")


class ReceiptLineSerializer(serializers.ModelSerializer):
    batch = TextOrNull()
    container_code = TextOrNull(source="container_id", help_text="The container that was named.")

    class Meta:
        model = ReceiptLine
        fields = ["line_no", "sku", "batch", "expires_at", "qty", "put_qty", "container_code"]
        extra_kwargs = {"put_qty": {"help_text": "The units that have gone into stock. It may be above `qty`."}}


class ReceiptSerializer(serializers.ModelSerializer):
    end_point = TextOrNull(source="end_point_id", help_text="The station that was asked for.")
    station = TextOrNull(source="station_id", help_text="Where it is received. Null until a container is sent for.")
    lines = ReceiptLineSerializer(many=True, help_text="What was announced, and what has been put in.")

    class Meta:
        model = Receipt
        fields = ["ref", "status", "end_point", "station", "lines", "created_at", "finished_at"]
        ref_name = "GoodsReceipt"
