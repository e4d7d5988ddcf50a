from django.urls import path

from wes_site.dashboard.handheld import views

urlpatterns = [
    path("handheld", views.station, name="handheld"),
    path("handheld/receive", views.station, {"is_receiving": True}, name="handheld-receive"),
    path("handheld/receive-here", views.receive_here, name="handheld-receive-here"),
    path("handheld/found", views.found, name="handheld-found"),
    path("handheld/exits", views.exits, name="handheld-exits"),
    path("handheld/labels", views.label_sheet, name="handheld-labels"),
    path("handheld/presence", views.presence, name="handheld-presence"),
    path("handheld/tote-full", views.tote_full, name="handheld-tote-full"),
    path("handheld/scan", views.scan, name="handheld-scan"),
    path("handheld/finish", views.finish, name="handheld-finish"),
    path("handheld/missing", views.missing, name="handheld-missing"),
    path("handheld/take", views.take, name="handheld-take"),
]
