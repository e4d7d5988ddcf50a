from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from dispatch.models import Step
from dispatch.models.tasks import UNINDEXED
from outbound.orders.models import OUTLIVES_ARCHIVING, Allocation, Order
from warehouse.models import Container, Location
from wes_core import limits
from wes_core.db.fields import optional_text


class ToteStatus(models.TextChoices):
    IN_SLOT = "IN_SLOT", _("In its slot")
    WAITING = "WAITING", _("Waits for the rest of its order")
    PUT_BACK = "PUT_BACK", _("Has goods to put back")
    READY = "READY", _("Ready for packing")
    EMPTY = "EMPTY", _("Empty")


class Tote(models.Model):
    """One use of a tote, for one order. What is in it are the allocations that name it."""

    code = models.CharField(_("tote"), max_length=limits.CODE_LENGTH, db_index=True)
    order = models.ForeignKey(Order, models.CASCADE, related_name="totes", verbose_name=_("order"))
    # It was scanned into its order's slot, and has not been scanned out.
    in_slot = models.BooleanField(_("in its slot"), default=False)
    # Its order is to give the slot up, although it is open.
    leaving = models.BooleanField(default=False, editable=False)
    # It became full during this pick, of which it took so many units.
    last_step = models.ForeignKey(Step, models.DO_NOTHING, **OUTLIVES_ARCHIVING)
    last_qty = models.PositiveIntegerField(default=0, editable=False)
    created_at = models.DateTimeField(_("created"))
    left_at = models.DateTimeField(_("left its slot"), null=True, blank=True)

    class Meta:
        verbose_name = _("tote")
        verbose_name_plural = _("totes")
        constraints = [
            models.UniqueConstraint(fields=["order"], condition=Q(in_slot=True), name="one_tote_per_slot"),
            models.UniqueConstraint(fields=["code"], condition=Q(in_slot=True), name="one_slot_per_tote"),
        ]

    def __str__(self) -> str:
        return self.code


class PutBackQuerySet(models.QuerySet["PutBack"]):
    def open(self) -> "PutBackQuerySet":
        return self.filter(finished_at=None)

    def by_command(self) -> "PutBackQuerySet":
        return self.open().filter(by_person=False)


class PutBack(models.Model):
    """Goods that were picked for an order which no longer needs them."""

    order = models.ForeignKey(Order, models.CASCADE, related_name="put_backs", verbose_name=_("order"))
    # None for units that never counted for the order.
    allocation = models.ForeignKey(Allocation, models.DO_NOTHING, db_constraint=False, **UNINDEXED)
    tote = models.ForeignKey(Tote, models.PROTECT, verbose_name=_("tote"), **UNINDEXED)
    station = models.ForeignKey(Location, models.PROTECT, verbose_name=_("station"), **UNINDEXED)
    container = models.ForeignKey(
        Container, models.PROTECT, related_name="+", db_index=False, verbose_name=_("container")
    )
    sku = models.CharField(_("SKU"), max_length=limits.CODE_LENGTH)
    batch = optional_text(_("batch"))
    compartment = optional_text(_("compartment"))
    received_at = models.DateTimeField(_("received"))
    expires_at = models.DateTimeField(_("expires"), null=True, blank=True)
    outbound_at = models.DateTimeField(_("due out"), null=True, blank=True)
    qty = models.PositiveIntegerField(_("quantity"))
    put_qty = models.PositiveIntegerField(_("put back"), null=True, blank=True)
    # An alarm asks for it. Otherwise the container is fetched for a PUT, which is then in `step`.
    by_person = models.BooleanField(_("waits for a person"), default=False)
    step = models.ForeignKey(Step, models.DO_NOTHING, **OUTLIVES_ARCHIVING)
    created_at = models.DateTimeField(_("created"))
    finished_at = models.DateTimeField(_("finished"), null=True, blank=True)

    objects = PutBackQuerySet.as_manager()

    class Meta:
        verbose_name = _("put-back")
        verbose_name_plural = _("put-backs")
        indexes = [
            models.Index(fields=["container"], condition=Q(finished_at=None), name="open_put_backs"),
            models.Index(fields=["tote"], condition=Q(tote__isnull=False), name="put_backs_by_tote"),
        ]

    def __str__(self) -> str:
        return f"{self.qty} × {self.sku} → {self.container_id}"
