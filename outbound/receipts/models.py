from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from dispatch.models import Task
from dispatch.models.tasks import UNINDEXED
from outbound.orders.models import OUTLIVES_ARCHIVING
from warehouse.models import Container, Location
from wes_core import limits
from wes_core.db.fields import optional_text

TASK_ORIGIN = "receipt"


class ReceiptStatus(models.TextChoices):
    OPEN = "OPEN", _("Open")
    COMPLETED = "COMPLETED", _("Completed")
    CLOSED = "CLOSED", _("Closed short")
    CANCELED = "CANCELED", _("Cancelled")


class Receipt(models.Model):
    """Goods that have come in loose, and are to go into containers at a station."""

    ref = models.CharField(_("reference"), max_length=limits.CODE_LENGTH, unique=True)
    fingerprint = models.CharField(max_length=64, editable=False)
    end_point = models.ForeignKey(Location, models.PROTECT, verbose_name=_("end point"), **UNINDEXED)
    # Where its goods are: the `end_point`, or else the station to which its first container was sent.
    station = models.ForeignKey(Location, models.PROTECT, verbose_name=_("station"), **UNINDEXED)
    status = models.CharField(_("status"), max_length=10, choices=ReceiptStatus, default=ReceiptStatus.OPEN)
    created_at = models.DateTimeField(_("created"))
    finished_at = models.DateTimeField(_("finished"), null=True, blank=True)

    class Meta:
        verbose_name = _("goods receipt")
        verbose_name_plural = _("goods receipts")
        indexes = [models.Index(fields=["status", "id"], name="receipts_by_status")]

    def __str__(self) -> str:
        return self.ref


class ReceiptLine(models.Model):
    receipt = models.ForeignKey(
        Receipt, models.CASCADE, related_name="lines", db_index=False, verbose_name=_("goods receipt")
    )
    line_no = models.PositiveIntegerField(_("number"))
    sku = models.CharField(_("SKU"), max_length=limits.CODE_LENGTH)
    batch = optional_text(_("batch"))
    expires_at = models.DateTimeField(_("expires"), null=True, blank=True)
    qty = models.PositiveIntegerField(_("quantity"))
    put_qty = models.PositiveBigIntegerField(_("put in"), default=0)
    container = models.ForeignKey(Container, models.PROTECT, verbose_name=_("container"), **UNINDEXED)
    full_containers = models.JSONField(default=list, editable=False)  # They took no more of it.
    # The latest visit that had a PUT for it.
    task = models.ForeignKey(Task, models.DO_NOTHING, verbose_name=_("task"), **OUTLIVES_ARCHIVING)
    # More of it is expected. It ends with all put in, on the picker's word that no more came, or with its receipt.
    is_open = models.BooleanField(_("open"), default=True)

    class Meta:
        verbose_name = _("receipt line")
        verbose_name_plural = _("receipt lines")
        ordering = ["receipt_id", "line_no"]
        constraints = [models.UniqueConstraint(fields=["receipt", "line_no"], name="one_receipt_line_per_number")]
        indexes = [models.Index(fields=["receipt"], condition=Q(is_open=True), name="open_receipt_lines")]

    def __str__(self) -> str:
        return f"{self.qty} × {self.sku}"
