from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from warehouse.counts import serializers, services
from warehouse.counts.models import CountDifference, CountRecord, DifferenceStatus
from wes_core.api.access import SUPERVISORS, actor
from wes_core.api.serializers import validated
from wes_core.api.views import RecordViewSet


class Counts(RecordViewSet):
    """When containers were counted. One that no count was ever asked for or made of has no record."""

    queryset = CountRecord.objects.all()
    serializer_class = serializers.CountRecordSerializer
    lookup_field, lookup_url_kwarg = "container_id", "code"

    @extend_schema(request=serializers.CountsInput, responses={200: serializers.CountsAskedSerializer})
    def create(self, request: Request) -> Response:
        """The containers that fit all that is named are counted as they come free, one at a time at each station."""
        body = validated(serializers.CountsInput(), request.data)
        return Response({"containers": services.ask(actor(request), **body)})


class DifferenceFilter(filters.FilterSet):
    status = filters.ChoiceFilter(choices=DifferenceStatus.choices)
    container_code = filters.CharFilter("container")


class CountDifferences(RecordViewSet):
    """Differences that are too large to be booked without a supervisor, or on which three counts disagreed."""

    queryset = CountDifference.objects.all()
    serializer_class = serializers.CountDifferenceSerializer
    filterset_class = DifferenceFilter

    @extend_schema(request=None)
    @action(["post"], detail=True, roles=SUPERVISORS)
    def approve(self, request: Request, pk: str) -> Response:
        """The difference is booked."""
        services.decide(self.get_object().id, DifferenceStatus.APPROVED, actor(request))
        return self.show()

    @extend_schema(request=None)
    @action(["post"], detail=True, roles=SUPERVISORS)
    def reject(self, request: Request, pk: str) -> Response:
        """The stock stays as recorded."""
        services.decide(self.get_object().id, DifferenceStatus.REJECTED, actor(request))
        return self.show()
