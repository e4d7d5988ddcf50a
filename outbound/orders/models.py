from datetime import datetime
from typing import Any

from django.db import models
from django.db.models import Case, Exists, F, OuterRef, Q, When
from django.utils.translation import gettext_lazy as _

from dispatch.models import Step, Task
from dispatch.models.tasks import UNINDEXED
from dispatch.tasks.rules.ranks import rank_of
from outbound.orders.due_times import Urgency
from warehouse.models import Container, Location
from warehouse.products.models import Sku
from wes_core import limits
from wes_core.db.fields import optional_text, validate_code

TASK_ORIGIN = "order"
OUTLIVES_ARCHIVING: dict[str, Any] = {**UNINDEXED, "db_constraint": False}


class OrderStatus(models.TextChoices):
    OPEN = "OPEN", _("Open")
    SHORT = "SHORT", _("Short of stock")
    COMPLETED = "COMPLETED", _("Completed")
    CLOSED = "CLOSED", _("Closed short")
    CANCELED = "CANCELED", _("Cancelled")


SHIPPED = (OrderStatus.COMPLETED, OrderStatus.CLOSED)
FINISHED = (*SHIPPED, OrderStatus.CANCELED)
UNFINISHED_ORDER = tuple(status for status in OrderStatus if status not in FINISHED)


class OnShort(models.TextChoices):
    WAIT = "wait", _("Pick what there is, and wait for the rest")
    SHIP_PARTIAL = "ship_partial", _("Pick what there is, and close")
    ALL_OR_NOTHING = "all_or_nothing", _("Pick nothing until all is there")


class HoldReason(models.TextChoices):
    RESTORE = "restore", _("It may have shipped since the backup that was restored")
    NEWER_VERSION = "newer_version", _("A newer version from its source is set aside")
    SOURCE = "source_hold", _("Its source does not want it shipped for now")
    SHIPPED = "shipped_at_source", _("Its source says that it has been shipped")
    REDUCED = "reduced_too_late", _("Its source took something off it after picking began")
    MANUAL = "manual", _("It was put on hold")
    GROUP = "group", _("Its group was put on hold")
    RELEASE_TIME = "release_time", _("Its release time has not come")


# While one of these holds lasts, nobody here knows whether the order has shipped, or should.
IN_DOUBT = (HoldReason.RESTORE, HoldReason.NEWER_VERSION, HoldReason.SOURCE, HoldReason.SHIPPED, HoldReason.REDUCED)


# These are the conditions of indexes too, so a query must repeat them as they stand.
IN_THE_POOL = Q(status=OrderStatus.OPEN, held=False, whole_containers=False, slot=None, allocation_due=False)
MAY_FETCH = Q(held=False) & (Q(whole_containers=True) | Q(slot__isnull=False))
TO_BE_ON_TIME = Q(status=OrderStatus.OPEN, held=False, due_at__isnull=False)
RANK = ("-priority", "-urgency", "created_at", "id")
# `Order.rank`, in a query.
TASK_RANK = Case(
    When(urgency__gt=Urgency.LATE.value, then=F("priority") + rank_of(0, True)),
    default="priority",
    output_field=models.FloatField(),
)


class OrderGroup(models.Model):
    """A truck, a carrier or a wave. The first order that names one creates it."""

    name = models.CharField(_("name"), primary_key=True, max_length=limits.CODE_LENGTH, validators=[validate_code])
    cut_off = models.TimeField(
        _("daily cut-off"),
        null=True,
        blank=True,
        help_text=_("In the site's time zone. An order without a due time of its own is due at the next one."),
    )
    # Orders that join it are held.
    held = models.BooleanField(_("held"), default=False, editable=False)

    class Meta:
        verbose_name = _("order group")
        verbose_name_plural = _("order groups")

    def __str__(self) -> str:
        return self.name


