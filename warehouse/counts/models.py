from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from wes_core import limits


class CountRecord(models.Model):
    """When a container was last counted, and whether a count is wanted."""

    container = models.OneToOneField(
        "warehouse.Container",
        models.CASCADE,
        primary_key=True,
        related_name="count_record",
        verbose_name=_("container"),
    )
    asked_at = models.DateTimeField(_("count asked for"), null=True, blank=True)
    sent_at = models.DateTimeField(_("last sent to be counted"), null=True, blank=True)
    counted_at = models.DateTimeField(_("last counted"), null=True, blank=True)

    class Meta:
        verbose_name = _("container count")
        verbose_name_plural = _("container counts")
        indexes = [models.Index(fields=["asked_at"], condition=Q(asked_at__isnull=False), name="counts_asked_for")]

    def __str__(self) -> str:
        return self.container_id


class DifferenceStatus(models.TextChoices):
    OPEN = "OPEN", _("Awaits a supervisor")
    APPROVED = "APPROVED", _("Approved")
    REJECTED = "REJECTED", _("Rejected")
    SUPERSEDED = "SUPERSEDED", _("Overtaken by a later change")


class CountDifference(models.Model):
    """What counts found, where that changes the stock only on a supervisor's word."""

    container = models.ForeignKey("warehouse.Container", models.PROTECT, related_name="+", verbose_name=_("container"))
    sku = models.CharField(_("SKU"), max_length=limits.CODE_LENGTH)
    batch = models.CharField(_("batch"), max_length=limits.CODE_LENGTH, blank=True)
    by_batch = models.BooleanField(_("counted by batch"), default=False)
    recorded = models.PositiveBigIntegerField(_("recorded"))
    counted = models.PositiveIntegerField(_("counted"))
    counts = models.JSONField(_("all counts"))
    counted_by = models.CharField(_("counted by"), max_length=200, blank=True)
    status = models.CharField(_("status"), max_length=10, choices=DifferenceStatus, default=DifferenceStatus.OPEN)
    decided_by = models.CharField(_("decided by"), max_length=200, blank=True)
    created_at = models.DateTimeField(_("created"))

    class Meta:
        verbose_name = _("count difference")
        verbose_name_plural = _("count differences")

    def __str__(self) -> str:
        return f"{self.sku} ({self.container_id}): {self.recorded} → {self.counted}"

    @property
    def alarm_subject(self) -> str:
        return f"count_difference:{self.id}"
