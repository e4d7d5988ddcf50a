from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema
from rest_framework import viewsets
from rest_framework.decorators import action
from rest_framework.mixins import ListModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from wes_core.api.access import SUPERVISORS, UPSTREAM, actor
from wes_core.api.pagination import CURSOR
from wes_core.api.serializers import shorten, validated
from wes_core.api.views import IdFilter, RecordViewSet, YesNoFilter
from wes_core.errors import BadInput
from wes_core.events import cursors, services
from wes_core.events.models import Alarm, Event
from wes_core.events.serializers import AlarmSerializer, EventSerializer
from wes_core.events.webhooks.rules import is_wanted
from wes_core.labels import ALARM_KINDS, EVENT_TYPES


class EventFilter(filters.FilterSet):
    type = filters.CharFilter(method="of_type", help_text="One type, or with a star all that start alike: `order.*`.")

    def of_type(self, events: QuerySet[Event], name: str, wanted: str) -> QuerySet[Event]:
        if not (types := [known for known in EVENT_TYPES if is_wanted(known, [wanted])]):
            raise BadInput("invalid", _("No event has the type %(type)s.") % {"type": shorten(wanted)})
        return events.filter(type__in=types)


class Events(ListModelMixin, viewsets.GenericViewSet):
    """Everything that happened, in order. Pass the last `seq` that you have as `after`."""

    roles = UPSTREAM
    queryset = Event.objects.all()
    serializer_class = EventSerializer
    filterset_class = EventFilter

    def list(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        answer = super().list(request, *args, **kwargs)
        if (after := request.query_params.get("after")) is not None:
            cursors.require_known_cursor(validated(CURSOR, after))  # Afterwards, so that pruning in between is caught.
        return answer


class AlarmFilter(filters.FilterSet):
    open = YesNoFilter("closed_at", "isnull")
    task_id = IdFilter()
    kind = filters.ChoiceFilter(choices=lambda: [(kind, kind) for kind in sorted(ALARM_KINDS)])

    class Meta:
        model = Alarm
        fields = ["device_code"]


class Alarms(RecordViewSet):
    queryset = Alarm.objects.all()
    serializer_class = AlarmSerializer
    filterset_class = AlarmFilter
    lookup_url_kwarg = "alarm_id"

    @extend_schema(request=None)
    @action(["post"], detail=True, roles=SUPERVISORS)
    def acknowledge(self, request: Request, alarm_id: str) -> Response:
        """Records who has seen it. An alarm closes when its cause is gone; a mere notice closes now."""
        services.acknowledge(self.get_object().pk, actor(request))
        return self.show()
