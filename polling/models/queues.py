from django.db import models
from django.utils.translation import gettext_lazy as _

from polling import labels
from polling.models.cards import ICCID_LENGTH


class QueueEntry(models.Model):
    """A card's place in one queue, where there is no Redis."""

    type = models.CharField(_("type"), max_length=30, choices=labels.CHECKS)
    iccid = models.CharField("ICCID", max_length=ICCID_LENGTH)
    due = models.FloatField(_("due (Unix time)"))

    class Meta:
        verbose_name = _("queue entry")
        verbose_name_plural = _("queue entries")
        constraints = [models.UniqueConstraint(fields=["iccid", "type"], name="one_place_in_a_queue")]
        indexes = [models.Index(fields=["type", "due"], name="queue_by_due_time")]

    def __str__(self) -> str:
        return f"{self.type} {self.iccid}"


class SlotLease(models.Model):
    """One job's share of the concurrency limit, where there is no Redis."""

    holder = models.CharField(_("holder"), primary_key=True, max_length=32)
    slots = models.PositiveIntegerField(_("slots"))
    expires = models.FloatField(_("expires (Unix time)"))

    class Meta:
        verbose_name = _("slot lease")
        verbose_name_plural = _("slot leases")

    def __str__(self) -> str:
        return self.holder


class Tally(models.Model):
    """The checks of one type in one minute."""

    minute = models.DateTimeField(_("minute"))
    type = models.CharField(_("type"), max_length=30, choices=labels.CHECKS)
    succeeded = models.PositiveIntegerField(_("succeeded"), default=0)
    failed = models.PositiveIntegerField(_("failed"), default=0)

    class Meta:
        verbose_name = _("minute of checks")
        verbose_name_plural = _("polling activity")
        constraints = [models.UniqueConstraint(fields=["minute", "type"], name="one_tally_a_minute")]

    def __str__(self) -> str:
        return f"{self.type} {self.minute:%Y-%m-%d %H:%M}"
