from django.db import models
from django.utils.translation import gettext_lazy as _

import wes_core.accounts.models
import wes_core.audit.models  # noqa: F401  # They belong to this app.
from wes_core import limits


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


class PrunedKey(models.Model):
    """What is left of a pruned record. It keeps the record from being created again, so it is never pruned itself."""

    TASK, ORDER = "task", "order"

    kind = models.CharField(max_length=10)
    key = models.CharField(max_length=limits.CODE_LENGTH)
    fingerprint = models.CharField(max_length=64, blank=True)
    was_canceled = models.BooleanField(default=False)

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["kind", "key"], name="pruned_once")]

    def __str__(self) -> str:
        return self.key
