from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from dispatch.models.devices import Device
from dispatch.models.tasks import UNINDEXED, Action, Step, Task
from dispatch.states import Outcome, Withdrawal
from wes_core import limits
from wes_core.db.fields import optional_text


class CommandQuerySet(models.QuerySet["Command"]):
    def open(self) -> "CommandQuerySet":
        return self.filter(outcome="")


class Command(models.Model):
    """It is open until its device or a person says how it ended. A CANCEL is open until it is acknowledged."""

    id = models.BigIntegerField("msg_id", primary_key=True)
    action = models.CharField(_("action"), max_length=10, choices=Action)
    device = models.ForeignKey(Device, models.PROTECT, related_name="+", db_index=False, verbose_name=_("device"))
    task = models.ForeignKey(Task, models.CASCADE, null=True, related_name="commands", verbose_name=_("task"))
    step = models.ForeignKey(Step, models.CASCADE, verbose_name=_("step"), **UNINDEXED)
    cancels = models.BigIntegerField(_("cancels"), null=True, blank=True)
    message = models.JSONField(_("message"))
    created_at = models.DateTimeField(_("created"))

    sends = models.PositiveIntegerField(_("times sent"), default=0)
    send_at = models.DateTimeField(_("next send"), null=True, blank=True)
    acknowledged_at = models.DateTimeField(_("acknowledged"), null=True, blank=True)
    started = models.BooleanField(_("started"), default=False)
    loaded = models.BooleanField(_("loaded"), default=False)
    # A `removed` report overtook this command's `finished`.
    removed_on_arrival = models.BooleanField(default=False)

    end_point = optional_text(_("to"))
    qty = models.PositiveIntegerField(_("quantity"), null=True, blank=True)
    expected_at = models.DateTimeField(_("expected to end"), null=True, blank=True)
    deadline = models.DateTimeField(_("deadline"), null=True, blank=True)
    withdrawal = models.CharField(_("taken back because"), max_length=20, choices=Withdrawal, blank=True)
    unanswered_sweeps = models.PositiveIntegerField(default=0)
    outcome = models.CharField(_("outcome"), max_length=20, choices=Outcome, blank=True)
    ended_at = models.DateTimeField(_("ended"), null=True, blank=True)

    objects = CommandQuerySet.as_manager()

    class Meta:
        verbose_name = _("command")
        verbose_name_plural = _("commands")
        indexes = [
            models.Index(fields=["device"], condition=Q(outcome=""), name="open_commands"),
            models.Index(fields=["send_at"], condition=Q(send_at__isnull=False), name="commands_to_send"),
            models.Index(fields=["step"], name="commands_by_step"),  # Or deleting a step would read every command.
        ]

    def __str__(self) -> str:
        return f"{self.action} {self.id}"


class ReportType(models.TextChoices):
    """In the order in which they happen."""

    HEARTBEAT = "heartbeat"
    STARTED = "started"
    LOADED = "loaded"
    FINISHED = "finished"
    FAILED = "failed"
    CANCELED = "canceled"
    REMOVED = "removed"


class Report(models.Model):
    """The inbox. A report stands here from its 200 until the engine has applied it."""

    type = models.CharField(_("type"), max_length=10, choices=ReportType)
    device_code = models.CharField(_("device"), max_length=limits.CODE_LENGTH)
    msg_id = models.BigIntegerField(null=True)
    task_id = models.BigIntegerField(_("task"), null=True)
    # What the device holds, or what was removed.
    container_code = optional_text(_("container"))
    qty = models.PositiveIntegerField(_("quantity"), null=True)
    reason = models.CharField(_("reason"), max_length=limits.TEXT_LENGTH, blank=True)
    tote = optional_text(_("tote"))
    picker = models.CharField(_("picker"), max_length=200, blank=True, default="")

    class Meta:
        verbose_name = _("unapplied report")
        verbose_name_plural = _("unapplied reports")

    def __str__(self) -> str:
        return f"{self.device_code} {self.type}"
