from typing import Any

from django.urls import include, path

from outbound.deliveries import api, receipts, views
from wes_core.api.routers import Router

router = Router()
router.register("delivery/handovers", api.Handovers)
router.register("delivery", api.Delivery, basename="delivery")

urlpatterns: list[Any] = [
    path("api/v1/", include(router.urls)),
    path("deliveries", views.page, name="delivery-board"),
    path("deliveries/state", views.state, name="delivery-state"),
    path("deliveries/start", views.start, name="delivery-board-start"),
    path("deliveries/call", views.call, name="delivery-board-call"),
    path("deliveries/handover", views.hand_over, name="delivery-board-handover"),
    path("deliveries/approve", views.approve, name="delivery-board-approve"),
    path("deliveries/return", views.take_back, name="delivery-board-return"),
    path("deliveries/next-trip", views.next_trip, name="delivery-board-next-trip"),
    path("deliveries/receipts/<str:number>", receipts.page, name="delivery-receipt"),
    path("deliveries/withdraw", views.withdraw, name="delivery-board-withdraw"),
]
websocket_urlpatterns: list[Any] = []
