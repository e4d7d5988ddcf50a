from django.db import models
from django.utils.translation import gettext_lazy as _

import wes_core.accounts.models
import wes_core.audit.models  # noqa: F401  # They belong to this app.


class WorkerHeartbeat(models.Model):
    """When the workers of a queue last finished a job."""

    name = models.CharField(_("name"), primary_key=True, max_length=30)
    at = models.DateTimeField(_("time"))

    class Meta:
        db_table = "core_pulse"
        verbose_name = _("worker heartbeat")
        verbose_name_plural = _("worker heartbeats")

    def __str__(self) -> str:
        return self.name
