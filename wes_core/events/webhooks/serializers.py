from rest_framework import serializers

from wes_core.api.serializers import BoundedList, Input, TextOrNull
from wes_core.events.webhooks.credentials import Unquoted
from wes_core.events.webhooks.models import MOST_TYPES, Subscription, WebhookDelivery, validate_event_type


class SubscriptionInput(Input):
    url = Unquoted(Subscription, "url")
    secret = Unquoted(Subscription, "secret", required=False, help_text="The `whsec_` key. Left out, one is generated.")
    types = BoundedList(serializers.CharField(validators=[validate_event_type]), MOST_TYPES, default=list)
    enabled = serializers.BooleanField(required=False)


class SubscriptionSerializer(serializers.ModelSerializer):
    webhook_id = serializers.CharField(source="id")
    types = serializers.ListField(child=serializers.CharField())
    error = TextOrNull(help_text="The last failure, if no delivery has been accepted since.")

    class Meta:
        model = Subscription
        fields = ["webhook_id", "url", "types", "enabled", "error"]


class SubscriptionWithSecretSerializer(SubscriptionSerializer):
    secret = serializers.CharField(required=False, help_text="Only if this call generated it. It is not shown again.")

    class Meta(SubscriptionSerializer.Meta):
        fields = [*SubscriptionSerializer.Meta.fields, "secret"]


class WebhookDeliverySerializer(serializers.ModelSerializer):
    error = TextOrNull()

    class Meta:
        model = WebhookDelivery
        fields = ["message_id", "seq", "type", "status", "attempts", "next_at", "error", "created_at", "finished_at"]


class ResentSerializer(serializers.Serializer):
    resent = serializers.IntegerField()


class TestReplySerializer(serializers.Serializer):
    accepted = serializers.BooleanField(help_text="Whether the receiver answered with a 2xx.")
    error = TextOrNull(help_text="What went wrong otherwise.")
