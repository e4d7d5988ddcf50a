from typing import Any

from django.urls import path, re_path

from wes_site.dashboard.cut_offs import views as cut_offs
from wes_site.dashboard.floor import views
from wes_site.dashboard.floor.consumers import FloorStream
from wes_site.dashboard.forecast.views import forecast
from wes_site.dashboard.handheld import urls as handheld
from wes_site.dashboard.handheld.consumers import HandheldStream
from wes_site.dashboard.report.views import report
from wes_site.dashboard.waiting import urls as waiting

urlpatterns = [
    path("", views.dashboard, name="dashboard"),
    path("dashboard/layout", views.floor_plan, name="floor-plan"),
    path("dashboard/details", views.details, name="floor-details"),
    path("dashboard/search", views.search, name="floor-search"),
    path("dashboard/pause", views.pause, name="pause"),
    path("forecast", forecast, name="forecast"),
    path("report", report, name="shift-report"),
    path("cut-offs", cut_offs.board, name="cut-offs"),
    *handheld.urlpatterns,
    *waiting.urlpatterns,
]
websocket_urlpatterns: list[Any] = [
    re_path(r"^ws/floor$", FloorStream.as_asgi()),  # type: ignore[arg-type]
    re_path(r"^ws/handheld$", HandheldStream.as_asgi()),  # type: ignore[arg-type]
]
