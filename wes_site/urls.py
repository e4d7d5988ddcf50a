from typing import Any

from django.contrib import admin
from django.http import HttpResponse
from django.urls import include, path, re_path
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerView
from rest_framework.negotiation import DefaultContentNegotiation

from dispatch import api as dispatch
from dispatch.adapters.http import Reports
from ordersync import urls as ordersync
from outbound.deliveries import urls as deliveries
from outbound.orders import api as orders
from outbound.receipts import api as receipts
from outbound.stations import api as stations
from polling import urls as polling
from warehouse import api as warehouse
from warehouse.counts import api as counts
from warehouse.products import api as products
from warehouse.products import urls as product_pictures
from wes_core.api import problems
from wes_core.api.routers import Router
from wes_core.api.sockets import NoSuchSocket
from wes_core.events import api as events
from wes_core.events.consumers import EventStream
from wes_site.dashboard import urls as dashboard
from wes_site.forecast import api as forecasts
from wes_site.runtime import urls as runtime
from wes_site.setup import urls as setup

api = Router()
api.register("orders", orders.Orders)
api.register("held-orders", orders.HeldOrders, basename="held-orders")
api.register("order-groups", orders.OrderGroups)
api.register("totes", stations.Totes)
api.register("put-backs", stations.PutBacks)
api.register("tasks", dispatch.Tasks)
api.register("containers", dispatch.Containers)
api.register("stock", warehouse.StockTotals, basename="stock")
api.register("receipts", receipts.Receipts)
api.register("counts", counts.Counts)
api.register("count-differences", counts.CountDifferences)
api.register("skus", products.Skus)
api.register("locations", warehouse.Locations)
api.register("paths", warehouse.Paths)
api.register("blocks", warehouse.Blocks)
api.register("archived-tasks", dispatch.ArchivedTasks)
api.register("devices", dispatch.Devices)
api.register("reports", Reports, basename="reports")
api.register("site", dispatch.SiteState, basename="site")
api.register("forecasts", forecasts.Forecasts)
api.register("alarms", events.Alarms)
api.register("events", events.Events)

urlpatterns = [
    path("api/v1/", include(api.urls)),
    path(
        "api/v1/schema", SpectacularAPIView.as_view(content_negotiation_class=DefaultContentNegotiation), name="schema"
    ),
    path("api/v1/docs", SpectacularSwaggerView.as_view(url_name="schema"), name="api-docs"),
    path("i18n/", include("django.conf.urls.i18n")),
    *runtime.urlpatterns,
    *dashboard.urlpatterns,
    *setup.urlpatterns,
    *product_pictures.urlpatterns,
    *deliveries.urlpatterns,
    *ordersync.urlpatterns,
    *polling.urlpatterns,
    path("favicon.ico", lambda request: HttpResponse(status=204)),
    path("admin/", admin.site.urls),
]

websocket_urlpatterns: list[Any] = [
    re_path(r"^ws/events$", EventStream.as_asgi()),  # type: ignore[arg-type]
    *dashboard.websocket_urlpatterns,
    *deliveries.websocket_urlpatterns,
    re_path("", NoSuchSocket.as_asgi()),  # type: ignore[arg-type]
]

handler400 = problems.bad_request
handler404 = problems.not_found
handler500 = problems.server_error
