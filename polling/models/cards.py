from datetime import datetime
from typing import Any

from django.core.validators import RegexValidator
from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from dispatch.models import Device
from polling import labels
from polling.rules.checks import Profile
from polling.rules.stops import ONLINE, STOPPED, CardFacts
from wes_core import limits
from wes_core.db.fields import between, validate_code
from wes_core.messages import translated

ICCID_LENGTH = 22
validate_iccid = RegexValidator(r"\A[0-9A-Za-z]{10,22}\Z", _("An ICCID is 10 to 22 digits and letters."))

CONCERNS_ITS_DEVICE = Q(device__isnull=False) & (Q(network_status=STOPPED) | Q(wanted_status=STOPPED))


def canonical_iccid(iccid: str) -> str:
    """Carriers print the filler digit as F or as f."""
    return iccid.upper() if iccid.isascii() else iccid


def _moment(name: Any = None) -> "models.DateTimeField[datetime | None, datetime | None]":
    return models.DateTimeField(name, null=True, editable=False)


def _party(name: Any = None) -> "models.CharField[str, str]":
    return models.CharField(name, max_length=10, choices=labels.PARTIES, blank=True, default="", editable=False)


class IotCard(models.Model):
    iccid = models.CharField("ICCID", primary_key=True, max_length=ICCID_LENGTH, validators=[validate_iccid])
    carrier = models.CharField(
        _("carrier"), max_length=limits.CODE_LENGTH, blank=True, default="", validators=[validate_code]
    )
    device = models.ForeignKey(
        Device, models.PROTECT, null=True, blank=True, related_name="+", verbose_name=_("device")
    )
    polling_enabled = models.BooleanField(
        _("polled"), default=True, help_text=_("Switched off, the card is not checked and no rule touches it.")
    )
    data_limit_mb = models.FloatField(
        _("monthly limit (MB)"), null=True, blank=True, validators=between(0.001, limits.QUANTITY)
    )
    package_expires_at = models.DateTimeField(_("plan expires"), null=True, blank=True)

    network_status = models.PositiveSmallIntegerField(_("status"), choices=labels.STATUSES, default=ONLINE)
    stopped_by = _party(_("stopped by"))
    reason_codes = models.CharField(max_length=60, default="", editable=False)  # Between spaces.
    trouble = models.CharField(max_length=60, default="", editable=False)  # The kind of its last alarm, while it holds.
    realname_verified = models.BooleanField(_("holder verified"), null=True, editable=False)
    used_mb = models.FloatField(_("used this month (MB)"), default=0, editable=False)
    last_month_used_mb = models.FloatField(_("used last month (MB)"), default=0, editable=False)
    total_used_mb = models.FloatField(_("used in all (MB)"), default=0, editable=False)

    last_card_status_check_at = _moment(_("status checked"))
    last_realname_check_at = _moment(_("real name checked"))
    last_carddata_check_at = _moment(_("usage checked"))
    last_package_check_at = _moment(_("plan checked"))
    last_protect_check_at = _moment(_("protection checked"))
    failed_checks = models.JSONField(default=dict, editable=False)  # The error, by type, until that check works.

    # The stop or resume that is still to be done.
    wanted_status = models.PositiveSmallIntegerField(null=True, editable=False)
    wanted_by = _party()
    # When to call the gateway. During a call it is the time to give up on the worker that makes it.
    switch_at = _moment()
    failed_attempts = models.PositiveIntegerField(default=0, editable=False)
    # A call went out and no clear answer came back, so a change at the carrier may be our doing.
    in_doubt = models.BooleanField(default=False, editable=False)
    finished_device = models.CharField(max_length=limits.CODE_LENGTH, default="", editable=False)
    # Counts stops and resumes. An answer to a question from before the last one is out of date.
    switches = models.PositiveIntegerField(default=0, editable=False)

    protected_status = models.PositiveSmallIntegerField(null=True, editable=False)
    protected_by = _party()
    protected_until = _moment(_("protected until"))
    corrected = models.BooleanField(default=False, editable=False)

    # When to bring the queues in line with this row, which Redis cannot commit with, or to apply a rule about time.
    review_at = _moment()

    class Meta:
        verbose_name = _("SIM card")
        verbose_name_plural = _("SIM cards")
        indexes = [
            models.Index(fields=["switch_at"], condition=Q(switch_at__isnull=False), name="cards_to_switch"),
            models.Index(fields=["review_at"], condition=Q(review_at__isnull=False), name="cards_to_review"),
        ]

    def __str__(self) -> str:
        return self.iccid

    @property
    def stop_reasons(self) -> list[str]:
        return self.reason_codes.split()

    @property
    def awaits_device(self) -> bool:
        is_to_stop = self.wanted_status == STOPPED and self.network_status == ONLINE
        return is_to_stop and self.device_id not in (None, self.finished_device)

    def facts(self) -> CardFacts:
        return CardFacts._make(getattr(self, name) for name in CardFacts._fields)

    def profile(self) -> Profile:
        until = self.protected_until.timestamp() if self.protected_until else 0
        return Profile(self.carrier, self.polling_enabled, until, self.network_status, self.switches)


class CardHistory(models.Model):
    class Kind(models.TextChoices):
        STATUS = "status", _("Status")
        SWITCH = "switch", _("Stop or resume")
        FINDING = "finding", _("Finding")
        CHECK = "check", _("Check")

    iccid = models.CharField("ICCID", max_length=ICCID_LENGTH)
    at = models.DateTimeField(_("time"))
    kind = models.CharField(_("kind"), max_length=10, choices=Kind)
    phrase = models.JSONField()
    kept_until = models.DateTimeField(db_index=True)

    class Meta:
        verbose_name = _("card history entry")
        verbose_name_plural = _("card history")
        indexes = [models.Index(fields=["iccid", "id"], name="history_by_card")]

    def __str__(self) -> str:
        return self.message

    @property
    def message(self) -> str:
        return translated(self.phrase)