class Order(models.Model):
    order_id = models.CharField(_("order"), max_length=limits.CODE_LENGTH, unique=True)
    fingerprint = models.CharField(max_length=64, editable=False)
    priority = models.PositiveSmallIntegerField(_("priority"), default=0)
    end_point = models.ForeignKey(
        Location, models.PROTECT, null=True, blank=True, related_name="+", db_index=False, verbose_name=_("end point")
    )
    # The `end_point`, or else the station where it has a slot or has been part-picked.
    destination = models.ForeignKey(
        Location, models.PROTECT, null=True, blank=True, related_name="+", db_index=False, verbose_name=_("goes to")
    )
    # On the wall of its station. It keeps the slot while a pick is out for it, or its tote stands there.
    slot = models.PositiveSmallIntegerField(_("wall slot"), null=True, blank=True)
    # How often a slot went to a later order while this was the first in the pool.
    passed_over = models.PositiveSmallIntegerField(default=0, editable=False)
    on_short = models.CharField(_("if short"), max_length=20, choices=OnShort, default=OnShort.WAIT, blank=True)
    attributes = models.JSONField(_("attributes"), null=True, blank=True)
    whole_containers = models.BooleanField(_("whole containers"), default=False)
    status = models.CharField(_("status"), max_length=10, choices=OrderStatus, default=OrderStatus.OPEN)
    # No work starts or goes on for it, and it keeps its stock.
    held = models.BooleanField(_("held"), default=False)
    # Of several holds, the first in `HoldReason`. The others show in the next three fields.
    hold_reason = models.CharField(_("reason for the hold"), max_length=20, choices=HoldReason, blank=True)
    held_manually = models.BooleanField(default=False, editable=False)
    held_with_group = models.BooleanField(default=False, editable=False)
    release_at = models.DateTimeField(_("release time"), null=True, blank=True)
    group = models.ForeignKey(
        OrderGroup,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="orders",
        db_index=False,
        verbose_name=_("order group"),
    )
    # Its own, or else its group's next cut-off.
    due_at = models.DateTimeField(_("due time"), null=True, blank=True)
    has_own_due_time = models.BooleanField(default=False, editable=False)
    urgency = models.SmallIntegerField(default=Urgency.NONE.value, editable=False)
    # Once its priority, times or group have been changed: what its source last sent for them.
    as_submitted = models.JSONField(null=True, editable=False)
    units = models.PositiveBigIntegerField(_("units"))
    picked_units = models.PositiveBigIntegerField(_("picked"), default=0)
    allocation_due = models.BooleanField(default=True, editable=False)
    created_at = models.DateTimeField(_("created"))
    finished_at = models.DateTimeField(_("finished"), null=True, blank=True)

    class Meta:
        verbose_name = _("order")
        verbose_name_plural = _("orders")
        constraints = [
            models.UniqueConstraint(
                fields=["destination", "slot"], condition=Q(slot__isnull=False), name="one_order_per_slot"
            ),
            models.CheckConstraint(condition=Q(slot=None) | Q(destination__isnull=False), name="slot_at_a_station"),
        ]
        indexes = [
            models.Index(
                fields=["status", "destination", *RANK],
                condition=MAY_FETCH,
                name="orders_to_fetch_for",
            ),
            models.Index(
                fields=["status", "destination", *RANK],
                condition=IN_THE_POOL,
                name="order_pool",
            ),
            models.Index(
                fields=["status", "on_short", "id"],
                condition=Q(status=OrderStatus.SHORT, held=False),
                name="short_orders",
            ),
            models.Index(fields=["id"], condition=Q(held=True), name="held_orders"),
            models.Index(fields=["status", "id"], name="orders_by_status"),
            models.Index(fields=["status", "due_at", "id"], condition=TO_BE_ON_TIME, name="orders_by_due_time"),
            models.Index(fields=["status", "urgency", "due_at"], condition=TO_BE_ON_TIME, name="orders_by_urgency"),
            models.Index(fields=["finished_at"], condition=Q(finished_at__isnull=False), name="orders_by_end"),
            models.Index(fields=["group", "finished_at"], condition=Q(group__isnull=False), name="orders_by_group"),
            models.Index(
                fields=["release_at"], condition=Q(hold_reason=HoldReason.RELEASE_TIME), name="orders_to_release"
            ),
            models.Index(
                fields=["-priority", "created_at", "id"], condition=Q(allocation_due=True), name="to_allocate"
            ),
        ]

    def __str__(self) -> str:
        return self.order_id

    @property
    def at_risk(self) -> bool:
        return Urgency(self.urgency).is_at_risk

    @property
    def rank(self) -> float:
        return rank_of(self.priority, self.at_risk)

    def judge_again(self) -> None:
        """Call when its due time has changed, or it has come off hold."""
        self.urgency = (Urgency.UNJUDGED if self.due_at else Urgency.NONE).value

    def holds(self, now: datetime) -> list[str]:
        """Every reason for which it is held."""
        applies = {
            HoldReason.MANUAL: self.held_manually,
            HoldReason.GROUP: self.held_with_group,
            HoldReason.RELEASE_TIME: self.release_at and self.release_at > now,
        }
        doubts = [self.hold_reason] if self.hold_reason in IN_DOUBT else []
        return [] if self.finished_at else [*doubts, *(reason.value for reason, holds in applies.items() if holds)]


