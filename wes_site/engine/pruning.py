"""Deleting old events and logs, a little at a time."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import takewhile
from typing import Any

from axes.models import AccessFailureLog, AccessLog
from django.contrib.sessions.models import Session
from django.db.models import QuerySet
from django_q.models import Task as JobResult

from dispatch.engine_pass import Moment, Phase
from dispatch.models import Command
from warehouse.models import TotalsChange
from warehouse.services.totals import CHANGES_KEPT_FOR
from wes_core import ids
from wes_core.events.models import Alarm, Event
from wes_core.events.webhooks.services import unread_after

PER_PASS = 5000


def _events_before(moment: datetime) -> QuerySet[Event]:
    """Only ever the log's beginning, so that what is left has no gap. The last event stays, to number the next."""
    last_unneeded = ids.last_key(Event) - 1
    if (unread := unread_after()) is not None:
        last_unneeded = min(last_unneeded, unread)
    oldest = Event.objects.filter(seq__lte=last_unneeded).order_by("seq").values_list("seq", "at")
    if not oldest[:1] or oldest[0][1] >= moment:
        return Event.objects.none()
    expired = list(takewhile(lambda event: event[1] < moment, oldest[:PER_PASS]))
    return Event.objects.filter(seq__lte=expired[-1][0])


def _expired(moment: Moment) -> list[QuerySet[Any]]:
    before = moment.now - timedelta(days=moment.site.keep_logs_days)
    logs: list[QuerySet[Any]] = [
        _events_before(before),
        Alarm.objects.filter(id__lt=ids.first_at(before), closed_at__lt=before),
        Command.objects.filter(id__lt=ids.first_at(before), task=None, ended_at__lt=before),
        TotalsChange.objects.filter(at__lt=moment.now - CHANGES_KEPT_FOR),
        AccessLog.objects.filter(attempt_time__lt=before),
        AccessFailureLog.objects.filter(attempt_time__lt=before),
        JobResult.objects.filter(stopped__lt=before),
        Session.objects.filter(expire_date__lt=moment.now),
    ]
    return [rows for rows in logs if rows.exists()]


def _delete(logs: Sequence[QuerySet[Any]], moment: Moment) -> None:
    for rows in logs:
        rows.model.objects.filter(pk__in=rows.values("pk")[:PER_PASS]).delete()


prune_logs = Phase("prune logs", _expired, _delete, lambda rows: rows.model.__name__, every_s=lambda site: 2)
