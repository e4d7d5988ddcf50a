from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from ordersync.models.sources import OrderSource
from ordersync.rules.versions import Version
from outbound.orders.models import IN_DOUBT
from wes_core import limits


class SyncedOrder(models.Model):
    """The newest version seen of an order. It is what keeps an order from being taken twice, so it is never pruned."""

    order_id = models.CharField(_("order"), max_length=limits.CODE_LENGTH, primary_key=True)
    source = models.ForeignKey(OrderSource, models.PROTECT, related_name="+", db_index=False, verbose_name=_("source"))
    # An order is found by this, so that it stays the same order when the prefix changes.
    upstream_id = models.CharField(_("id at the source"), max_length=limits.CODE_LENGTH)
    updated_at = models.DateTimeField(_("last changed at the source"))
    fingerprint = models.CharField(max_length=64, blank=True)
    canceled = models.BooleanField(_("cancelled at the source"))
    hold = models.CharField(
        _("reason for the hold"),
        max_length=20,
        choices=[(one.value, one.label) for one in IN_DOUBT],
        blank=True,
        default="",
    )

    class Meta:
        verbose_name = _("synced order")
        verbose_name_plural = _("synced orders")
        constraints = [models.UniqueConstraint(fields=["source", "upstream_id"], name="one_order_per_upstream_id")]

    def __str__(self) -> str:
        return self.order_id

    @property
    def newest(self) -> Version:
        return Version(self.updated_at, self.fingerprint, self.canceled, self.hold)


class Resolution(models.TextChoices):
    OPEN = "OPEN", _("Open")
    REPLAYED = "REPLAYED", _("Replayed")
    SUPERSEDED = "SUPERSEDED", _("A sound version came")
    DISMISSED = "DISMISSED", _("Dismissed")


class SetAsideQuerySet(models.QuerySet["SetAsideOrder"]):
    def open(self) -> "SetAsideQuerySet":
        return self.filter(resolved_at=None)


class SetAsideOrder(models.Model):
    source = models.ForeignKey(
        OrderSource, models.PROTECT, related_name="set_aside", db_index=False, verbose_name=_("source")
    )
    # Of the row, so that reading it again does not set it aside again.
    digest = models.CharField(max_length=64)
    upstream_id = models.CharField(_("id at the source"), max_length=limits.CODE_LENGTH, blank=True)
    updated_at = models.DateTimeField(_("last changed at the source"), null=True, blank=True)
    row = models.TextField(_("as it came"))
    code = models.CharField(_("kind"), max_length=60)
    reason = models.TextField(_("reason"))
    resolution = models.CharField(_("status"), max_length=10, choices=Resolution, default=Resolution.OPEN)
    created_at = models.DateTimeField(_("set aside"))
    resolved_at = models.DateTimeField(_("resolved"), null=True, blank=True, db_index=True)

    objects = SetAsideQuerySet.as_manager()

    class Meta:
        verbose_name = _("order set aside")
        verbose_name_plural = _("orders set aside")
        constraints = [models.UniqueConstraint(fields=["source", "digest"], name="set_aside_once")]
        indexes = [models.Index(fields=["source", "upstream_id"], condition=Q(resolved_at=None), name="open_set_aside")]

    def __str__(self) -> str:
        return f"{self.source_id}: {self.upstream_id or '?'}"
