from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from django.db import models
from django.db.models import F, Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from ordersync.models.sources import OrderSource
from ordersync.rules.slicing import Latest, PartState, Span


def _told(start: datetime, end: datetime) -> str:
    return f"{timezone.localtime(start):%Y-%m-%d %H:%M:%S} – {timezone.localtime(end):%Y-%m-%d %H:%M:%S}"


class SliceStatus(models.TextChoices):
    NEW = "NEW", _("New")
    RUNNING = "RUNNING", _("Running")
    FINISHED = "FINISHED", _("Finished")


class SliceQuerySet(models.QuerySet["Slice"]):
    def tiling(self) -> "SliceQuerySet":
        return self.filter(is_reread=False)

    def with_parts(self) -> "SliceQuerySet":
        return self.prefetch_related(models.Prefetch("parts", Part.objects.order_by("start")))

    def latest_of(self, source: OrderSource) -> Latest | None:
        latest = self.tiling().filter(source=source).order_by("start").last()
        return Latest(latest.end, [] if latest.finished_at else latest.parts.states()) if latest else None

    def create_with_parts(
        self, spans: Sequence[Span], read_from: datetime, margin: timedelta, **values: Any
    ) -> "Slice":
        created = self.create(start=spans[0].start, end=spans[-1].end, **values)
        starts = [read_from, *(span.start - margin for span in spans[1:])]
        Part.objects.bulk_create(
            Part(slice=created, start=span.start, end=span.end, read_from=start)
            for span, start in zip(spans, starts, strict=True)
        )
        return created


class Slice(models.Model):
    source = models.ForeignKey(OrderSource, models.PROTECT, related_name="slices", verbose_name=_("source"))
    start = models.DateTimeField(_("from"))
    end = models.DateTimeField(_("to"))
    status = models.CharField(_("status"), max_length=10, choices=SliceStatus, default=SliceStatus.NEW)
    # A past span that a supervisor asked for. It stands outside the tiling, and holds up no other slice.
    is_reread = models.BooleanField(_("read again"), default=False)
    given_up = models.BooleanField(_("given up"), default=False)
    started_by = models.CharField(_("started by"), max_length=200)
    created_at = models.DateTimeField(_("created"))
    finished_at = models.DateTimeField(_("finished"), null=True, blank=True, db_index=True)

    objects = SliceQuerySet.as_manager()

    class Meta:
        verbose_name = _("slice")
        verbose_name_plural = _("slices")
        constraints = [
            models.UniqueConstraint(fields=["source", "start"], condition=Q(is_reread=False), name="slices_tile"),
            models.UniqueConstraint(
                fields=["source"], condition=Q(is_reread=False, finished_at=None), name="one_running_slice"
            ),
            models.CheckConstraint(condition=Q(start__lt=F("end")), name="slice_has_length"),
        ]

    def __str__(self) -> str:
        return f"{self.source_id} {self.times}"

    @property
    def times(self) -> str:
        return _told(self.start, self.end)

    def first_wanted(self, source: OrderSource) -> datetime:
        """Orders last changed before this are left out."""
        return self.start if self.is_reread else min(self.start, source.start_at)


class PartStatus(models.TextChoices):
    QUEUED = "QUEUED", _("Queued")
    RUNNING = "RUNNING", _("Running")
    WAITING = "WAITING", _("Waiting to retry")
    FAILED = "FAILED", _("Failed")
    DONE = "DONE", _("Done")


class PartQuerySet(models.QuerySet["Part"]):
    def states(self) -> list[PartState]:
        return [
            PartState(key, status == PartStatus.DONE, status == PartStatus.FAILED, lost_at)
            for key, status, lost_at in self.values_list("id", "status", "lost_at")
        ]

    def unfinished(self) -> "PartQuerySet":
        return self.filter(slice__finished_at=None).exclude(status=PartStatus.DONE)

    def failing(self) -> "PartQuerySet":
        return self.unfinished().filter(~Q(error="") | Q(attempt__gt=1))

    def with_a_worker(self) -> "PartQuerySet":
        return self.filter(status__in=[PartStatus.QUEUED, PartStatus.RUNNING])


