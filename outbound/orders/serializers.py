from rest_framework import serializers

from outbound.orders.models import Order, OrderLine
from wes_core import limits
from wes_core.api.serializers import BoundedList, Code, Input, Priority, Quantity, TextOrNull, optional_code


class LineInput(Input):
    sku = Code()
    qty = Quantity()
    batch = optional_code()


class OrderInput(Input):
    order_id = Code()
    lines = BoundedList(LineInput(), limits.LINES_PER_ORDER, allow_empty=False)
    priority = Priority()
    end_point = optional_code()


class OrderLineSerializer(serializers.ModelSerializer):
    batch = TextOrNull()

    class Meta:
        model = OrderLine
        fields = ["line_no", "sku", "batch", "qty", "picked_qty", "missing_qty"]


class OrderSerializer(serializers.ModelSerializer):
    end_point = TextOrNull(source="end_point_id")
    location = TextOrNull(source="destination_id", help_text="The station or exit that it goes to, once chosen.")
    hold_reason = TextOrNull(
        help_text="`restore`: it may have shipped since the backup that was restored. The order sync holds with "
        "`newer_version`, `source_hold`, `shipped_at_source` and `reduced_too_late`."
    )
    lines = OrderLineSerializer(many=True)

    class Meta:
        model = Order
        fields = [
            "order_id",
            "status",
            "held",
            "hold_reason",
            "priority",
            "end_point",
            "location",
            "created_at",
            "finished_at",
            "lines",
        ]


class ReleasedSerializer(serializers.Serializer):
    released = serializers.IntegerField(help_text="How many orders this call released.")
