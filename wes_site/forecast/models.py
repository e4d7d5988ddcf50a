from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

from django.db import models
from django.db.models import Q
from django.utils.dateparse import parse_datetime
from django.utils.translation import gettext_lazy as _

from wes_core.messages import translated


class ForecastStatus(models.TextChoices):
    RUNNING = "RUNNING", _("Running")
    DONE = "DONE", _("Done")
    FAILED = "FAILED", _("Failed")


class GroupOutlook(NamedTuple):
    group: str  # Blank for the orders that have none.
    due_at: datetime | None  # Of its first order that will be late, or else its earliest.
    finish_at: datetime | None  # None if some of its orders do not finish.
    orders: int
    orders_late: int
    orders_unfinished: int
    spare_s: float | None  # The least by which one of its orders beats its due time. Below 0 if one is late.
    limited_by: dict[str, Any] | None  # A stored message, with its `kind` and `code`.

    @property
    def limit(self) -> str:
        return translated(self.limited_by) if self.limited_by else ""  # type: ignore[arg-type]


class LateOrder(NamedTuple):
    order_id: str
    group: str
    due_at: datetime
    finish_at: datetime | None


def _with_times(row: dict[str, Any]) -> dict[str, Any]:
    return {name: parse_datetime(value) if value and name.endswith("_at") else value for name, value in row.items()}


class ForecastQuerySet(models.QuerySet["Forecast"]):
    def unfinished(self) -> "ForecastQuerySet":
        return self.filter(status=ForecastStatus.RUNNING)

    def queued(self) -> "ForecastQuerySet":
        return self.unfinished().filter(renewed_at=None)

    def plain(self) -> "ForecastQuerySet":
        return self.filter(is_plain=True)


class Forecast(models.Model):
    id = models.BigIntegerField(primary_key=True)
    what_if = models.JSONField(default=dict)
    is_plain = models.BooleanField()
    by = models.CharField(max_length=200, blank=True)  # Blank when it renewed itself.
    status = models.CharField(max_length=10, choices=ForecastStatus, default=ForecastStatus.RUNNING)
    created_at = models.DateTimeField()
    # The lease of the process that plays it. None while it waits its turn.
    renewed_at = models.DateTimeField(null=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    started_at = models.DateTimeField(null=True)
    ended_at = models.DateTimeField(null=True)
    result = models.JSONField(default=dict)
    failure = models.JSONField(null=True)

    objects = ForecastQuerySet.as_manager()

    class Meta:
        verbose_name = _("forecast")
        verbose_name_plural = _("forecasts")
        default_permissions = ("add",)
        indexes = [models.Index(fields=["id"], condition=Q(status="RUNNING"), name="unfinished_forecasts")]
        constraints = [
            models.UniqueConstraint(
                fields=["status"], condition=Q(renewed_at__isnull=False), name="one_forecast_at_a_time"
            )
        ]

    def __str__(self) -> str:
        return str(self.id)

    def _time(self, name: str) -> datetime | None:
        return parse_datetime(self.result.get(name) or "")

    @property
    def taken_at(self) -> datetime | None:
        return self._time("taken_at")

    @property
    def finish_at(self) -> datetime | None:
        return self._time("finish_at")

    @property
    def cut_short_at(self) -> datetime | None:
        return self._time("cut_short_at")

    @property
    def orders_late(self) -> int | None:
        return sum(group.orders_late for group in self.groups.values()) if self.result else None

    @property
    def orders_unfinished(self) -> int | None:
        return sum(group.orders_unfinished for group in self.groups.values()) if self.result else None

    @cached_property
    def groups(self) -> dict[str, GroupOutlook]:
        return {row["group"]: GroupOutlook(**_with_times(row)) for row in self.result.get("groups", ())}

    @property
    def named_groups(self) -> list[GroupOutlook]:
        return [one for one in self.groups.values() if one.group]

    @property
    def late_orders(self) -> list[LateOrder]:
        return [LateOrder(**_with_times(row)) for row in self.result.get("late_orders", ())]

    @property
    def limited_by(self) -> dict[str, Any] | None:
        return self.result.get("limited_by")

    @property
    def limit(self) -> str:
        return translated(self.limited_by) if self.limited_by else ""  # type: ignore[arg-type]

    @property
    def times(self) -> list[dict[str, Any]]:
        return list(self.result.get("times", ()))

    @property
    def out_of_service(self) -> list[str]:
        return list(self.result.get("out_of_service", ()))

    @property
    def error(self) -> str:
        return translated(self.failure) if self.failure else ""