class Part(models.Model):
    slice = models.ForeignKey(Slice, models.CASCADE, related_name="parts", verbose_name=_("slice"))
    start = models.DateTimeField(_("from"))
    end = models.DateTimeField(_("to"))
    # Earlier than `start` by the margin, and in a slice's first part by the overlap.
    read_from = models.DateTimeField(_("read from"))
    status = models.CharField(_("status"), max_length=10, choices=PartStatus, default=PartStatus.QUEUED)
    send_count = models.PositiveIntegerField(_("orders read"), default=0)
    send_finished = models.BooleanField(_("all read"), default=False)
    received_count = models.PositiveIntegerField(_("orders received"), default=0)
    error = models.TextField(_("error"), blank=True)

    attempt = models.PositiveIntegerField(_("attempt"), default=0)
    # Rises whenever the part changes hands. A worker whose turn has passed can write nothing.
    turn = models.PositiveIntegerField(default=0)
    lost_at = models.DateTimeField(null=True)
    resume_at = models.DateTimeField(_("goes on at"), null=True)
    retries = models.PositiveSmallIntegerField(default=0)

    # Where reading stands. A sweep goes from the first page to the last.
    page_count = models.PositiveIntegerField(_("pages"), default=0)
    cursor = models.TextField(blank=True)
    url = models.TextField(blank=True)  # Of the next page.
    more_expected = models.BooleanField(null=True)
    sweeps = models.PositiveSmallIntegerField(default=0)
    sweep_ended = models.BooleanField(default=False)
    checksum = models.BigIntegerField(default=0)
    last_checksum = models.BigIntegerField(default=0)

    objects = PartQuerySet.as_manager()

    class Meta:
        verbose_name = _("part")
        verbose_name_plural = _("parts")
        constraints = [
            models.CheckConstraint(condition=Q(received_count__lte=F("send_count")), name="received_within_sent")
        ]
        indexes = [models.Index(fields=["resume_at"], condition=Q(resume_at__isnull=False), name="waiting_parts")]

    def __str__(self) -> str:
        return _told(self.start, self.end)


class Page(models.Model):
    """What reading hands to consuming. Consumed, it keeps only its marker, until its sweep is over."""

    part = models.ForeignKey(Part, models.CASCADE, related_name="pages", db_index=False, verbose_name=_("part"))
    number = models.PositiveIntegerField(_("page"))
    # A digest of the cursor that it gave, or of its orders. The same one twice means that paging goes in circles.
    marker = models.CharField(max_length=64)
    rows_before = models.PositiveIntegerField()
    # JSON as text, since PostgreSQL's JSON type refuses some of what a source may send.
    rows = models.TextField(_("orders"), blank=True)

    class Meta:
        verbose_name = _("stored page")
        verbose_name_plural = _("stored pages")
        constraints = [
            models.UniqueConstraint(fields=["part", "number"], name="one_page_per_number"),
            models.UniqueConstraint(fields=["part", "marker"], name="pages_do_not_repeat"),
        ]

    def __str__(self) -> str:
        return f"{self.part_id}/{self.number}"


class Run(models.Model):
    """One attempt at a part."""

    part = models.ForeignKey(Part, models.CASCADE, related_name="runs", verbose_name=_("part"))
    attempt = models.PositiveIntegerField(_("attempt"))
    started_at = models.DateTimeField(_("started"))
    ended_at = models.DateTimeField(_("ended"), null=True, blank=True)
    send_count = models.PositiveIntegerField(_("orders read"), default=0)
    received_count = models.PositiveIntegerField(_("orders received"), default=0)
    error = models.TextField(_("error"), blank=True)

    class Meta:
        verbose_name = _("run")
        verbose_name_plural = _("runs")

    def __str__(self) -> str:
        return f"{self.part} #{self.attempt}"
