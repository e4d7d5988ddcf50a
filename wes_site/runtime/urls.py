from django.urls import path

from wes_site.runtime.health import healthz
from wes_site.runtime.metrics import metrics

urlpatterns = [path("healthz", healthz), path("metrics", metrics)]
