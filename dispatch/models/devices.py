from django.core.validators import RegexValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from warehouse.models import Location
from wes_core import limits
from wes_core.db.fields import between, code_key, optional_text, validate_http_url
from wes_core.messages import translated


class Controller(models.Model):
    class Protocol(models.TextChoices):
        HTTP = "http", "HTTP"

    code = code_key()
    url = models.CharField(_("address"), max_length=limits.TEXT_LENGTH, validators=[validate_http_url])
    protocol = models.CharField(_("protocol"), max_length=20, choices=Protocol, default=Protocol.HTTP)
    token = models.CharField(
        _("token"),
        max_length=4000,
        blank=True,
        default="",
        validators=[RegexValidator(r"\A[!-~]*\Z", _("A token is ASCII without spaces."))],
        help_text=_("Sent to the controller as a bearer token."),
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
