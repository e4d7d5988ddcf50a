from django.urls import include, path

from polling import api
from wes_core.api.routers import Router

router = Router()
router.register("cards", api.Cards)

urlpatterns = [path("api/v1/", include(router.urls)), path("api/v1/polling", api.PollingState.as_view())]
