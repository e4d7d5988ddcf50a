from typing import Any

from django.core.validators import MaxValueValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from polling.rules.checks import Check, Config
from wes_core import limits
from wes_core.db.fields import between, validate_code

YEAR_S = 366 * 86_400


class PollingSettings(models.Model):
    """The one row about the gateway and the initializer."""

    gateway_url = models.CharField(
        _("gateway address"),
        max_length=limits.TEXT_LENGTH,
        blank=True,
        default="",
        help_text=_("Left empty, no card is checked, stopped or resumed."),
    )
    # The whole value of the Authorization header.
    credentials = models.TextField(default="", editable=False)
    # Two calls in a row must fit into a slot's lease.
    timeout_s = models.FloatField(_("time limit of a call (s)"), default=5, validators=between(0.1, 10))
    max_concurrency = models.PositiveIntegerField(
        _("calls at once"), default=8, validators=between(1, 1000), help_text=_("Across all workers.")
    )
    detail_logging = models.BooleanField(
        _("log every check"), default=False, help_text=_("In the server's log, and for a day in the card's history.")
    )

    setbacks = models.PositiveIntegerField(default=0, editable=False)  # Back-offs in a row.
    paused_until = models.DateTimeField(_("backing off until"), null=True, editable=False)
    streaks = models.JSONField(default=dict, editable=False)  # Of failures, by type of check.

    load_round = models.PositiveBigIntegerField(default=0, editable=False)
    load_asked_at = models.DateTimeField(null=True, editable=False)
    is_loading = models.BooleanField(default=False, editable=False)
    loaded_up_to = models.CharField(max_length=22, default="", editable=False)

    class Meta:
        verbose_name = verbose_name_plural = _("polling settings")
        constraints = [models.CheckConstraint(condition=models.Q(id=1), name="one_row_of_polling_settings")]

    def __str__(self) -> str:
        return str(_("Polling settings"))


def _interval(name: Any) -> "models.IntegerField[int | None, int | None]":
    return models.IntegerField(name, null=True, blank=True, validators=between(-YEAR_S, YEAR_S))


class PollingConfig(models.Model):
    name = models.CharField(_("name"), unique=True, max_length=limits.CODE_LENGTH, validators=[validate_code])
    carrier = models.CharField(
        _("carrier"),
        max_length=limits.CODE_LENGTH,
        blank=True,
        default="",
        validators=[validate_code],
        help_text=_("Left empty, it matches every card."),
    )
    priority = models.IntegerField(
        _("priority"),
        default=0,
        validators=between(-1_000_000, 1_000_000),
        help_text=_("A card follows the highest that matches it."),
    )
    card_status_check_interval = _interval(_("card status (s)"))
    realname_check_interval = _interval(_("real name (s)"))
    carddata_check_interval = _interval(_("data usage (s)"))
    package_check_interval = _interval(_("plan (s)"))
    protect_check_interval = _interval(_("protection (s)"))
    protect_period_s = models.PositiveIntegerField(
        _("protection period (s)"),
        default=3600,
        validators=[MaxValueValidator(YEAR_S)],
        help_text=_("How long a card is held in the state it was just put in, if the protection check is on."),
    )
    requires_realname = models.BooleanField(_("stop cards without a verified name"), default=False)
    stops_device_cards = models.BooleanField(
        _("stop cards of devices too"),
        default=False,
        help_text=_("The device finishes its work first. Without this, such a card raises an alarm and stays on."),
    )

    class Meta:
        verbose_name = _("polling config")
        verbose_name_plural = _("polling configs")

    def __str__(self) -> str:
        return self.name

    def as_rule(self) -> Config:
        intervals = {check: getattr(self, check.interval_field) or 0 for check in Check}
        return Config(
            name=self.name,
            carrier=self.carrier,
            priority=self.priority,
            intervals={check: seconds for check, seconds in intervals.items() if seconds > 0},
            requires_realname=self.requires_realname,
            stops_device_cards=self.stops_device_cards,
            protect_period_s=self.protect_period_s,
        )
