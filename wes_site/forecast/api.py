from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from wes_core.api.access import actor
from wes_core.api.serializers import validated
from wes_core.api.views import RecordViewSet
from wes_site.forecast import services
from wes_site.forecast.models import Forecast
from wes_site.forecast.serializers import ForecastSerializer, WhatIfInput


class Forecasts(RecordViewSet):
    """The open work, played to its end. The last 200 that were asked for are kept, and the last 10 renewals."""

    queryset = Forecast.objects.all()
    serializer_class = ForecastSerializer
    filterset_fields = ["status"]
    lookup_url_kwarg = "forecast_id"

    @extend_schema(request=WhatIfInput, responses={202: ForecastSerializer})
    def create(self, request: Request) -> Response:
        """Asks for a forecast, and with a body for a what-if. It changes nothing. Read it until it has ended."""
        forecast = services.ask(validated(WhatIfInput(), request.data), actor(request))
        return Response(self.get_serializer(forecast).data, 202)
