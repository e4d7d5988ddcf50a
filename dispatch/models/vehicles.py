from django.db import models
from django.utils.translation import gettext_lazy as _

from dispatch.models.devices import Controller
from wes_core import limits


class SteeringRecord(models.Model):
    """What a steered vehicle has been told and may drive. It is stored before the vehicle hears of it."""

    LEADER = ""  # In place of a device's code. Only the master control that this row names may store the others.

    device_code = models.CharField(primary_key=True, max_length=limits.CODE_LENGTH)
    state = models.JSONField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.device_code


class UnknownVehicle(models.Model):
    """It was heard on a broker, and is not set up. Other vehicles keep clear of where it was last."""

    controller = models.ForeignKey(Controller, models.CASCADE, related_name="+", verbose_name=_("controller"))
    manufacturer = models.CharField(_("manufacturer"), max_length=limits.CODE_LENGTH)
    serial_number = models.CharField(_("serial number"), max_length=limits.CODE_LENGTH)
    vda_version = models.CharField(_("VDA 5050 version"), max_length=10)
    heard_at = models.DateTimeField(_("last heard"))
    position = models.JSONField(_("position"), null=True)  # x, y and the map's id.
    nodes = models.JSONField(default=list)  # Its last node, and those that are released to it.
    # From its factsheet.
    series = models.CharField(_("series"), max_length=limits.CODE_LENGTH, blank=True)
    radius = models.FloatField(_("radius (m)"), null=True)
    speed = models.FloatField(_("speed (m/s)"), null=True)
    handling_s = models.FloatField(_("handling time (s)"), null=True)

    class Meta:
        verbose_name = _("unknown vehicle")
        verbose_name_plural = _("unknown vehicles")
        constraints = [
            models.UniqueConstraint(fields=["controller", "manufacturer", "serial_number"], name="one_unknown_vehicle")
        ]

    def __str__(self) -> str:
        return f"{self.manufacturer}/{self.serial_number}"
