import re

from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from outbound.deliveries.models.lines import Handcart, Line, LineType
from warehouse.models import Location
from wes_core.db.fields import optional_text

DELIVERY_NO = re.compile(r"CK(\d{4})(\d\d)(\d\d)", re.IGNORECASE)


class PlanStatus(models.TextChoices):
    NEW = "NEW", _("Not started")
    IN_PROGRESS = "IN_PROGRESS", _("In progress")
    COMPLETED = "COMPLETED", _("Completed")
    CANCELED = "CANCELED", _("Cancelled")


class Pace(models.IntegerChoices):
    NOT_CALLED = 1, _("Not called")
    CALLED = 2, _("Called")
    AT_BERTH = 3, _("At a berth")
    HANDED_OVER = 4, _("Handed over")


OUTBOUND = (Pace.CALLED, Pace.AT_BERTH)


class Trouble(models.TextChoices):
    MOVE_FAILED = "delivery_move_failed", _("Its move failed")
    CART_HELD = "delivery_cart_held", _("Its cart is on hold")
    CART_MISSING = "delivery_cart_missing", _("Its cart is missing")
    CART_DISPLACED = "delivery_cart_displaced", _("Its cart is not at its berth")


class Plan(models.Model):
    date = models.DateField(_("date"))
    line_type = models.CharField(_("line type"), max_length=10, choices=LineType)
    status = models.CharField(_("status"), max_length=12, choices=PlanStatus, default=PlanStatus.NEW, editable=False)
    edited = models.BooleanField(_("edited"), default=False, editable=False)
    started_at = models.DateTimeField(_("started"), null=True, editable=False)
    started_by = models.CharField(_("started by"), max_length=200, blank=True, editable=False)
    completed_at = models.DateTimeField(_("completed"), null=True, editable=False)
    # The last day on which it was worked on. A plan that ran past midnight stays in view for the rest of that day.
    worked_on = models.DateField(null=True, editable=False, db_index=True)

    class Meta:
        verbose_name = _("delivery plan")
        verbose_name_plural = _("delivery plans")
        constraints = [models.UniqueConstraint(fields=["date", "line_type"], name="one_plan_a_day")]
        permissions = [("run_delivery", _("Can start deliveries, call lines and hand over"))]

    def __str__(self) -> str:
        return f"{self.delivery_no} {self.get_line_type_display()}"

    @property
    def delivery_no(self) -> str:
        return f"CK{self.date:%Y%m%d}"

    def withdrawn_line_nos(self) -> list[str]:
        """The lines of earlier plans that its start withdrew."""
        return sorted(set(self.left_overs.values_list("line", flat=True)))


class PlannedLineQuerySet(models.QuerySet["PlannedLine"]):
    def unfinished(self) -> "PlannedLineQuerySet":
        return self.filter(finished_at=None)

    def outbound(self) -> "PlannedLineQuerySet":
        return self.unfinished().filter(pace__in=OUTBOUND)


class PlannedLine(models.Model):
    """One trip of a line in a plan, and its progress."""

    plan = models.ForeignKey(Plan, models.CASCADE, related_name="lines", verbose_name=_("plan"), db_index=False)
    line = models.ForeignKey(Line, models.PROTECT, related_name="+", verbose_name=_("line"))
    trip_no = models.PositiveIntegerField(_("trip"), default=1)
    pace = models.PositiveSmallIntegerField(_("progress"), choices=Pace, default=Pace.NOT_CALLED)
    withdrawn = models.BooleanField(_("withdrawn"), default=False)
    # The later plan whose start withdrew it, because it had not been called by then.
    superseded_by = models.ForeignKey(
        Plan, models.SET_NULL, null=True, related_name="left_overs", verbose_name=_("withdrawn by the start of")
    )
    # The cart that the line had when it was called.
    handcart = models.ForeignKey(Handcart, models.PROTECT, null=True, related_name="+", verbose_name=_("handcart"))
    call_no = models.BigIntegerField(null=True)
    place = models.OneToOneField(Location, models.PROTECT, null=True, related_name="+", verbose_name=_("place kept"))
    # Not a foreign key, because finished tasks are archived.
    task_id = models.BigIntegerField(_("task"), null=True)
    trouble = models.CharField(_("trouble"), max_length=30, choices=Trouble, blank=True)
    berth = optional_text(_("berth"))
    called_at = models.DateTimeField(_("called"), null=True)
    called_by = models.CharField(_("called by"), max_length=200, blank=True)
    arrived_at = models.DateTimeField(_("reached the berth"), null=True)
    finished_at = models.DateTimeField(_("handed over or withdrawn"), null=True)
    finished_by = models.CharField(_("handed over or withdrawn by"), max_length=200, blank=True)

    objects = PlannedLineQuerySet.as_manager()

    class Meta:
        verbose_name = _("line of a plan")
        verbose_name_plural = _("lines of plans")
        constraints = [
            models.UniqueConstraint(fields=["plan", "line", "trip_no"], name="trip_once_per_plan"),
            models.UniqueConstraint(fields=["handcart"], condition=Q(pace__in=OUTBOUND), name="cart_outbound_once"),
        ]
        indexes = [
            models.Index(fields=["call_no"], condition=Q(pace__in=OUTBOUND), name="outbound_lines"),
            models.Index(fields=["line"], condition=Q(finished_at=None), name="unfinished_lines"),
        ]

    def __str__(self) -> str:
        if self.trip_no == 1:
            return f"{self.line_id} ({self.plan})"
        return _("%(line)s, trip %(trip)d (%(plan)s)") % {"line": self.line_id, "trip": self.trip_no, "plan": self.plan}

    @property
    def cart(self) -> Handcart | None:
        return self.handcart or self.line.handcart
