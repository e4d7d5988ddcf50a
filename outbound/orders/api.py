from typing import Any

from django.db.models import Prefetch
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema
from rest_framework import viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from outbound.orders.models import UNLISTED, Order, OrderLine
from outbound.orders.serializers import OrderInput, OrderSerializer, ReductionInput, ReleasedSerializer
from outbound.orders.services import holds, orders, revision, shipments, shortages
from outbound.stations.services.contents import totes_by_order
from wes_core.api.access import UPSTREAM, actor
from wes_core.api.schema import creates
from wes_core.api.serializers import validated
from wes_core.api.views import RecordViewSet, YesNoFilter


class OrderFilter(filters.FilterSet):
    held = YesNoFilter()

    class Meta:
        model = Order
        fields = ["status"]


class Orders(RecordViewSet):
    queryset = Order.objects.prefetch_related(
        Prefetch("lines", OrderLine.objects.annotate(unlisted=UNLISTED).order_by("line_no"))
    )
    serializer_class = OrderSerializer
    filterset_class = OrderFilter
    lookup_field = "order_id"

    def get_serializer(self, *args: Any, **kwargs: Any) -> Any:
        """Reads the totes of a whole page at once."""
        shown = args[0] if args and kwargs.get("many") else args[:1]
        totes = totes_by_order([order.id for order in shown if order.picked_units])
        for order in shown:
            order.packed = totes[order.id]
        return super().get_serializer(*args, **kwargs)

    @creates("Orders", OrderInput, OrderSerializer)
    def create(self, request: Request) -> Response:
        """One order, or an array that is created all or nothing. `order_id` makes a repeat harmless."""
        return self.create_from(OrderInput, orders.submit, key="order_id")

    @extend_schema(request=None)
    @action(["post"], detail=True)
    def cancel(self, request: Request, order_id: str) -> Response:
        """Frees what is not yet picked, and has what was picked put back."""
        orders.cancel(self.get_object().order_id, actor(request))
        return self.show()

    @extend_schema(request=None)
    @action(["post"], detail=True)
    def close(self, request: Request, order_id: str) -> Response:
        """Ends a short order as `CLOSED`, with what was picked."""
        shortages.close(self.get_object().order_id, actor(request))
        return self.show()

    @extend_schema(request=ReductionInput)
    @action(["post"], detail=True)
    def reduce(self, request: Request, order_id: str) -> Response:
        """Lowers the quantities of some lines. What has been picked beyond them is put back."""
        revision.reduce(self.get_object().order_id, validated(ReductionInput(), request.data)["lines"], actor(request))
        return self.show()

    @extend_schema(request=None)
    @action(["post"], detail=True)
    def release(self, request: Request, order_id: str) -> Response:
        """Ends its hold, so that what is not yet picked is picked."""
        holds.release(self.get_object().order_id, actor(request))
        return self.show()

    @extend_schema(request=None)
    @action(["post"], detail=True, url_path="already-shipped")
    def already_shipped(self, request: Request, order_id: str) -> Response:
        """For an order that is held: completes it, and takes its stock off the records."""
        holds.mark_shipped(self.get_object().order_id, actor(request))
        return self.show()

    @extend_schema(request=None)
    @action(["post"], detail=True, url_path="take-back")
    def take_back(self, request: Request, order_id: str) -> Response:
        """Its containers that came back from the exit no longer count, so a completed order is open again."""
        shipments.take_back(self.get_object().order_id, actor(request))
        return self.show()


class HeldOrders(viewsets.ViewSet):
    """Not under `/orders`, where any name could be an order's."""

    roles = UPSTREAM

    @extend_schema(request=None, responses=ReleasedSerializer)
    @action(["post"], detail=False)
    def release(self, request: Request) -> Response:
        """Releases every order that is held after a restore."""
        return Response({"released": holds.release_all(actor(request))})
