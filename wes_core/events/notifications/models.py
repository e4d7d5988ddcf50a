from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import models
from django.utils.translation import gettext_lazy as _

from wes_core import limits
from wes_core.db.fields import between, code_key
from wes_core.events.notifications.sender import validate_address
from wes_core.labels import ALARM_KINDS


def validate_alarm_kind(kind: str) -> None:
    if kind not in ALARM_KINDS:
        raise ValidationError(_("No alarm is of the kind %(kind)s."), params={"kind": kind}, code="invalid")


class NotificationChannel(models.Model):
    code = code_key()
    secret_url = models.CharField(_("Apprise address"), max_length=4000, blank=True, validators=[validate_address])
    service = models.CharField(_("service"), max_length=200, blank=True, editable=False)
    kinds = models.JSONField(_("kinds of alarm"), default=list, blank=True)
    after_s = models.PositiveIntegerField(
        _("unacknowledged for (s)"),
        default=120,
        validators=between(0, 86_400),
        help_text=_("An alarm that is acknowledged or closes sooner is not sent."),
    )
    every_s = models.PositiveIntegerField(
        _("at most one message every (s)"),
        default=600,
        validators=between(10, 86_400),
        help_text=_("What comes up meanwhile goes into the next message."),
    )
    language = models.CharField(_("language"), max_length=10, choices=settings.LANGUAGES, default="en")
    enabled = models.BooleanField(_("enabled"), default=True)

    # The last alarm that it has been told of. Ids rise with time.
    cursor = models.BigIntegerField(default=0, editable=False)
    tried_at = models.DateTimeField(_("last tried"), null=True, editable=False)
    # The job that may send. It is blank again once that job has the outcome.
    ticket = models.CharField(max_length=40, blank=True, editable=False)
    failures = models.PositiveIntegerField(default=0, editable=False)
    error = models.CharField(_("error"), max_length=limits.TEXT_LENGTH, blank=True, editable=False)

    class Meta:
        verbose_name = _("notification channel")
        verbose_name_plural = _("notification channels")

    def __str__(self) -> str:
        return self.code
