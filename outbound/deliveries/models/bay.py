from django.db import models
from django.utils.translation import gettext_lazy as _

from warehouse.models import Kind, Location
from wes_core.db.fields import between


class Berth(Location):
    KIND = Kind.BERTH

    class Meta:
        proxy = True
        verbose_name = _("berth")
        verbose_name_plural = _("berths")


class WaitingSpot(Location):
    KIND = Kind.WAITING

    class Meta:
        proxy = True
        verbose_name = _("waiting spot")
        verbose_name_plural = _("waiting spots")


class DeliverySettings(models.Model):
    """The one row."""

    max_outbound = models.PositiveIntegerField(
        _("limit of outbound carts"),
        default=12,
        validators=between(0, 1000),
        help_text=_("A call is refused while more carts than this are called and not yet handed over."),
    )
    straight_to_berth = models.BooleanField(
        _("straight to a free berth"),
        default=False,
        help_text=_("A cart skips the lane whenever a berth is free and nobody is ahead of it."),
    )
    require_cart_scan = models.BooleanField(
        _("require the cart's scan"), default=False, help_text=_("At a handover and at a return.")
    )
    require_seal = models.BooleanField(_("require a seal number"), default=False, help_text=_("At a handover."))
    require_crew = models.BooleanField(
        _("require the crew's identity"), default=False, help_text=_("At a handover and at a return.")
    )
    require_approval = models.BooleanField(
        _("require a second person's approval"),
        default=False,
        help_text=_("The cart stays at its berth until somebody else has approved the handover."),
    )
    # Since when a pass of each loop has been waiting for a worker.
    queue_job_at = models.DateTimeField(null=True, editable=False)
    wait_job_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        verbose_name = verbose_name_plural = _("delivery settings")
        constraints = [models.CheckConstraint(condition=models.Q(id=1), name="one_delivery_settings")]

    def __str__(self) -> str:
        return str(_("Delivery settings"))
