from typing import Any

from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from dispatch.models.devices import Device, DeviceType
from dispatch.states import ACTIVE_STEP, Request, Status, StepStatus
from dispatch.tasks.rules.ranks import rank_of
from warehouse.models import Container, Location
from wes_core import limits
from wes_core.db.fields import optional_text


class TaskType(models.IntegerChoices):
    INBOUND = 10, _("Inbound")
    OUTBOUND = 20, _("Outbound")
    MOVE = 30, _("Move")
    COUNT = 40, _("Count")


class Action(models.TextChoices):
    MOVE = "MOVE", _("Move")
    LIFT = "LIFT", _("Lift")
    DROP = "DROP", _("Set down")
    PICK = "PICK", _("Pick")
    PUT = "PUT", _("Put in")
    COUNT = "COUNT", _("Count")
    CHARGE = "CHARGE", _("Charge")
    PARK = "PARK", _("Park")
    CANCEL = "CANCEL", _("Cancel")


CARRYING = (Action.MOVE, Action.LIFT, Action.DROP)
STATION_WORK = (Action.PICK, Action.PUT, Action.COUNT)

# Nothing searches by these links, and each index would slow every write.
UNINDEXED: dict[str, Any] = {"null": True, "blank": True, "related_name": "+", "db_index": False}


class TaskQuerySet(models.QuerySet["Task"]):
    def unfinished(self) -> "TaskQuerySet":
        return self.filter(finished_at=None)


class Task(models.Model):
    id = models.BigIntegerField(_("task"), primary_key=True)
    ref = models.CharField(_("reference"), max_length=limits.CODE_LENGTH, null=True, blank=True, unique=True)
    fingerprint = models.CharField(max_length=64, blank=True, editable=False)
    # The part of Berthline that made the task and looks after it. Blank: someone asked for it.
    origin = models.CharField(_("made for"), max_length=30, blank=True)
    source_order_no = models.CharField(_("order"), max_length=limits.CODE_LENGTH, blank=True)
    type = models.PositiveSmallIntegerField(_("type"), choices=TaskType)
    priority = models.PositiveSmallIntegerField(_("priority"), default=0)
    at_risk = models.BooleanField(_("risks a due time"), default=False, editable=False)
    container = models.ForeignKey(Container, models.PROTECT, related_name="tasks", verbose_name=_("container"))
    start_point = models.ForeignKey(Location, models.PROTECT, verbose_name=_("from"), **UNINDEXED)
    end_point = models.ForeignKey(Location, models.PROTECT, verbose_name=_("to"), **UNINDEXED)
    # The rule that chose `end_point`. Another of its exits will do as well. It may have been deleted since.
    exit_rule_id = models.BigIntegerField(null=True, blank=True, editable=False)
    status = models.CharField(_("status"), max_length=12, choices=Status, default=Status.CREATED)
    request = models.CharField(_("asked to"), max_length=10, choices=Request, blank=True)
    # It has picked its container up, so a cancel must first return that to storage.
    has_moved = models.BooleanField(default=False, editable=False)
    # The vehicle that brought the container to a station which keeps it under its rack.
    kept_vehicle = models.CharField(max_length=limits.CODE_LENGTH, blank=True, default="", editable=False)
    retry_count = models.PositiveIntegerField(_("retries"), default=0)
    version = models.PositiveIntegerField(_("version"), default=0)
    created_at = models.DateTimeField(_("created"))
    finished_at = models.DateTimeField(_("finished"), null=True, blank=True)

    objects = TaskQuerySet.as_manager()

    class Meta:
        verbose_name = _("task")
        verbose_name_plural = _("tasks")
        constraints = [
            models.UniqueConstraint(fields=["container"], condition=Q(finished_at=None), name="one_unfinished_task"),
            models.CheckConstraint(condition=Q(priority__lte=limits.PRIORITY), name="task_priority_in_range"),
        ]
        indexes = [
            models.Index(fields=["status", "id"], name="tasks_by_status"),
            models.Index(fields=["origin"], condition=Q(finished_at=None), name="unfinished_tasks_by_origin"),
            models.Index(fields=["source_order_no"], name="tasks_by_order"),
            models.Index(fields=["container"], condition=Q(request=Request.HOLD), name="held_tasks"),
        ]

    def __str__(self) -> str:
        return str(self.id)

    @property
    def rank(self) -> float:
        return rank_of(self.priority, self.at_risk)


