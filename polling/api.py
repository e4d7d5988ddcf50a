from typing import Any

from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from polling import serializers
from polling.models import CardHistory, IotCard
from polling.models.cards import canonical_iccid
from polling.rules.stops import ONLINE, STOPPED
from polling.services import activity, cards
from wes_core.api.access import SUPERVISORS, UPSTREAM, actor
from wes_core.api.schema import creates
from wes_core.api.serializers import validated
from wes_core.api.views import RecordViewSet, YesNoFilter

accepted = extend_schema(request=None, responses={202: serializers.CardSerializer})


class CardFilter(filters.FilterSet):
    carrier = filters.CharFilter()
    device_code = filters.CharFilter("device")
    network_status = filters.ChoiceFilter(choices=[(status, status) for status in (STOPPED, ONLINE)])
    stopped_by = filters.CharFilter()
    polling_enabled = YesNoFilter()


class Cards(RecordViewSet):
    queryset = IotCard.objects.all()
    serializer_class = serializers.CardSerializer
    filterset_class = CardFilter
    lookup_field = "iccid"

    def find(self, field: str, keys: list[Any]) -> dict[Any, Any]:
        """In either case. The exact spelling comes first, since an earlier release may have stored both."""
        found = super().find(field, [*keys, *map(canonical_iccid, keys)])
        return {key: card for key in keys if (card := found.get(key) or found.get(canonical_iccid(key)))}

    @creates("Cards", serializers.CardInput, serializers.CardSerializer)
    def create(self, request: Request) -> Response:
        """One card, or an array that is created all or nothing."""
        return self.create_from(serializers.CardInput, cards.create, key="iccid")

    @extend_schema(request=serializers.CardChangeInput)
    def partial_update(self, request: Request, iccid: str) -> Response:
        """Changes the fields that are given. Null clears the device, the limit or the expiry."""
        cards.change(self.get_object().iccid, validated(serializers.CardChangeInput(), request.data))
        return self.show()

    @extend_schema(responses={200: serializers.CardSerializer})
    def destroy(self, request: Request, iccid: str) -> Response:
        """Removes the card from Berthline, and answers with it as it was. The carrier is not told."""
        last_seen = self.show()
        cards.delete([self.get_object().iccid], actor(request))
        return last_seen

    @accepted
    @action(["post"], detail=True)
    def check(self, request: Request, iccid: str) -> Response:
        """Puts the card at the head of its queues."""
        cards.check_now(self.get_object().iccid)
        return self.show(202)

    @accepted
    @action(["post"], detail=True, roles=SUPERVISORS)
    def stop(self, request: Request, iccid: str) -> Response:
        """Its device, if it has one, finishes its work first. No rule will resume the card."""
        cards.stop(self.get_object().iccid, actor(request))
        return self.show(202)

    @accepted
    @action(["post"], detail=True, roles=SUPERVISORS)
    def resume(self, request: Request, iccid: str) -> Response:
        cards.resume(self.get_object().iccid, actor(request))
        return self.show(202)

    @extend_schema(responses=serializers.CardHistorySerializer(many=True), filters=False)
    @action(["get"], detail=True)
    def history(self, request: Request, iccid: str) -> Response:
        page: Any = self.paginate_queryset(CardHistory.objects.filter(iccid=self.get_object().iccid))
        return self.get_paginated_response(serializers.CardHistorySerializer(page, many=True).data)


class PollingState(APIView):
    roles = UPSTREAM

    @extend_schema(responses=serializers.PollingStateSerializer)
    def get(self, request: Request) -> Response:
        """Each queue's depth, lateness and success rate."""
        return Response(serializers.PollingStateSerializer(activity.state()).data)
