from typing import Any

from django.urls import path

from wes_site.dashboard.waiting import api, views
from wes_site.dashboard.waiting.fixes.views import fix
from wes_site.dashboard.waiting.timelines import views as timelines

urlpatterns: list[Any] = [
    path("waiting", views.waiting, name="waiting"),
    path("waiting/lines/<path:line_no>", views.delivery_line, name="line-waiting"),
    path("alarms", views.alarms, name="alarms"),
    path("find", views.find, name="find"),
    path("fix/<slug:action>", fix, name="fix"),
    path("orders/<path:order_id>", timelines.order, name="order-timeline"),
    path("containers/<path:code>", timelines.container, name="container-timeline"),
    path("tasks/<str:task_id>", timelines.task, name="task-timeline"),
    path("api/v1/waiting", api.WaitingGroups.as_view()),
    path("api/v1/waiting/orders/<path:order_id>", api.WaitingOrder.as_view()),
    path("api/v1/waiting/tasks/<str:task_id>", api.WaitingTask.as_view()),
    path("api/v1/waiting/containers/<path:code>", api.WaitingContainer.as_view()),
    path("api/v1/waiting/lines/<path:line_no>", api.WaitingLine.as_view()),
]
