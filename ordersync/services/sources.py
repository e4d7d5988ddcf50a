"""Configuring sources, and watching their lag."""

from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from dispatch.engine_pass import Moment
from ordersync import alarms
from ordersync.models import OrderSource
from ordersync.rules import slicing
from wes_core.db.locks import writing
from wes_core.db.prepared import prepared
from wes_core.db.upsert import upsert_by_code
from wes_core.errors import BadInput
from wes_core.events.services import Journal, open_alarms_of, record


@writing()
def load(entries: Sequence[dict[str, Any]]) -> None:
    """A source stays disabled, and keeps a secret typed into the admin, unless its entry says otherwise."""
    for was, source in upsert_by_code(OrderSource, entries, sticky=["enabled", "auth_value"]):
        if len({source.from_param, source.to_param, source.page_param or source.paging}) < 3:
            message = _("%(code)s: the parameters for start, end and paging need three different names.")
            raise BadInput("invalid", message % {"code": source.code})
        if was and was.every_s != source.every_s:
            OrderSource.objects.filter(pk=source.code).update(next_trigger_at=None)


@writing()
def set_enabled(code: str, enabled: bool, by: str) -> None:
    """Disabling stops each running part before its next page."""
    if OrderSource.objects.filter(pk=code, enabled=not enabled).update(enabled=enabled, next_trigger_at=None):
        record("order_source.enabled" if enabled else "order_source.disabled", source=code, by=by)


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
