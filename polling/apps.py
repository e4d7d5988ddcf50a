from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class PollingApp(AppConfig):
    name = "polling"
    verbose_name = _("Polling")

    def ready(self) -> None:
        from django_q.signals import post_spawn

        from polling.jobs import worker_started

        post_spawn.connect(worker_started)
