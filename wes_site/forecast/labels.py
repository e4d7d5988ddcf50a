"""How people read this app's alarms."""

from django.utils.translation import gettext_lazy as _

from wes_core import labels

labels.register(alarms={"order_at_risk": _("Orders at risk"), "forecast_failing": _("Forecasts fail")})
