from django.db import models
from django.utils.translation import gettext_lazy as _

from wes_core import limits


class ArchivedTask(models.Model):
    """A task that ended long ago, out of the engine's way."""

    id = models.BigIntegerField(_("task"), primary_key=True)
    ref = models.CharField(_("reference"), max_length=limits.CODE_LENGTH, null=True, blank=True, unique=True)
    fingerprint = models.CharField(max_length=64, editable=False)
    container_code = models.CharField(_("container"), max_length=limits.CODE_LENGTH, db_index=True)
    finished_at = models.DateTimeField(_("finished"))
    record = models.JSONField(_("the task and its steps"))  # As the API showed it.
    commands = models.JSONField(_("commands"))

    class Meta:
        verbose_name = _("archived task")
        verbose_name_plural = _("archived tasks")

    def __str__(self) -> str:
        return str(self.id)


class ArchivedTaskOrder(models.Model):
    """An order that an archived task served. One visit may serve several."""

    task = models.ForeignKey(ArchivedTask, models.CASCADE, related_name="orders")
    order_id = models.CharField(_("order"), max_length=limits.CODE_LENGTH, db_index=True)

    class Meta:
        verbose_name = _("order served")
        verbose_name_plural = _("orders served")

    def __str__(self) -> str:
        return self.order_id
