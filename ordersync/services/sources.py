"""Configuring and removing sources, and watching their lag."""

from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from dispatch.engine_pass import Moment
from ordersync import alarms
from ordersync.models import Method, OrderSource, Paging, Part, PartStatus, SetAsideOrder, Slice, SyncedOrder
from ordersync.rules import slicing, templates
from ordersync.services import parts
from wes_core.db.locks import in_turns, parts_of, writing
from wes_core.db.prepared import prepared
from wes_core.db.upsert import upsert_by_code
from wes_core.errors import BadInput
from wes_core.events.services import Journal, open_alarms_of, record

ROWS_PER_SLICE = 10  # About, with its parts and their runs.


@writing()
def load(entries: Sequence[dict[str, Any]]) -> None:
    """A source stays disabled, and keeps a secret typed into the admin, unless its entry says otherwise."""
    with_secret = {entry["code"] for entry in entries if "auth_value" in entry}
    for was, source in upsert_by_code(OrderSource, entries, sticky=["enabled", "auth_value"]):
        _check(source)
        if not was:
            continue
        if source.code not in with_secret and moves_secret(was, source.request_template):
            message = _("%(code)s: the template that holds {auth} has changed. Give its auth_value again.")
            raise BadInput("invalid", message % {"code": source.code})
        if was.every_s != source.every_s:
            OrderSource.objects.filter(pk=source.code).update(next_trigger_at=None)
        if was.start_at != source.start_at and not source.finished_until:
            _discard(source.slices.tiling())
        if (was.url, was.auth_value) != (source.url, source.auth_value):
            end_pause(source.code)


def moves_secret(stored: OrderSource, template: str) -> bool:
    """Whoever may put a stored secret anywhere in a body could have the source echo it."""
    is_changed = template.split() != stored.request_template.split()
    return bool(stored.auth_value) and is_changed and "auth" in templates.placeholders(template)


def _check(source: OrderSource) -> None:
    if len({source.from_param, source.to_param, source.page_param or source.paging}) < 3:
        message = _("%(code)s: the parameters for start, end and paging need three different names.")
    elif source.has_auth_in_body and source.method != Method.POST:
        message = _("%(code)s: {auth} needs the method POST, because a query is shown and logged.")
    elif source.row_per_line and source.paging != Paging.NONE:
        message = _("%(code)s: with one row for each line, all must come in one reply, or a page could cut an order.")
    else:
        return
    raise BadInput("invalid", message % {"code": source.code})


@writing()
def set_enabled(code: str, enabled: bool, by: str) -> None:
    """Disabling stops each running part before its next page."""
    if OrderSource.objects.filter(pk=code, enabled=not enabled).update(enabled=enabled, next_trigger_at=None):
        record("order_source.enabled" if enabled else "order_source.disabled", source=code, by=by)
        if not enabled:
            end_pause(code)


@writing()
def end_pause(code: str) -> None:
    """Forgets a Retry-After. The parts that wait go on at once."""
    if OrderSource.objects.filter(pk=code, quiet_until__isnull=False).update(quiet_until=None, next_trigger_at=None):
        for part in Part.objects.filter(slice__source=code, status=PartStatus.WAITING):
            parts.queue(part)


def forget_history(code: str) -> None:
    """Leaves `remove` little to do, without holding up dispatch. If it is cut short, the source is left disabled."""
    with writing():
        OrderSource.objects.filter(pk=code).update(enabled=False, next_trigger_at=None)
    slices = Slice.objects.filter(source=code)
    # The newest go last, so that a source which is enabled again goes on from where it stood.
    for keys in in_turns(parts_of(slices.order_by("id").values_list("id", flat=True), lambda key: ROWS_PER_SLICE)):
        with writing():
            _discard(slices.filter(id__any_of=keys))
    for rows in (SetAsideOrder.objects.filter(source=code), SyncedOrder.objects.filter(source=code)):
        for part in in_turns(parts_of(rows.values_list("pk", flat=True))):
            with writing():
                rows.filter(pk__any_of=part).delete()


@writing()
def remove(source: OrderSource) -> None:
    """Its orders stay, and so do their holds."""
    _discard(source.slices.all())
    source.set_aside.all().delete()
    SyncedOrder.objects.filter(source=source).delete()
    journal = Journal()
    journal.close_alarm(alarms.set_aside_subject(source.code))
    journal.close_alarm(alarms.behind_subject(source.code))
    journal.save()
    source.delete()


def _discard(slices: QuerySet[Slice]) -> None:
    """A worker that is still at one of their parts stops at its next write."""
    journal = Journal()
    for key in slices.filter(finished_at=None).values_list("id", flat=True):
        journal.close_alarm(alarms.failed_subject(key))
    for key in slices.filter(given_up=True).values_list("id", flat=True):
        journal.close_alarm(alarms.skipped_subject(key))
    journal.save()
    slices.delete()


@prepared
def _enabled() -> QuerySet[OrderSource]:
    return OrderSource.objects.filter(enabled=True)


def lag_changes(moment: Moment) -> list[tuple[str, str | None]]:
    """Each alarm's subject, with the source that has fallen behind, or None where the alarm is to close."""
    behind = {
        alarms.behind_subject(source.code): source.code
        for source in _enabled()
        if slicing.is_far_behind(source.plan, source.lag(moment.now), source.every_s, source.alarm_after_s)
    }
    raised = {alarm.subject for alarm in open_alarms_of([alarms.BEHIND])}
    return [(subject, behind.get(subject)) for subject in sorted(raised ^ behind.keys())]


def note_lag(changes: Sequence[tuple[str, str | None]], moment: Moment) -> None:
    journal = Journal()
    for subject, code in changes:
        if code:
            journal.raise_alarm(alarms.behind(code))
        else:
            journal.close_alarm(subject)
    journal.save()
