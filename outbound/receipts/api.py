from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from outbound.receipts.models import Receipt
from outbound.receipts.serializers import ReceiptInput, ReceiptSerializer
from outbound.receipts.services import receipts
from wes_core.api.access import actor
from wes_core.api.schema import creates
from wes_core.api.views import RecordViewSet


class Receipts(RecordViewSet):
    """Loose goods that are put into containers at a station."""

    queryset = Receipt.objects.prefetch_related("lines")
    serializer_class = ReceiptSerializer
    filterset_fields = ["status"]
    lookup_field = "ref"

    @creates("Receipts", ReceiptInput, ReceiptSerializer)
    def create(self, request: Request) -> Response:
        """Post it when the goods are at hand: containers are fetched at once, and the picker gets a `PUT`."""
        return self.create_from(ReceiptInput, receipts.submit, key="ref")

    @extend_schema(request=None)
    @action(["post"], detail=True)
    def close(self, request: Request, ref: str) -> Response:
        """No more will come. What has been put in stays in stock."""
        receipts.close(self.get_object().ref, actor(request))
        return self.show()

    @extend_schema(request=None)
    @action(["post"], detail=True)
    def cancel(self, request: Request, ref: str) -> Response:
        """Only while nothing has been put in."""
        receipts.cancel(self.get_object().ref, actor(request))
        return self.show()
