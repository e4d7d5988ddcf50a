"""Deleting old events, logs and history, a little at a time."""

from collections.abc import Callable, Collection, Sequence
from datetime import datetime, timedelta
from functools import partial
from itertools import takewhile
from operator import attrgetter
from typing import Any

from axes.models import AccessFailureLog, AccessLog
from django.contrib.sessions.models import Session
from django.db.models import QuerySet, Subquery, Value
from django_q.models import Task as JobResult

from dispatch.engine_pass import Moment, Phase
from dispatch.models import Command
from dispatch.tasks import archive
from outbound.orders.services import pruning as orders
from warehouse.models import TotalsChange
from warehouse.services.totals import CHANGES_KEPT_FOR
from wes_core import ids
from wes_core.db import bulk
from wes_core.db.prepared import prepared
from wes_core.events.models import Alarm, Event
from wes_core.events.webhooks.services import unread_after
from wes_site.reports import services as reports

PER_PASS = 5000
EVENTS_PER_PASS = 500


@prepared
def _first_event() -> QuerySet[Event, datetime]:
    return Event.objects.order_by("seq").values_list("at", flat=True)[:1]


@prepared
def _oldest_events(up_to: int) -> QuerySet[Event]:
    return Event.objects.filter(seq__lte=up_to).order_by("seq").only("at")[:EVENTS_PER_PASS]


def _events_before(moment: datetime) -> list[Event]:
    """Only ever the log's beginning, so that what is left has no gap. The last event stays, to number the next."""
    if min(_first_event(), default=moment) >= moment:
        return []
    last_unneeded = ids.last_key(Event) - 1
    if (unread := unread_after()) is not None:
        last_unneeded = min(last_unneeded, unread)
    return list(takewhile(lambda event: event.at < moment, _oldest_events(last_unneeded)))


def _logs_end(moment: Moment) -> datetime:
    return moment.now - timedelta(days=moment.site.keep_logs_days)


def _expired_events(moment: Moment) -> list[list[Event]]:
    """As one item, so that a fault cannot leave a gap."""
    return [events] if (events := _events_before(_logs_end(moment))) else []


def _delete_events(found: Sequence[list[Event]], moment: Moment) -> None:
    bulk.delete(found[0])


def _old_logs(before: datetime, first_newer_id: int, totals_before: datetime, now: datetime) -> list[QuerySet[Any]]:
    return [
        Alarm.objects.filter(id__lt=first_newer_id, closed_at__lt=before),
        Command.objects.filter(id__lt=first_newer_id, task=None, ended_at__lt=before),
        TotalsChange.objects.filter(at__lt=totals_before),
        AccessLog.objects.filter(attempt_time__lt=before),
        AccessFailureLog.objects.filter(attempt_time__lt=before),
        JobResult.objects.filter(stopped__lt=before),
        Session.objects.filter(expire_date__lt=now),
    ]


@prepared
def _tables_with_old_logs(
    before: datetime, first_newer_id: int, totals_before: datetime, now: datetime
) -> QuerySet[Any]:
    """Their places in the list."""
    first, *others = (
        rows.model.objects.filter(pk=Subquery(rows.order_by().values("pk")[:1]))
        .order_by()
        .annotate(table=Value(at))
        .values_list("table")
        for at, rows in enumerate(_old_logs(before, first_newer_id, totals_before, now))
    )
    return first.union(*others, all=True)


def _expired(moment: Moment) -> list[QuerySet[Any]]:
    ends = (before := _logs_end(moment)), ids.first_at(before), moment.now - CHANGES_KEPT_FOR, moment.now
    due = {at for (at,) in _tables_with_old_logs(*ends)}
    return [rows for at, rows in enumerate(_old_logs(*ends)) if at in due] if due else []


def _delete(logs: Sequence[QuerySet[Any]], moment: Moment) -> None:
    for rows in logs:
        rows.model.objects.filter(pk__in=rows.values("pk")[:PER_PASS]).delete()


def _expired_history(ended_before: Callable[[datetime, Collection[int]], list[int]], moment: Moment) -> list[int]:
    if not (moment.site.keep_history_days and (needed_since := reports.needed_since())):
        return []
    before = min(needed_since, moment.now - timedelta(days=moment.site.keep_history_days))
    return ended_before(before, moment.set_aside_ids)


_table = attrgetter("model.__name__")
PHASES: list[Phase[Any]] = [
    Phase("prune events", _expired_events, _delete_events, lambda events: "Event", is_chore=True),
    Phase("prune logs", _expired, _delete, _table, every_s=lambda site: 2),
    Phase("prune tasks", partial(_expired_history, archive.ended_before), archive.prune, is_chore=True),
    Phase("prune orders", partial(_expired_history, orders.ended_before), orders.prune, is_chore=True),
]
