from django.urls import include, path

from ordersync.api import OrderSources
from wes_core.api.routers import Router
from wes_core.events.webhooks.api import Webhooks

api = Router()
api.register("order-sources", OrderSources)
api.register("webhooks", Webhooks)

urlpatterns = [path("api/v1/", include(api.urls))]
