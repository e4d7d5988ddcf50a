from django.urls import path

from wes_site.engine.health import healthz

urlpatterns = [path("healthz", healthz)]
