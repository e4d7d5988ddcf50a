from typing import Any

from django.contrib import admin
from django.http import HttpResponse
from django.urls import include, path, re_path
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerView
from rest_framework.negotiation import DefaultContentNegotiation

from dispatch import api as dispatch
from ordersync import urls as ordersync
from outbound.deliveries import urls as deliveries
from outbound.orders import api as orders
from polling import urls as polling
from wes_site.core.http import problems
from wes_site.core.http.routers import Router
from wes_site.core.http.sockets import NoSuchSocket
from wes_site.dashboard import views as dashboard
from wes_site.dashboard.consumers import FloorStream
from wes_site.engine.health import healthz
from wes_site.events import api as events
from wes_site.events.consumers import EventStream
from wes_site.warehouse import api as warehouse

api = Router()
api.register("orders", orders.Orders)
api.register("tasks", dispatch.Tasks)
api.register("containers", dispatch.Containers)
api.register("locations", warehouse.Locations)
api.register("blocks", warehouse.Blocks)
api.register("archived-tasks", dispatch.ArchivedTasks)
api.register("devices", dispatch.Devices)
api.register("reports", dispatch.Reports, basename="reports")
api.register("site", dispatch.SiteState, basename="site")
api.register("alarms", events.Alarms)
api.register("events", events.Events)

urlpatterns = [
    path("api/v1/", include(api.urls)),
    path(
        "api/v1/schema", SpectacularAPIView.as_view(content_negotiation_class=DefaultContentNegotiation), name="schema"
    ),
    path("api/v1/docs", SpectacularSwaggerView.as_view(url_name="schema"), name="api-docs"),
    path("healthz", healthz),
    path("", dashboard.dashboard, name="dashboard"),
    path("dashboard/layout", dashboard.floor_plan, name="floor-plan"),
    path("dashboard/pause", dashboard.pause, name="pause"),
    *deliveries.urlpatterns,
    *ordersync.urlpatterns,
    *polling.urlpatterns,
    path("favicon.ico", lambda request: HttpResponse(status=204)),
    path("admin/", admin.site.urls),
]

websocket_urlpatterns: list[Any] = [
    re_path(r"^ws/events$", EventStream.as_asgi()),  # type: ignore[arg-type]
    re_path(r"^ws/floor$", FloorStream.as_asgi()),  # type: ignore[arg-type]
    *deliveries.websocket_urlpatterns,
    re_path("", NoSuchSocket.as_asgi()),  # type: ignore[arg-type]
]

handler400 = problems.bad_request
handler404 = problems.not_found
handler500 = problems.server_error
