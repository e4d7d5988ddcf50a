from django.apps import apps
from django.db import models
from django.db.models import Exists, OuterRef
from django.utils.translation import gettext_lazy as _

from warehouse.models import Container
from wes_core import limits
from wes_core.db.fields import optional_text, validate_code


class LineType(models.TextChoices):
    BRANCH = "branch", _("Branch")
    ATM = "atm", _("ATM")


class HandcartQuerySet(models.QuerySet["Handcart"]):
    def in_service(self) -> "HandcartQuerySet":
        """A line has it, or it is outbound for a line that has been given another since."""
        outbound = apps.get_model("outbound.PlannedLine").objects.outbound().filter(handcart=OuterRef("pk"))
        return self.filter(Exists(Line.objects.filter(handcart=OuterRef("pk"))) | Exists(outbound))


class Handcart(models.Model):
    """A container that goes out with a delivery line."""

    container = models.OneToOneField(
        Container, models.PROTECT, primary_key=True, related_name="+", verbose_name=_("container")
    )
    note = optional_text(_("note"))
    # Its line was withdrawn, and it is not back in storage yet.
    must_return = models.BooleanField(default=False, editable=False)
    at_entry_since = models.DateTimeField(null=True, editable=False)

    objects = HandcartQuerySet.as_manager()

    class Meta:
        verbose_name = _("handcart")
        verbose_name_plural = _("handcarts")

    def __str__(self) -> str:
        return self.container_id


class Line(models.Model):
    code = models.CharField(
        _("line number"), primary_key=True, max_length=limits.CODE_LENGTH, validators=[validate_code]
    )
    line_type = models.CharField(_("line type"), max_length=10, choices=LineType)
    name = optional_text(_("name"))
    handcart = models.OneToOneField(
        Handcart, models.SET_NULL, null=True, blank=True, related_name="line", verbose_name=_("handcart")
    )
    active = models.BooleanField(_("active"), default=True, help_text=_("A plan holds every active line of its type."))

    class Meta:
        verbose_name = _("delivery line")
        verbose_name_plural = _("delivery lines")

    def __str__(self) -> str:
        return self.code
