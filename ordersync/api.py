from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from ordersync.models import OrderSource, Slice
from ordersync.serializers import OrderSourceSerializer, SliceSerializer, SpanInput, TriggerSerializer
from ordersync.services import sync
from wes_core.api.access import SUPERVISORS, actor
from wes_core.api.serializers import validated
from wes_core.api.views import RecordViewSet


class OrderSources(RecordViewSet):
    queryset = OrderSource.objects.all()
    serializer_class = OrderSourceSerializer
    lookup_field = "code"

    @extend_schema(request=None, responses=TriggerSerializer)
    @action(["post"], detail=True)
    def trigger(self, request: Request, code: str) -> Response:
        """Starts the next slice, or the parts that failed, unless work is in progress or nothing is due."""
        return Response({"outcome": sync.trigger(self.get_object().code, actor(request))})

    @extend_schema(responses=SliceSerializer(many=True))
    @action(["get"], detail=True)
    def slices(self, request: Request, code: str) -> Response:
        """Oldest first. Each starts where the one before it ends."""
        return self._list_slices(is_reread=False)

    @extend_schema(methods=["get"], responses=SliceSerializer(many=True))
    @extend_schema(methods=["post"], request=SpanInput, responses={202: SliceSerializer})
    @action(["get", "post"], detail=True, roles=SUPERVISORS)
    def rereads(self, request: Request, code: str) -> Response:
        """Past spans that are read again, beside the slices."""
        if request.method != "POST":
            return self._list_slices(is_reread=True)
        started = sync.reread(self.get_object().code, actor(request), **validated(SpanInput(), request.data))
        return Response(SliceSerializer(Slice.objects.with_parts().get(pk=started.pk)).data, 202)

    def _list_slices(self, is_reread: bool) -> Response:
        page = self.paginate_queryset(self.get_object().slices.filter(is_reread=is_reread).with_parts())
        return self.get_paginated_response(SliceSerializer(page, many=True).data)