class Step(models.Model):
    id = models.BigIntegerField(primary_key=True)
    task = models.ForeignKey(Task, models.CASCADE, related_name="steps", verbose_name=_("task"))
    seq_no = models.PositiveIntegerField(_("step"))
    action = models.CharField(_("action"), max_length=10, choices=Action)
    status = models.CharField(_("status"), max_length=10, choices=StepStatus, default=StepStatus.PENDING)
    container = models.ForeignKey(
        Container, models.PROTECT, related_name="+", db_index=False, verbose_name=_("container")
    )
    device_type = models.CharField(_("device type"), max_length=20, choices=DeviceType)
    # On a step that is due: the busy device on which it waits its turn.
    device = models.ForeignKey(Device, models.PROTECT, verbose_name=_("device"), **UNINDEXED)
    start_point = models.ForeignKey(Location, models.PROTECT, verbose_name=_("from"), **UNINDEXED)
    end_point = models.ForeignKey(Location, models.PROTECT, verbose_name=_("to"), **UNINDEXED)
    # A carry may take several steps, its legs. They share the first one's id here, and the place where the last ends.
    journey = models.BigIntegerField(default=0)
    goal = models.ForeignKey(Location, models.PROTECT, **UNINDEXED)
    # A relocation: of the container in front of the task's (a dig-out), or of the task's own, to break a deadlock.
    is_aside = models.BooleanField(_("makes way"), default=False)
    # It waits for a vehicle in the pool, which may be long. All other due steps are looked at in every pass.
    in_line = models.BooleanField(default=False)
    # Any storage slot will do. `goal` is then only the first choice.
    any_slot = models.BooleanField(default=False)
    # It brings the container back to storage, and so runs even when the task is cancelled.
    is_return = models.BooleanField(default=False)
    # It is to be skipped as soon as its device has given it up.
    unwanted = models.BooleanField(default=False)
    # The task's `rank`, repeated so that one index holds the pool in order.
    priority = models.FloatField(default=0)

    sku = optional_text(_("SKU"))
    batch = optional_text(_("batch"))
    expires_at = models.DateTimeField(_("expires"), null=True, blank=True)
    order_id = optional_text(_("order"))
    # For a PUT of new goods, of which more may have come than `qty`.
    receipt_ref = optional_text(_("goods receipt"))
    receipt_line = models.PositiveIntegerField(null=True, blank=True)
    # For a COUNT: it is of `batch` alone, and what the counts before it found.
    by_batch = models.BooleanField(default=False)
    earlier_counts = models.JSONField(null=True, blank=True)
    qty = models.PositiveIntegerField(_("quantity"), null=True, blank=True)
    reported_qty = models.PositiveIntegerField(_("reported"), null=True, blank=True)
    slot = models.PositiveSmallIntegerField(_("wall slot"), null=True, blank=True)
    # As the report named them.
    tote = optional_text(_("tote"))
    picker = models.CharField(_("picker"), max_length=200, blank=True, default="")

    waiting_cause = models.CharField(max_length=30, blank=True)
    waiting_for = optional_text(_("waiting for"))
    failed_on = models.JSONField(_("failed on"), null=True, blank=True)
    started_at = models.DateTimeField(_("started"), null=True, blank=True)
    ended_at = models.DateTimeField(_("ended"), null=True, blank=True)

    class Meta:
        verbose_name = _("step")
        verbose_name_plural = _("steps")
        constraints = [
            models.UniqueConstraint(fields=["container"], condition=Q(status__in=ACTIVE_STEP), name="one_active_step")
        ]
        indexes = [
            models.Index(fields=["in_line", "-priority", "task"], condition=Q(status=StepStatus.DUE), name="pool"),
            models.Index(
                fields=["waiting_cause", "waiting_for", "-priority", "task"],
                condition=Q(status=StepStatus.DUE),
                name="pool_by_cause",
            ),
            models.Index(fields=["goal"], condition=Q(status=StepStatus.DUE), name="pool_by_goal"),
            models.Index(fields=["container"], condition=Q(is_aside=True, ended_at=None), name="being_moved_aside"),
        ]

    def __str__(self) -> str:
        return f"{self.task_id}.{self.seq_no}"

    @property
    def most_units(self) -> int | None:
        """That a report may name."""
        return None if self.receipt_ref else self.qty
