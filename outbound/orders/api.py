from django.db.models import Prefetch
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from outbound.orders.models import Order, OrderLine
from outbound.orders.serializers import OrderInput, OrderSerializer
from outbound.orders.services import orders
from wes_core.api.access import actor
from wes_core.api.schema import creates
from wes_core.api.views import RecordViewSet


class Orders(RecordViewSet):
    queryset = Order.objects.prefetch_related(Prefetch("lines", OrderLine.objects.order_by("line_no")))
    serializer_class = OrderSerializer
    filterset_fields = ["status"]
    lookup_field = "order_id"

    @creates("Orders", OrderInput, OrderSerializer)
    def create(self, request: Request) -> Response:
        """One order, or an array that is created all or nothing. `order_id` makes a repeat harmless."""
        return self.create_from(OrderInput, orders.submit, key="order_id")

    @extend_schema(request=None)
    @action(["post"], detail=True)
    def cancel(self, request: Request, order_id: str) -> Response:
        """Frees what is not yet picked."""
        orders.cancel(self.get_object().order_id, actor(request))
        return self.show()
