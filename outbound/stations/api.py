from django.http import Http404
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema
from rest_framework import viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from outbound.stations.models import PutBack, Tote
from outbound.stations.serializers import ConfirmationInput, PutBackSerializer, ToteSerializer
from outbound.stations.services import put_backs, totes
from wes_core.api.access import UPSTREAM, actor
from wes_core.api.serializers import validated
from wes_core.api.views import RecordViewSet, YesNoFilter


class Totes(viewsets.GenericViewSet):
    roles = UPSTREAM
    queryset = Tote.objects.all()
    serializer_class = ToteSerializer
    lookup_field, lookup_value_regex = "code", ".+"

    def retrieve(self, request: Request, code: str) -> Response:
        """What is in it, for packing. A tote is used again and again, and this tells of its latest use."""
        if not (tote := Tote.objects.filter(code__any_of=[code]).order_by("id").last()):
            raise Http404
        return Response(ToteSerializer(totes.describe(tote)).data)


class PutBackFilter(filters.FilterSet):
    open = YesNoFilter("finished_at", "isnull")
    order_id = filters.CharFilter("order__order_id")


class PutBacks(RecordViewSet):
    queryset = PutBack.objects.select_related("order", "tote")
    serializer_class = PutBackSerializer
    filterset_class = PutBackFilter

    @extend_schema(request=ConfirmationInput)
    @action(["post"], detail=True)
    def confirm(self, request: Request, pk: str) -> Response:
        """A person has put the goods back. They are counted into stock, as old as they were."""
        put_backs.confirm(self.get_object().id, actor(request), **validated(ConfirmationInput(), request.data))
        return self.show()
