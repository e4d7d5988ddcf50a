import base64
import re
import uuid
from datetime import datetime
from typing import Any

from django.core.exceptions import ValidationError
from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from wes_core import limits
from wes_core.events.webhooks.credentials import validate_plain_url

SHORTEST_KEY_BYTES = 16
MOST_TYPES = 100


def validate_secret(secret: str) -> None:
    encoded = secret.removeprefix("whsec_").rstrip("=")
    try:
        key = base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
    except ValueError:
        key = b""
    if not secret.startswith("whsec_") or len(key) < SHORTEST_KEY_BYTES:
        message = _("A secret is whsec_ and then at least %(least)d random bytes in base64.")
        raise ValidationError(message, code="invalid", params={"least": SHORTEST_KEY_BYTES})


def validate_event_type(name: Any) -> None:
    if not re.fullmatch(r"\*|[a-z_]{1,30}(\.[a-z_]{1,30}){0,2}\.([a-z_]{1,30}|\*)", name):
        raise ValidationError(_("An event type looks like order.completed, or order.* for a family."), code="invalid")


class Subscription(models.Model):
    url = models.CharField(_("address"), max_length=limits.TEXT_LENGTH, unique=True, validators=[validate_plain_url])
    secret = models.CharField(_("secret"), max_length=200, validators=[validate_secret])
    # Pairs of a replaced secret and the Unix time until which it signs too.
    old_secrets = models.JSONField(_("replaced secrets"), default=list, editable=False)
    types = models.JSONField(_("event types"), default=list, blank=True)
    enabled = models.BooleanField(
        _("enabled"),
        default=True,
        help_text=_("While this is off, its events wait for as long as the event log keeps them."),
    )
    # Every event up to this one has become a delivery, or was not wanted.
    cursor = models.BigIntegerField(default=0, editable=False)
    # The last failure and the time of the first, since the receiver last accepted a delivery.
    error = models.CharField(max_length=200, default="", editable=False)
    failing_since = models.DateTimeField(null=True, editable=False)
    paused_until = models.DateTimeField(null=True, editable=False)

    class Meta:
        verbose_name = _("webhook")
        verbose_name_plural = _("webhooks")

    def __str__(self) -> str:
        """Without the query, where receivers like to put a key."""
        return self.url.partition("?")[0]

    def signing_secrets(self, now: datetime) -> list[str]:
        return [self.secret, *(secret for secret, until in self.old_secrets if until > now.timestamp())]


class DeliveryStatus(models.TextChoices):
    PENDING = "PENDING", _("Pending")
    DELIVERED = "DELIVERED", _("Delivered")
    FAILED = "FAILED", _("Failed")
    DISCARDED = "DISCARDED", _("Discarded")


FIRST_ATTEMPT = Q(next_at__isnull=False, attempts=0)
RETRY = Q(next_at__isnull=False, attempts__gt=0)


class DeliveryQuerySet(models.QuerySet["WebhookDelivery"]):
    def due(self, lane: Q, now: datetime) -> "DeliveryQuerySet":
        return self.filter(lane, next_at__lte=now)

    def pending(self) -> "DeliveryQuerySet":
        return self.filter(status=DeliveryStatus.PENDING)

    def failed(self) -> "DeliveryQuerySet":
        return self.filter(status=DeliveryStatus.FAILED)

    def undelivered(self) -> "DeliveryQuerySet":
        return self.filter(status__in=[DeliveryStatus.PENDING, DeliveryStatus.FAILED])


class WebhookDelivery(models.Model):
    """It has its own copy of the event, which may be pruned before the receiver is back."""

    subscription = models.ForeignKey(
        Subscription, models.CASCADE, related_name="deliveries", db_index=False, verbose_name=_("webhook")
    )
    message_id = models.UUIDField("webhook-id", default=uuid.uuid4, editable=False)
    seq = models.BigIntegerField(_("event"))
    type = models.CharField(_("type"), max_length=60)
    body = models.TextField(_("body"))
    status = models.CharField(_("status"), max_length=10, choices=DeliveryStatus, default=DeliveryStatus.PENDING)
    attempts = models.PositiveSmallIntegerField(_("attempts"), default=0)
    # Set exactly while it is pending. During an attempt, it is when to try again should the worker die.
    next_at = models.DateTimeField(_("next attempt"), null=True, blank=True)
    error = models.CharField(_("last error"), max_length=200, blank=True)
    created_at = models.DateTimeField(_("created"))
    # A failed one has none, so it is kept until somebody decides.
    finished_at = models.DateTimeField(_("finished"), null=True, blank=True)

    objects = DeliveryQuerySet.as_manager()

    class Meta:
        verbose_name = _("webhook delivery")
        verbose_name_plural = _("webhook deliveries")
        indexes = [
            models.Index(fields=["subscription", "next_at", "id"], condition=FIRST_ATTEMPT, name="webhooks_to_send"),
            models.Index(fields=["subscription", "next_at", "id"], condition=RETRY, name="webhooks_to_retry"),
            models.Index(fields=["subscription", "status"], name="webhooks_by_status"),
            models.Index(fields=["finished_at"], condition=Q(finished_at__isnull=False), name="webhooks_finished"),
        ]

    def __str__(self) -> str:
        return f"{self.seq} {self.type}"


class SenderLease(models.Model):
    """The one row that says which job may start new posts, and until when."""

    token = models.UUIDField(_("job"))
    until = models.DateTimeField(_("until"))

    class Meta:
        db_table = "events_sendingshift"
        verbose_name = _("webhook sender lease")
        verbose_name_plural = _("webhook sender leases")

    def __str__(self) -> str:
        return str(self.token)
