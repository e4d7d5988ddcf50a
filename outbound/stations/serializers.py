from rest_framework import serializers

from outbound.stations.models import PutBack, ToteStatus
from wes_core.api.serializers import Code, Input, Quantity, TextOrNull


class ToteLineSerializer(serializers.Serializer):
    line_no = serializers.IntegerField()
    line_ref = TextOrNull(help_text="The upstream system's number for the line.")
    sku = serializers.CharField()
    batch = TextOrNull()
    qty = serializers.IntegerField()


class OrderToteSerializer(serializers.Serializer):
    code = serializers.CharField(help_text="The tote's label.")
    lines = ToteLineSerializer(many=True, help_text="What it holds for the order.")


class PutBackSerializer(serializers.ModelSerializer):
    order_id = serializers.CharField(source="order.order_id")
    container_code = serializers.CharField(source="container_id", help_text="Where the goods are to go, or went.")
    station = TextOrNull(source="station_id", help_text="Where they were picked.")
    tote = TextOrNull(help_text="Where they are now, if that is known.")
    batch = TextOrNull()

    class Meta:
        model = PutBack
        fields = [
            *("id", "order_id", "sku", "batch", "qty", "put_qty", "container_code", "station", "tote", "by_person"),
            *("created_at", "finished_at"),
        ]
        extra_kwargs = {
            "put_qty": {"help_text": "What went back into stock. Null until it is finished."},
            "by_person": {"help_text": "It waits to be confirmed. Otherwise its container is fetched for a `PUT`."},
        }


class ToteSerializer(OrderToteSerializer):
    status = serializers.ChoiceField(ToteStatus.choices, help_text="Pack it only when it is `READY`.")
    order_id = serializers.CharField()
    station = TextOrNull(help_text="Where its order is picked.")
    slot = serializers.IntegerField(allow_null=True, help_text="While it stands in one.")
    other_totes = serializers.ListField(child=serializers.CharField(), help_text="The rest of the order is in these.")
    put_backs = PutBackSerializer(many=True, help_text="Goods that are in it too, and must go back into stock.")


class ConfirmationInput(Input):
    qty = Quantity(min_value=0, required=False, help_text="All unless given. The rest stays off the records.")
    container_code = Code(required=False, help_text="If the goods went into another than the one they came from.")
