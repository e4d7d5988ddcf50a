from typing import Any

from django.core.validators import RegexValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from warehouse.models import Location, container_types_field
from wes_core import limits
from wes_core.db.fields import between, code_key, optional_text
from wes_core.messages import translated

# These are levels of an MQTT topic.
validate_topic_level = RegexValidator(r"\A[^/+#$\x00-\x1f]+\Z", _("This cannot hold / + # $ or control characters."))


def _topic_level(name: Any, **more: Any) -> "models.CharField[str, str]":
    return models.CharField(name, max_length=limits.CODE_LENGTH, blank=True, validators=[validate_topic_level], **more)


class Controller(models.Model):
    class Protocol(models.TextChoices):
        HTTP = "http", "HTTP"
        VDA5050 = "vda5050", "VDA 5050"

    code = code_key()
    url = models.CharField(_("address"), max_length=limits.TEXT_LENGTH)
    protocol = models.CharField(_("protocol"), max_length=20, choices=Protocol, default=Protocol.HTTP)
    token = models.CharField(
        _("token"),
        max_length=4000,
        blank=True,
        default="",
        help_text=_("Sent to the controller as a bearer token. For VDA 5050: the broker's password."),
    )
    username = optional_text(_("user name"))
    interface = _topic_level(_("interface name"), default="uagv", help_text=_("The first level of the MQTT topics."))
    load_parameters = models.JSONField(
        _("load parameters"), default=dict, blank=True, help_text=_("Each entry goes into every pick and drop.")
    )
    ca_certificate = models.TextField(
        _("CA certificate"),
        max_length=20_000,
        blank=True,
        default="",
        help_text=_("In PEM form, for a broker whose certificate this machine does not trust already."),
    )

    class Meta:
        verbose_name = _("controller")
        verbose_name_plural = _("controllers")

    def __str__(self) -> str:
        return self.code


class DeviceType(models.TextChoices):
    AGV = "agv", _("Vehicle")
    LIFT = "lift", _("Lift")
    CONVEYOR = "conveyor", _("Conveyor")
    HANDHELD = "handheld", _("Handheld")


class Device(models.Model):
    class VdaVersion(models.TextChoices):
        V2_0 = "2.0.0", "2.0.0"
        V2_1 = "2.1.0", "2.1.0"
        V3_0 = "3.0.0", "3.0.0"

    code = code_key()
    type = models.CharField(_("type"), max_length=20, choices=DeviceType)
    controller = models.ForeignKey(Controller, models.PROTECT, null=True, blank=True, verbose_name=_("controller"))
    home = models.ForeignKey(
        Location,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="+",
        verbose_name=_("starts at"),
        help_text=_("Change this after moving the vehicle by hand."),
    )
    zone = optional_text(_("zone"))
    serves = models.JSONField(_("serves"), default=list, blank=True)
    capacity = models.PositiveIntegerField(_("capacity"), default=1, validators=between(1, 10_000))
    speed = models.FloatField(_("speed (m/s)"), default=1, validators=between(0.01, 1000))
    handling_s = models.FloatField(_("handling time (s)"), default=0, validators=between(0, 86_400))
    vehicle_type = models.CharField(
        _("vehicle type"),
        max_length=limits.CODE_LENGTH,
        blank=True,
        default="",
        help_text=_("As the layout names it. Needed only where the layout has several."),
    )
    container_types = container_types_field()
    manufacturer = _topic_level(
        _("manufacturer"), default="", help_text=_("For a VDA 5050 vehicle, as in its MQTT topics.")
    )
    serial_number = _topic_level(_("serial number"), default="", help_text=_("Left empty: the code."))
    vda_version = models.CharField(
        _("VDA 5050 version"),
        max_length=10,
        choices=VdaVersion,
        default=VdaVersion.V2_1,
        help_text=_("The one that it speaks."),
    )
    radius = models.FloatField(
        _("radius (m)"),
        null=True,
        blank=True,
        validators=between(0.01, 20),
        help_text=_("Of the circle that holds the vehicle and its load."),
    )
    # A person's last word on where a steered vehicle stands: a stamp, and a location or null for off the floor.
    put_by_hand = models.JSONField(null=True, editable=False)

    location = models.ForeignKey(
        Location, models.PROTECT, null=True, editable=False, related_name="+", db_index=False, verbose_name=_("last at")
    )
    # When its last command ended. A heartbeat from before then describes the past.
    # Both are Unix times, as a heartbeat's is: the whole fleet is read in most passes.
    freed_at = models.FloatField(default=0, editable=False)
    rests_until = models.FloatField(default=0, editable=False)
    charging = models.BooleanField(default=False, editable=False)  # Its last command was a CHARGE that finished.
    was_heard = models.BooleanField(
        default=False, editable=False
    )  # It has sent a heartbeat, so its silence is a fault.

    class Meta:
        verbose_name = _("device")
        verbose_name_plural = _("devices")

    def __str__(self) -> str:
        return self.code


class DeviceHold(models.Model):
    """While a device has one of these, it gets no new work. Each source lifts only its own."""

    PAUSE = "pause"
    STOP = "stop"  # A steered vehicle also stops where it is.

    device = models.ForeignKey(Device, models.CASCADE, related_name="holds", db_index=False, verbose_name=_("device"))
    source = models.CharField(_("source"), max_length=30)
    phrase = models.JSONField()
    # It is why the device is offline, if it is.
    cuts_off = models.BooleanField(default=False, editable=False)

    class Meta:
        verbose_name = _("device hold")
        verbose_name_plural = _("device holds")
        constraints = [models.UniqueConstraint(fields=["device", "source"], name="one_hold_per_source")]

    def __str__(self) -> str:
        return translated(self.phrase)
