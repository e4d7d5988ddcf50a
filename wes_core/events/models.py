from django.db import models
from django.utils.translation import gettext_lazy as _

from wes_core import limits
from wes_core.events.notifications import models as notification_models  # noqa: F401
from wes_core.events.webhooks import models as webhook_models  # noqa: F401  # They belong to this app.
from wes_core.messages import translated


class Event(models.Model):
    seq = models.BigIntegerField(_("number"), primary_key=True)
    type = models.CharField(_("type"), max_length=60)
    at = models.DateTimeField(_("time"))
    data = models.JSONField(_("data"))
    # Copied from `data`, for timelines. Null keeps an event out of the index.
    order_id = models.TextField(null=True, editable=False)  # noqa: DJ001
    container_code = models.TextField(null=True, editable=False)  # noqa: DJ001
    task_id = models.BigIntegerField(null=True, editable=False)

    class Meta:
        verbose_name = _("event")
        verbose_name_plural = _("events")
        indexes = [
            models.Index(fields=["type", "seq"], name="event_by_type"),
            models.Index(fields=["order_id", "seq"], condition=models.Q(order_id__isnull=False), name="event_by_order"),
            # A task's events all name a container, so this finds them too, and most events cost one entry.
            models.Index(
                fields=["container_code", "seq", "task_id"],
                condition=models.Q(container_code__isnull=False),
                name="event_by_container",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.seq} {self.type}"


class AlarmQuerySet(models.QuerySet["Alarm"]):
    def open(self) -> "AlarmQuerySet":
        return self.filter(closed_at=None)


class Alarm(models.Model):
    id = models.BigIntegerField(primary_key=True)
    # What the alarm is about, such as "task:17". A subject has one open alarm at most.
    subject = models.CharField(max_length=300)
    kind = models.CharField(_("kind"), max_length=60)
    phrase = models.JSONField()
    task_id = models.BigIntegerField(_("task"), null=True, blank=True)
    device_code = models.CharField(_("device"), max_length=limits.CODE_LENGTH, blank=True)
    container_code = models.CharField(_("container"), max_length=limits.CODE_LENGTH, blank=True)
    # A notice has no cause that Berthline can see going away, so acknowledging it closes it.
    is_notice = models.BooleanField(default=False)
    raised_at = models.DateTimeField(_("raised"))
    closed_at = models.DateTimeField(_("closed"), null=True, blank=True)
    acknowledged_by = models.CharField(_("acknowledged by"), max_length=200, blank=True)

    objects = AlarmQuerySet.as_manager()

    class Meta:
        verbose_name = _("alarm")
        verbose_name_plural = _("alarms")
        constraints = [
            models.UniqueConstraint(fields=["subject"], condition=models.Q(closed_at=None), name="one_open_alarm")
        ]
        indexes = [models.Index(fields=["id"], condition=models.Q(closed_at=None), name="open_alarms")]

    def __str__(self) -> str:
        return self.message

    @property
    def message(self) -> str:
        return translated(self.phrase)
