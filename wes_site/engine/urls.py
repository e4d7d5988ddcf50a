from django.urls import path

from wes_site.engine.health import healthz
from wes_site.engine.metrics import metrics

urlpatterns = [path("healthz", healthz), path("metrics", metrics)]
