from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from wes_core.api.access import SUPERVISORS
from wes_core.api.serializers import validated
from wes_core.api.views import RecordViewSet
from wes_core.audit import tracking
from wes_core.db.locks import writing
from wes_core.events.webhooks.models import Subscription
from wes_core.events.webhooks.sender import send_test
from wes_core.events.webhooks.serializers import (
    ResentSerializer,
    SubscriptionInput,
    SubscriptionSerializer,
    SubscriptionWithSecretSerializer,
    TestReplySerializer,
    WebhookDeliverySerializer,
)
from wes_core.events.webhooks.services import deliveries, subscriptions


class Webhooks(RecordViewSet):
    """For supervisors, since a webhook makes Berthline post to any address on the plant's network."""

    roles = SUPERVISORS
    queryset = Subscription.objects.all()
    serializer_class = SubscriptionSerializer
    lookup_url_kwarg = "webhook_id"

    @extend_schema(
        request=SubscriptionInput, responses={200: SubscriptionSerializer, 201: SubscriptionWithSecretSerializer}
    )
    def create(self, request: Request) -> Response:
        """It gets the events from now on. `url` makes a repeat harmless."""
        entry = validated(SubscriptionInput(), request.data)
        with tracking.watching(self.get_queryset()):
            subscription, is_new = subscriptions.subscribe(entry)
        shape = SubscriptionWithSecretSerializer if is_new and "secret" not in entry else SubscriptionSerializer
        return Response(shape(subscription).data, 201 if is_new else 200)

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
        """Sends now all that has failed or waits for a retry. 409 `webhook_disabled` while it is disabled."""
        subscription = self.get_object()
        return Response({"resent": deliveries.resend(subscription, subscription.deliveries.undelivered())})

    @extend_schema(request=None)
    @action(["post"], detail=True)
    def enable(self, request: Request, webhook_id: str) -> Response:
        """It gets the events that have waited, as far as the log still has them."""
        return self._set_enabled(True)

    @extend_schema(request=None)
    @action(["post"], detail=True)
    def disable(self, request: Request, webhook_id: str) -> Response:
        """Its events wait for as long as the log keeps them."""
        return self._set_enabled(False)

    def _set_enabled(self, enabled: bool) -> Response:
        with writing(), tracking.watching(self.get_queryset()):
            subscriptions.set_enabled(self.get_object(), enabled)
        return self.show()

    @extend_schema(request=None, responses=SubscriptionWithSecretSerializer)
    @action(["post"], detail=True, url_path="rotate-secret")
    def rotate_secret(self, request: Request, webhook_id: str) -> Response:
        """Generates a new secret. For 24 hours each delivery is signed with the old one too."""
        with writing(), tracking.watching(self.get_queryset()):
            subscriptions.rotate_secret(subscription := self.get_object())
        return Response(SubscriptionWithSecretSerializer(subscription).data)

    @extend_schema(request=None, responses=TestReplySerializer)
    @action(["post"], detail=True)
    def test(self, request: Request, webhook_id: str) -> Response:
        """Posts one signed `webhook.test` event with `seq` 0, even while it is disabled, and waits for the answer."""
        reply = send_test(self.get_object())
        return Response({"accepted": not reply.error, "error": reply.error or None})
