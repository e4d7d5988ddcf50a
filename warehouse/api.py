from django.core import signing
from django.db.models import Prefetch
from django.utils.translation import gettext as _
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema
from rest_framework import viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from warehouse import serializers
from warehouse.models import Adjustment, Block, Container, Location, Path, Stock
from warehouse.services import blocks, containers, totals
from wes_core.api.access import SUPERVISORS, UPSTREAM, actor
from wes_core.api.pagination import public_address, refuse_unknown_parameters
from wes_core.api.schema import creates
from wes_core.api.serializers import validated
from wes_core.api.views import RecordViewSet, YesNoFilter
from wes_core.errors import BadInput


class Locations(RecordViewSet):
    queryset = Location.objects.all()
    serializer_class = serializers.LocationSerializer
    filterset_fields = ["kind", "zone"]
    lookup_field = "code"


class Paths(RecordViewSet):
    """The ways between locations that vehicles drive, with what each type of vehicle must observe on them."""

    queryset = Path.objects.all()
    serializer_class = serializers.PathSerializer


class Blocks(RecordViewSet):
    """Locations, zones and paths that work is planned around. Steps that are under way go on."""

    roles = SUPERVISORS
    queryset = Block.objects.all()
    serializer_class = serializers.BlockSerializer

    @extend_schema(request=serializers.BlockInput, responses=dict.fromkeys([200, 201], serializers.BlockSerializer))
    def create(self, request: Request) -> Response:
        block, is_new = blocks.place(validated(serializers.BlockInput(), request.data), actor(request))
        return Response(self.get_serializer(block).data, 201 if is_new else 200)

    def destroy(self, request: Request, pk: str) -> Response:
        blocks.lift(self.get_object().id, actor(request))
        return Response(status=204)


class ContainerFilter(filters.FilterSet):
    location = filters.CharFilter()
    sku = filters.CharFilter("stock__sku", distinct=True)
    held = YesNoFilter()


class Containers(RecordViewSet):
    queryset = Container.objects.prefetch_related(Prefetch("stock", Stock.objects.order_by("id")))
    serializer_class = serializers.ContainerSerializer
    filterset_class = ContainerFilter
    lookup_field = "code"

    @creates("Containers", serializers.ArrivalInput, serializers.ContainerSerializer)
    def create(self, request: Request) -> Response:
        """A container arrives at an entry. Without `put_away`, it stays there until you create an `inbound` task."""
        return self.create_from(serializers.ArrivalInput, containers.arrive, key="code")

    @extend_schema(
        request=serializers.AdjustmentInput, responses=dict.fromkeys([200, 201], serializers.AdjustmentSerializer)
    )
    @action(["post"], detail=True)
    def adjust(self, request: Request, code: str) -> Response:
        """Corrects the stock. The orders that this touches are allocated again."""
        code, body = self.get_object().code, validated(serializers.AdjustmentInput(), request.data)
        status = 201 if containers.adjust(code, body, actor(request)) else 200
        return Response(serializers.AdjustmentSerializer(Adjustment.objects.get(ref=body["ref"])).data, status)

    @extend_schema(request=serializers.ContainerTypeInput)
    @action(["post"], detail=True, url_path="set-type")
    def set_type(self, request: Request, code: str) -> Response:
        """Locations and vehicles that name types take only containers of those."""
        body = validated(serializers.ContainerTypeInput(), request.data)
        containers.set_types({self.get_object().code: body["type"]}, actor(request))
        return self.show()

    @extend_schema(request=serializers.HoldInput)
    @action(["post"], detail=True)
    def hold(self, request: Request, code: str) -> Response:
        """Held stock is neither allocated nor shipped."""
        containers.hold(
            self.get_object().code, validated(serializers.HoldInput(), request.data)["reason"], actor(request)
        )
        return self.show()

    @extend_schema(request=None)
    @action(["post"], detail=True)
    def release(self, request: Request, code: str) -> Response:
        containers.release(self.get_object().code, actor(request))
        return self.show()


CURSORS = signing.Signer(salt="stock")


class StockTotals(viewsets.ViewSet):
    roles = UPSTREAM

    @extend_schema(parameters=[serializers.StockQuery], responses=serializers.StockTotalsSerializer)
    def list(self, request: Request) -> Response:
        """Totals by SKU and batch. Add each `stock.changed` after `as_of_seq` to get the stock as it is now."""
        shape = serializers.StockQuery()
        refuse_unknown_parameters(request, list(shape.fields))
        query = validated(shape, request.query_params.dict())
        if "after" in query:
            query["after"] = _bookmark(query["after"])
        as_of_seq, rows, mark = totals.page(**query)
        following = mark and replace_query_param(public_address(request), "after", CURSORS.sign_object(mark))
        return Response(
            serializers.StockTotalsSerializer({"as_of_seq": as_of_seq, "results": rows, "next": following}).data
        )


def _bookmark(cursor: str) -> totals.Bookmark:
    try:
        return totals.Bookmark(*CURSORS.unsign_object(cursor))
    except signing.BadSignature:
        raise BadInput("invalid", _("This is no cursor of a stock listing. Follow the link in `next`.")) from None
