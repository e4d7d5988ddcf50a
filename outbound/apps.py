from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class OutboundConfig(AppConfig):
    name = "outbound"
    verbose_name = _("Outbound")

    def ready(self) -> None:
        from outbound.deliveries import receivers as delivery_receivers  # noqa: F401
        from outbound.deliveries.services import ownership
        from outbound.orders import receivers  # noqa: F401

        ownership.register()
