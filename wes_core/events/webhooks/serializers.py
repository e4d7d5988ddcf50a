from rest_framework import serializers

from wes_core.api.serializers import BoundedList, Input, TextOrNull
from wes_core.events.webhooks.credentials import Unquoted
from wes_core.events.webhooks.models import MOST_TYPES, Subscription, WebhookDelivery, validate_event_type


class SubscriptionInput(Input):
    url = Unquoted(Subscription, "url")
    secret = Unquoted(Subscription, "secret")
    types = BoundedList(serializers.CharField(validators=[validate_event_type]), MOST_TYPES, default=list)
    enabled = serializers.BooleanField(required=False)


class SiteSubscriptionInput(SubscriptionInput):
    """An exported site file has no secrets."""

    secret = Unquoted(Subscription, "secret", required=False)


class SubscriptionSerializer(serializers.ModelSerializer):
    webhook_id = serializers.CharField(source="id")
    types = serializers.ListField(child=serializers.CharField())

    class Meta:
        model = Subscription
        fields = ["webhook_id", "url", "types", "enabled"]


class WebhookDeliverySerializer(serializers.ModelSerializer):
    error = TextOrNull()

    class Meta:
        model = WebhookDelivery
        fields = ["message_id", "seq", "type", "status", "attempts", "next_at", "error", "created_at", "finished_at"]


class ResentSerializer(serializers.Serializer):
    resent = serializers.IntegerField()