class IntakeHold(models.Model):
    """While there is one, new orders arrive on hold. It lasts until the site is resumed."""

    reason = models.CharField(primary_key=True, max_length=20, choices=HoldReason)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.reason


# Of an order line.
UNLISTED = ~Exists(Sku.objects.filter(sku=OuterRef("sku")))


class OrderLine(models.Model):
    order = models.ForeignKey(Order, models.CASCADE, related_name="lines", db_index=False, verbose_name=_("order"))
    line_no = models.PositiveIntegerField(_("order line"))
    sku = models.CharField(_("SKU"), max_length=limits.CODE_LENGTH)
    batch = optional_text(_("batch"))
    qty = models.PositiveIntegerField(_("quantity"))
    picked_qty = models.PositiveIntegerField(_("picked"), default=0)
    missing_qty = models.PositiveIntegerField(_("no stock for"), default=0)
    reduced_by = models.PositiveIntegerField(_("reduced by"), default=0)
    line_ref = optional_text(_("upstream line"))
    attributes = models.JSONField(_("attributes"), null=True, blank=True)

    class Meta:
        verbose_name = _("order line")
        verbose_name_plural = _("order lines")
        constraints = [
            models.UniqueConstraint(fields=["order", "line_no"], name="one_line_per_number"),
            models.CheckConstraint(condition=Q(picked_qty__lte=F("qty")), name="picked_within_ordered"),
        ]
        indexes = [models.Index(fields=["sku"], condition=Q(missing_qty__gt=0), name="lines_awaiting_stock")]

    def __str__(self) -> str:
        return f"{self.qty} × {self.sku}"


class AllocationQuerySet(models.QuerySet["Allocation"]):
    def open(self) -> "AllocationQuerySet":
        return self.filter(picked_qty=None)

    def awaiting_a_trip(self) -> "AllocationQuerySet":
        return self.filter(picked_qty=None, task=None)


class Allocation(models.Model):
    """Stock set aside for a line. Once picked, it stays as the record of which batch went where."""

    order = models.ForeignKey(Order, models.CASCADE, related_name="allocations", verbose_name=_("order"))
    line = models.ForeignKey(OrderLine, models.CASCADE, related_name="+", verbose_name=_("order line"))
    container = models.ForeignKey(
        Container, models.PROTECT, related_name="+", db_index=False, verbose_name=_("container")
    )
    sku = models.CharField(_("SKU"), max_length=limits.CODE_LENGTH)
    batch = optional_text(_("batch"))
    qty = models.PositiveIntegerField(_("quantity"))
    # Of the lot. Any other that is as old will do, and goods that are put back keep their age.
    received_at = models.DateTimeField(_("received"), null=True, blank=True)
    expires_at = models.DateTimeField(_("expires"), null=True, blank=True)
    # A lot goes with its last unit, so only these still say where to put that unit back, and when it is due out.
    compartment = optional_text(_("compartment"))
    outbound_at = models.DateTimeField(_("due out"), null=True, blank=True)
    picked_qty = models.PositiveIntegerField(_("picked"), null=True, blank=True)
    tote = models.ForeignKey(
        "outbound.Tote", models.PROTECT, null=True, blank=True, related_name="+", db_index=False, verbose_name=_("tote")
    )
    # The task that takes the whole container to the exit, or the visit that has the PICK in `step`.
    task = models.ForeignKey(Task, models.DO_NOTHING, verbose_name=_("task"), **OUTLIVES_ARCHIVING)
    step = models.ForeignKey(Step, models.DO_NOTHING, **OUTLIVES_ARCHIVING)
    # It is to go as soon as its task or step has let go of it.
    revoked = models.BooleanField(default=False, editable=False)

    objects = AllocationQuerySet.as_manager()

    class Meta:
        verbose_name = _("allocation")
        verbose_name_plural = _("allocations")
        indexes = [
            models.Index(fields=["container", "order"], condition=Q(picked_qty=None), name="open_by_container"),
            models.Index(fields=["order", "task"], condition=Q(picked_qty=None), name="open_by_order"),
            models.Index(fields=["sku"], condition=Q(picked_qty=None), name="open_by_sku"),
            models.Index(fields=["task"], condition=Q(picked_qty=None, task__isnull=False), name="open_in_hand"),
            models.Index(fields=["tote"], condition=Q(tote__isnull=False), name="allocations_by_tote"),
        ]

    def __str__(self) -> str:
        return f"{self.qty} × {self.sku} ({self.container_id})"
