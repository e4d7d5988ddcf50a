from typing import Any

from django.db import models
from django.db.models import F, Q
from django.utils.translation import gettext_lazy as _

from dispatch.models import Step, Task
from dispatch.models.tasks import UNINDEXED
from warehouse.models import Container, Location
from wes_core import limits
from wes_core.db.fields import optional_text

TASK_ORIGIN = "order"
OUTLIVES_ARCHIVING: dict[str, Any] = {**UNINDEXED, "db_constraint": False}


class OrderStatus(models.TextChoices):
    OPEN = "OPEN", _("Open")
    SHORT = "SHORT", _("Short of stock")
    COMPLETED = "COMPLETED", _("Completed")
    CANCELED = "CANCELED", _("Cancelled")


class HoldReason(models.TextChoices):
    RESTORE = "restore", _("It may have shipped since the backup that was restored")
    NEWER_VERSION = "newer_version", _("A newer version from its source is set aside")
    SOURCE = "source_hold", _("Its source does not want it shipped for now")
    SHIPPED = "shipped_at_source", _("Its source says that it has been shipped")
    REDUCED = "reduced_too_late", _("Its source took something off it after picking began")


class Order(models.Model):
    order_id = models.CharField(_("order"), max_length=limits.CODE_LENGTH, unique=True)
    fingerprint = models.CharField(max_length=64, editable=False)
    priority = models.PositiveSmallIntegerField(_("priority"), default=0)
    end_point = models.ForeignKey(
        Location, models.PROTECT, null=True, blank=True, related_name="+", db_index=False, verbose_name=_("end point")
    )
    # The `end_point`, or else the station that Berthline chose.
    destination = models.ForeignKey(
        Location, models.PROTECT, null=True, blank=True, related_name="+", db_index=False, verbose_name=_("goes to")
    )
    whole_containers = models.BooleanField(_("whole containers"), default=False)
    status = models.CharField(_("status"), max_length=10, choices=OrderStatus, default=OrderStatus.OPEN)
    # No work starts or goes on for it, and it keeps its stock.
    held = models.BooleanField(_("held"), default=False)
    hold_reason = models.CharField(_("reason for the hold"), max_length=20, choices=HoldReason, blank=True)
    units = models.PositiveBigIntegerField(_("units"))
    picked_units = models.PositiveBigIntegerField(_("picked"), default=0)
    allocation_due = models.BooleanField(default=True, editable=False)
    created_at = models.DateTimeField(_("created"))
    finished_at = models.DateTimeField(_("finished"), null=True, blank=True)

    class Meta:
        verbose_name = _("order")
        verbose_name_plural = _("orders")
        indexes = [
            models.Index(
                fields=["status", "destination", "-priority", "created_at", "id"],
                condition=Q(held=False),
                name="orders_by_destination",
            ),
            models.Index(fields=["id"], condition=Q(held=True), name="held_orders"),
            models.Index(fields=["status", "id"], name="orders_by_status"),
            models.Index(
                fields=["-priority", "created_at", "id"], condition=Q(allocation_due=True), name="to_allocate"
            ),
        ]

    def __str__(self) -> str:
        return self.order_id


class IntakeHold(models.Model):
    """While there is one, new orders arrive on hold. It lasts until the site is resumed."""

    reason = models.CharField(primary_key=True, max_length=20, choices=HoldReason)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.reason


class OrderLine(models.Model):
    order = models.ForeignKey(Order, models.CASCADE, related_name="lines", db_index=False, verbose_name=_("order"))
    line_no = models.PositiveIntegerField(_("order line"))
    sku = models.CharField(_("SKU"), max_length=limits.CODE_LENGTH)
    batch = optional_text(_("batch"))
    qty = models.PositiveIntegerField(_("quantity"))
    picked_qty = models.PositiveIntegerField(_("picked"), default=0)
    missing_qty = models.PositiveIntegerField(_("no stock for"), default=0)

    class Meta:
        verbose_name = _("order line")
        verbose_name_plural = _("order lines")
        constraints = [
            models.UniqueConstraint(fields=["order", "line_no"], name="one_line_per_number"),
            models.CheckConstraint(condition=Q(picked_qty__lte=F("qty")), name="picked_within_ordered"),
        ]
        indexes = [models.Index(fields=["sku"], condition=Q(missing_qty__gt=0), name="lines_awaiting_stock")]

    def __str__(self) -> str:
        return f"{self.qty} × {self.sku}"


class AllocationQuerySet(models.QuerySet["Allocation"]):
    def open(self) -> "AllocationQuerySet":
        return self.filter(picked_qty=None)

    def awaiting_a_trip(self) -> "AllocationQuerySet":
        return self.filter(picked_qty=None, task=None)


class Allocation(models.Model):
    """Stock set aside for a line. Once picked, it stays as the record of which batch went where."""

    order = models.ForeignKey(Order, models.CASCADE, related_name="allocations", verbose_name=_("order"))
    line = models.ForeignKey(OrderLine, models.CASCADE, related_name="+", db_index=False, verbose_name=_("order line"))
    container = models.ForeignKey(
        Container, models.PROTECT, related_name="+", db_index=False, verbose_name=_("container")
    )
    sku = models.CharField(_("SKU"), max_length=limits.CODE_LENGTH)
    batch = optional_text(_("batch"))
    qty = models.PositiveIntegerField(_("quantity"))
    picked_qty = models.PositiveIntegerField(_("picked"), null=True, blank=True)
    # The task that takes the whole container to the exit, or the visit that has the PICK in `step`.
    task = models.ForeignKey(Task, models.DO_NOTHING, verbose_name=_("task"), **OUTLIVES_ARCHIVING)
    step = models.ForeignKey(Step, models.DO_NOTHING, **OUTLIVES_ARCHIVING)
    # It is to go as soon as its task or step has let go of it.
    revoked = models.BooleanField(default=False, editable=False)

    objects = AllocationQuerySet.as_manager()

    class Meta:
        verbose_name = _("allocation")
        verbose_name_plural = _("allocations")
        indexes = [
            models.Index(fields=["container"], condition=Q(picked_qty=None), name="open_by_container"),
            models.Index(fields=["order", "task"], condition=Q(picked_qty=None), name="open_by_order"),
            models.Index(fields=["sku"], condition=Q(picked_qty=None), name="open_by_sku"),
            models.Index(fields=["task"], condition=Q(picked_qty=None, task__isnull=False), name="open_in_hand"),
        ]

    def __str__(self) -> str:
        return f"{self.qty} × {self.sku} ({self.container_id})"
