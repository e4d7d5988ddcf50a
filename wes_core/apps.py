from django.apps import AppConfig
from django.db.backends.signals import connection_created
from django.db.models.signals import m2m_changed, post_migrate, pre_save
from django.utils.module_loading import autodiscover_modules
from django.utils.translation import gettext_lazy as _


class CoreConfig(AppConfig):
    name = "wes_core"
    label = "core"
    verbose_name = _("Site")

    def ready(self) -> None:
        from django.contrib.auth.models import User

        from wes_core.accounts import services
        from wes_core.db import prepared, read_only, sql  # noqa: F401  Registers the any_of lookup.

        autodiscover_modules("labels", "permissions")
        connection_created.connect(sql.set_up_session)
        connection_created.connect(read_only.watch_session)
        post_migrate.connect(services.make_groups, sender=self)
        pre_save.connect(services.end_sessions_of_inactive, sender=User)
        m2m_changed.connect(services.let_members_log_in, sender=User.groups.through)
