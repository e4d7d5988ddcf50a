"""The coordinator: query sets load and save, `rules.slicing` decides, and this joins the two."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from dispatch.engine_pass import Moment
from ordersync import alarms
from ordersync.models import OrderSource, Part, PartStatus, Slice, SliceStatus
from ordersync.rules import slicing
from ordersync.rules.slicing import Outcome, Span
from ordersync.services import parts
from wes_core import clock
from wes_core.db.locks import writing
from wes_core.db.prepared import prepared
from wes_core.errors import BadInput, Conflict
from wes_core.events.services import Journal

SCHEDULE = "schedule"


@writing()
def trigger(code: str, by: str) -> Outcome:
    """Under the write lock, triggers that race take turns, and all but the first find work in progress."""
    source = _enabled_source(code)
    decision = slicing.decide(source.plan, Slice.objects.latest_of(source), clock.now())
    if span := decision.new_slice:
        _start(source, span, slicing.overlap_start(span.start, source.plan), by)
    parts.start_attempts(decision.parts_to_rerun)
    return decision.outcome


@writing()
def reread(code: str, by: str, start: datetime, end: datetime) -> Slice:
    """Asking again for a span that is still being read gives the same slice."""
    source = _enabled_source(code)
    if not start < end <= clock.now():
        raise BadInput("bad_span", _("The span must start before it ends, and end in the past."))
    if same := source.slices.filter(is_reread=True, start=start, end=end, finished_at=None).first():
        parts.start_attempts(slicing.stopped_parts(same.parts.states(), clock.now()))
        return same
    return _start(source, Span(start, end), start - slicing.margin(source.plan), by, is_reread=True)


@writing()
def rerun(chosen: Slice) -> None:
    _enabled_source(chosen.source_id)
    if not (stopped := slicing.stopped_parts(chosen.parts.filter(slice__finished_at=None).states(), clock.now())):
        raise Conflict("nothing_failed", _("No part of this slice waits to be run again."))
    parts.start_attempts(stopped)


def may_give_up(chosen: Slice) -> bool:
    return not chosen.finished_at and (chosen.is_reread or chosen.parts.failing().exists())


@writing()
def give_up(chosen: Slice) -> None:
    """A slice of the tiling leaves a gap, which an alarm names."""
    if not may_give_up(chosen := Slice.objects.get(pk=chosen.pk)):
        raise Conflict("cannot_give_up", _("Only a slice that is failing, or reads a span again, can be given up."))
    for part in chosen.parts.exclude(status=PartStatus.DONE):
        parts.end_attempt(part, PartStatus.FAILED, _("It was given up."))
    _close(chosen, given_up=True)


@writing()
def finish_part(part: Part) -> None:
    parts.end_attempt(part, PartStatus.DONE)
    if not part.slice.parts.exclude(status=PartStatus.DONE).exists():
        _close(part.slice)


def _enabled_source(code: str) -> OrderSource:
    source = OrderSource.objects.get(pk=code)
    if not source.enabled:
        raise Conflict("source_disabled", _("%(code)s is disabled. Enable it in the admin first.") % {"code": code})
    return source


def _start(source: OrderSource, span: Span, read_from: datetime, by: str, is_reread: bool = False) -> Slice:
    spans, values = slicing.split(span, source.parts), {"started_by": by, "created_at": clock.now()}
    created = Slice.objects.create_with_parts(
        spans, read_from, slicing.margin(source.plan), source=source, is_reread=is_reread, **values
    )
    parts.start_attempts(list(created.parts.values_list("id", flat=True)))
    return created


def _close(ended: Slice, given_up: bool = False) -> None:
    journal, source = Journal(), OrderSource.objects.get(pk=ended.source_id)
    Slice.objects.filter(pk=ended.pk).update(status=SliceStatus.FINISHED, finished_at=journal.now, given_up=given_up)
    journal.close_alarm(alarms.failed_subject(ended.pk))
    if given_up and not ended.is_reread:
        journal.raise_alarm(alarms.skipped(source.code, ended.pk, ended.times))
    if ended.is_reread and not given_up:
        gaps = source.slices.tiling().filter(given_up=True, start__gte=ended.start, end__lte=ended.end)
        for key in gaps.values_list("id", flat=True):
            journal.close_alarm(alarms.skipped_subject(key))
    journal.save()
    if not ended.is_reread:
        source.finished_until = ended.end
        source.save(update_fields=["finished_until"])
        if source.enabled and source.every_s:
            trigger(source.code, SCHEDULE)  # One that is behind does not wait for its interval.


@prepared
def scheduled(now: datetime) -> QuerySet[OrderSource]:
    is_due = Q(next_trigger_at=None) | Q(next_trigger_at__lte=now)
    return OrderSource.objects.filter(is_due, enabled=True, every_s__isnull=False)


def run_schedule(sources: Sequence[OrderSource], moment: Moment) -> None:
    for source in sources:
        source.next_trigger_at = moment.now + timedelta(seconds=source.every_s or 0)
        source.save(update_fields=["next_trigger_at"])
        trigger(source.code, SCHEDULE)
        unfinished_rereads = Part.objects.filter(slice__source=source, slice__is_reread=True, slice__finished_at=None)
        parts.start_attempts(slicing.stopped_parts(unfinished_rereads.states(), moment.now))
