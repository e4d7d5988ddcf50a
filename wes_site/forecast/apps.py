from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class ForecastConfig(AppConfig):
    name = "wes_site.forecast"
    verbose_name = _("Forecast")
