from django.db import models
from django.utils.translation import gettext_lazy as _

from warehouse.models import Container
from wes_core import limits
from wes_core.db.fields import between

TASK_ORIGIN = "automatic_outbound"
DEFAULT_INTERVAL_S = 300
LONGEST_INTERVAL_S = 7 * 86_400


class AutomaticOutbound(models.Model):
    """The one row."""

    enabled = models.BooleanField(
        _("enabled"), default=False, help_text=_("Stored containers whose stock is all due leave by themselves.")
    )
    interval_s = models.PositiveIntegerField(
        _("check every (s)"), default=DEFAULT_INTERVAL_S, validators=between(1, LONGEST_INTERVAL_S)
    )
    queued_at = models.DateTimeField(null=True, editable=False)
    checked_at = models.DateTimeField(_("last check"), null=True, editable=False)

    class Meta:
        verbose_name = verbose_name_plural = _("automatic outbound")
        constraints = [models.CheckConstraint(condition=models.Q(id=1), name="one_automatic_outbound")]

    def __str__(self) -> str:
        return str(_("Automatic outbound"))


class Shipment(models.Model):
    """A container that a check sent out. The row lasts until its task has ended."""

    container = models.OneToOneField(
        Container, models.CASCADE, primary_key=True, related_name="+", verbose_name=_("container")
    )
    # Not a foreign key, because finished tasks are archived.
    task_id = models.BigIntegerField(_("task"))
    exit = models.CharField(_("exit"), max_length=limits.CODE_LENGTH)
    created_at = models.DateTimeField(_("created"))

    class Meta:
        verbose_name = _("automatic shipment")
        verbose_name_plural = _("automatic shipments under way")

    def __str__(self) -> str:
        return f"{self.container_id} → {self.exit}"
