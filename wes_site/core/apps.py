from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class CoreConfig(AppConfig):
    name = "wes_site.core"
    verbose_name = _("Site")

    def ready(self) -> None:
        from wes_site.core import queries  # noqa: F401  Registers the any_of lookup.
