from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from wes_core.api.access import SUPERVISORS
from wes_core.api.serializers import validated
from wes_core.api.views import RecordViewSet
from wes_core.audit import tracking
from wes_core.events.webhooks.models import Subscription
from wes_core.events.webhooks.serializers import (
    ResentSerializer,
    SubscriptionInput,
    SubscriptionSerializer,
    WebhookDeliverySerializer,
)
from wes_core.events.webhooks.services import deliveries, subscriptions


class Webhooks(RecordViewSet):
    """For supervisors, since a webhook makes Berthline post to any address on the plant's network."""

    roles = SUPERVISORS
    queryset = Subscription.objects.all()
    serializer_class = SubscriptionSerializer
    lookup_url_kwarg = "webhook_id"

    @extend_schema(request=SubscriptionInput, responses={200: SubscriptionSerializer, 201: SubscriptionSerializer})
    def create(self, request: Request) -> Response:
        """It gets the events from now on. `url` makes a repeat harmless."""
        with tracking.watching(self.get_queryset()):
            subscription, is_new = subscriptions.subscribe(validated(SubscriptionInput(), request.data))
        return Response(self.get_serializer(subscription).data, 201 if is_new else 200)

    def destroy(self, request: Request, webhook_id: str) -> Response:
        """Drops its deliveries too, sent or not."""
        with tracking.watching(self.get_queryset()):
            subscriptions.remove(self.get_object().pk)
        return Response(status=204)

    @extend_schema(responses=WebhookDeliverySerializer(many=True))
    @action(["get"], detail=True, url_path="deliveries")
    def list_deliveries(self, request: Request, webhook_id: str) -> Response:
        page = self.paginate_queryset(self.get_object().deliveries.all())
        return self.get_paginated_response(WebhookDeliverySerializer(page, many=True).data)

    @extend_schema(request=None, responses=ResentSerializer)
    @action(["post"], detail=True)
    def resend(self, request: Request, webhook_id: str) -> Response:
        """Sends now all that has failed or waits for a retry."""
        return Response({"resent": deliveries.resend(self.get_object().deliveries.undelivered())})
