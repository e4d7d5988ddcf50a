from functools import partial
from typing import Any

from django.db.models import Count, Min, Prefetch
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema
from rest_framework import viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from outbound.orders.models import FINISHED, UNLISTED, Order, OrderGroup, OrderLine, OrderStatus
from outbound.orders.serializers import (
    GroupChange,
    GroupInput,
    GroupSerializer,
    OrderChange,
    OrderInput,
    OrderSerializer,
    ReductionInput,
    ReleasedSerializer,
    ReleaseInput,
)
from outbound.orders.services import groups, holds, orders, revision, scheduling, shipments, shortages
from outbound.stations.services.contents import totes_by_order
from wes_core.api.access import UPSTREAM, actor
from wes_core.api.schema import creates
from wes_core.api.serializers import validated
from wes_core.api.views import RecordViewSet, YesNoFilter


class OrderFilter(filters.FilterSet):
    held = YesNoFilter()
    group = filters.CharFilter(help_text="Only the orders of this group.")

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

    @extend_schema(request=OrderChange)
    def partial_update(self, request: Request, order_id: str) -> Response:
        """Changes the fields that are given, at any time before it ends. Its tasks follow."""
        scheduling.change_one(self.get_object().order_id, validated(OrderChange(), request.data), actor(request))
        return self.show()

    @extend_schema(request=None)
    @action(["post"], detail=True)
    def hold(self, request: Request, order_id: str) -> Response:
        """Stops its work until it is released. It keeps its stock, and what has been picked."""
        holds.hold_manually(self.get_object().order_id, actor(request))
        return self.show()

    @extend_schema(request=ReleaseInput)
    @action(["post"], detail=True)
    def release(self, request: Request, order_id: str) -> Response:
        """Ends its hold, so that what is not yet picked is picked. A release time stays, unless it is the `reason`."""
        holds.release(self.get_object().order_id, actor(request), **validated(ReleaseInput(), request.data))
        return self.show()

    @extend_schema(request=None)
    @action(["post"], detail=True, url_path="already-shipped")
    def already_shipped(self, request: Request, order_id: str) -> Response:
        """Completes an order that is held after a restore or for its source, and takes its stock off the records."""
        holds.mark_shipped(self.get_object().order_id, actor(request))
        return self.show()

    @extend_schema(request=None)
    @action(["post"], detail=True, url_path="take-back")
    def take_back(self, request: Request, order_id: str) -> Response:
        """Its containers that came back from the exit no longer count, so a completed order is open again."""
        shipments.take_back(self.get_object().order_id, actor(request))
        return self.show()


class OrderGroups(RecordViewSet):
    """Trucks, carriers and waves."""

    queryset = OrderGroup.objects.all()
    serializer_class = GroupSerializer
    lookup_field, lookup_url_kwarg = "name", "group"

    def get_serializer(self, *args: Any, **kwargs: Any) -> Any:
        """Counts the orders of a whole page at once."""
        shown = {group.name: group for group in (args[0] if args and kwargs.get("many") else args[:1])}
        for group in shown.values():
            group.due_at, group.counts = None, dict.fromkeys(OrderStatus.values, 0)
        totals = Order.objects.filter(group__any_of=shown).values_list("group", "status")
        for name, status, count, due_at in totals.annotate(Count("id"), Min("due_at")) if shown else ():
            shown[name].counts[status] = count
            if due_at and status not in FINISHED:
                shown[name].due_at = min(due_at, shown[name].due_at or due_at)
        return super().get_serializer(*args, **kwargs)

    @creates("OrderGroups", GroupInput, GroupSerializer)
    def create(self, request: Request) -> Response:
        """Adds groups, or gives those that exist this cut-off. An order that names a new group adds it too."""
        return self.create_from(GroupInput, partial(groups.store, by=actor(request)), key="name")

    @extend_schema(request=GroupChange)
    def partial_update(self, request: Request, group: str) -> Response:
        """`cut_off` is the group's own. The other fields go to the unfinished orders that it has now."""
        groups.change(self.get_object().name, validated(GroupChange(), request.data), actor(request))
        return self.show()

    @extend_schema(request=None)
    @action(["post"], detail=True)
    def hold(self, request: Request, group: str) -> Response:
        """Holds its unfinished orders, and those that join it."""
        groups.hold(self.get_object().name, actor(request))
        return self.show()

    @extend_schema(request=None)
    @action(["post"], detail=True)
    def release(self, request: Request, group: str) -> Response:
        """Ends the group's hold. An order that has another stays held."""
        groups.release(self.get_object().name, actor(request))
        return self.show()


class HeldOrders(viewsets.ViewSet):
    """Not under `/orders`, where any name could be an order's."""

    roles = UPSTREAM

    @extend_schema(request=None, responses=ReleasedSerializer)
    @action(["post"], detail=False)
    def release(self, request: Request) -> Response:
        """Releases every order that is held after a restore."""
        return Response({"released": holds.release_all(actor(request))})
