from typing import Any
from urllib.parse import urlsplit
from zoneinfo import available_timezones

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from wes_site.core import limits


def between(low: float, high: float) -> list[MinValueValidator | MaxValueValidator]:
    return [MinValueValidator(low), MaxValueValidator(high)]


def validate_timezone(name: str) -> None:
    if name not in available_timezones():
        raise ValidationError(_("%(name)s is not a time zone such as Asia/Shanghai."), params={"name": name})


def validate_code(code: str) -> None:
    # Browsers and HTTP clients drop "." and ".." from an address, so such a code could never be looked up.
    if not code.replace("\u00a0", " ").replace("\u3000", " ").isprintable() or {".", ".."} & set(code.split("/")):
        raise ValidationError(_("A code cannot hold control characters, or be only dots."), code="invalid")


def validate_http_url(address: str) -> None:
    """Django's own check refuses a host without a dot, which is common on a plant's network."""
    try:
        url = urlsplit(address)
        is_sound = url.scheme in ("http", "https") and url.hostname and url.port != 0 and address.isprintable()
    except ValueError:
        is_sound = False
    if not is_sound or " " in address:
        raise ValidationError(_("Enter an address that starts with http:// or https://."), code="invalid")


def code_key() -> "models.CharField[str, str]":
    """A code is the primary key, so that commands and events need no joins."""
    return models.CharField(_("code"), primary_key=True, max_length=limits.CODE_LENGTH, validators=[validate_code])


def optional_text(name: Any) -> "models.CharField[str, str]":
    return models.CharField(name, max_length=limits.CODE_LENGTH, blank=True, default="")


class Site(models.Model):
    """The one row of settings."""

    class Policy(models.TextChoices):
        MATCHING = "matching", _("Matching: the least empty driving for the whole fleet")
        WEIGHTED = "weighted", _("Weighted: near, and not too busy")

    timezone = models.CharField(_("time zone"), max_length=64, default="UTC", validators=[validate_timezone])
    policy = models.CharField(_("dispatch policy"), max_length=30, choices=Policy, default=Policy.MATCHING)
    ack_timeout_ms = models.PositiveIntegerField(
        _("wait for an acknowledgement (ms)"), default=3000, validators=between(10, 600_000)
    )
    ack_retries = models.PositiveIntegerField(_("resends of a command"), default=3, validators=between(0, 100))
    step_timeout_s = models.FloatField(
        _("time limit of a step (s)"),
        null=True,
        blank=True,
        validators=between(0.1, 604_800),
        help_text=_("Left empty: three times the expected duration, and at least 120 s."),
    )
    sweep_interval_s = models.FloatField(_("look for overruns every (s)"), default=30, validators=between(0.1, 86_400))
    retry_limit = models.PositiveIntegerField(
        _("retries of a step"), default=3, validators=between(0, 100), help_text=_("Past these, a person decides.")
    )
    offline_after_s = models.FloatField(_("offline after (s)"), default=10, validators=between(0.1, 86_400))
    min_battery = models.FloatField(_("lowest battery for work (%)"), default=20, validators=between(0, 100))
    watermark = models.FloatField(
        _("watermark"),
        default=0.8,
        validators=between(0, 1),
        help_text=_("Nothing more is sent to a station or exit that is fuller than this share."),
    )
    default_exit = models.CharField(_("default exit"), max_length=limits.CODE_LENGTH, default="10080")
    keep_logs_days = models.PositiveIntegerField(
        _("keep events and logs (days)"), default=90, validators=between(1, 36_500)
    )
    paused = models.BooleanField(_("paused"), default=False, editable=False)
    # Changes with the locations, paths, blocks and devices, so that each process knows when its copy of them is old.
    layout_stamp = models.CharField(max_length=32, default="", editable=False)

    class Meta:
        verbose_name = verbose_name_plural = _("site settings")
        constraints = [models.CheckConstraint(condition=models.Q(id=1), name="one_site")]

    def __str__(self) -> str:
        return str(_("Site settings"))


class Role(models.TextChoices):
    UPSTREAM = "upstream", _("Upstream system")
    DEVICE = "device", _("Device controller")
    SUPERVISOR = "supervisor", _("Supervisor")


class Token(models.Model):
    name = models.CharField(_("name"), max_length=limits.CODE_LENGTH, validators=[validate_code])
    role = models.CharField(_("role"), max_length=20, choices=Role)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)

    class Meta:
        verbose_name = _("API token")
        verbose_name_plural = _("API tokens")

    def __str__(self) -> str:
        return self.name


class Pulse(models.Model):
    """When a part of the system that runs in another process last showed that it works."""

    name = models.CharField(_("name"), primary_key=True, max_length=30)
    at = models.DateTimeField(_("time"))

    class Meta:
        verbose_name = _("sign of life")
        verbose_name_plural = _("signs of life")

    def __str__(self) -> str:
        return self.name
