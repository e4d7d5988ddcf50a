from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class OrderSyncConfig(AppConfig):
    name = "ordersync"
    verbose_name = _("Order sync")

    def ready(self) -> None:
        from ordersync import receivers  # noqa: F401
