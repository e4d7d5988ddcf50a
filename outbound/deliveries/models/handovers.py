from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from outbound.deliveries.models.plans import PlannedLine
from wes_core import limits
from wes_core.db.fields import optional_text


class HandoverQuerySet(models.QuerySet["Handover"]):
    def detailed(self) -> "HandoverQuerySet":
        return self.select_related("trip__plan", "trip__line")

    def awaiting_approval(self) -> "HandoverQuerySet":
        return self.filter(handed_over_at=None)

    def out(self) -> "HandoverQuerySet":
        return self.filter(handed_over_at__isnull=False, returned_at=None)


class Handover(models.Model):
    """Who had a cart on one trip: from its berth to a crew, and back. It is never pruned."""

    # A snowflake, so that not even a restore gives a printed number out again.
    id = models.BigIntegerField(_("receipt number"), primary_key=True)
    trip = models.OneToOneField(PlannedLine, models.PROTECT, related_name="handover", verbose_name=_("line"))
    cart_scanned = models.BooleanField(_("cart scanned"), default=False)
    seal_no = optional_text(_("seal number"))
    crew = optional_text(_("crew"))
    stock = models.JSONField(_("stock"), default=list)
    recorded_by = models.CharField(_("recorded by"), max_length=200)
    # The person behind `recorded_by`, which may be a token, or an account that has been renamed since.
    clerk = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+", editable=False)
    clerk_name = models.CharField(_("clerk"), max_length=200, blank=True)
    approved_by = models.CharField(_("approved by"), max_length=200, blank=True)
    handed_over_at = models.DateTimeField(_("handed over"), null=True)

    returned_at = models.DateTimeField(_("returned"), null=True)
    # Blank while the cart has only been announced as a container.
    returned_by = models.CharField(_("return recorded by"), max_length=200, blank=True)
    return_seal_no = optional_text(_("seal number on return"))
    return_crew = optional_text(_("crew on return"))
    return_note = models.CharField(_("note"), max_length=limits.TEXT_LENGTH, blank=True)

    objects = HandoverQuerySet.as_manager()

    class Meta:
        verbose_name = _("handover")
        verbose_name_plural = _("handovers")
        default_permissions = ["view", "change"]
        permissions = [("approve_handover", _("Can approve a handover as the second person"))]
        indexes = [models.Index(fields=["id"], condition=Q(returned_at=None), name="open_handovers")]

    def __str__(self) -> str:
        return f"{self.id}: {self.trip}"
