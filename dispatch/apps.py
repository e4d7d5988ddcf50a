from django.apps import AppConfig
from django.db.models.signals import post_migrate
from django.utils.translation import gettext_lazy as _


class DispatchConfig(AppConfig):
    name = "dispatch"
    verbose_name = _("Dispatch")

    def ready(self) -> None:
        from dispatch import pg_maintenance, receivers  # noqa: F401

        post_migrate.connect(pg_maintenance.set_up, sender=self)
