"""How polling is doing, and clearing out what is too old to matter."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db.models import F, Sum

from dispatch.engine_pass import Moment
from polling.models import CardHistory, Tally
from polling.queues import queues
from polling.rules.checks import Check
from polling.services.setup import current_settings, may_call
from wes_core import clock
from wes_core.db.locks import writing

WINDOW = timedelta(hours=1)
TALLIES_KEPT = timedelta(days=7)
PRUNED_AT_ONCE = 5000


class QueueReport(NamedTuple):
    type: str
    depth: int
    due: int
    lateness_s: float
    succeeded: int
    failed: int
    success_rate: float | None


class PollingState(NamedTuple):
    is_loading: bool
    backing_off_until: datetime | None
    queues: list[QueueReport]


def count(check: Check, succeeded: int, failed: int) -> None:
    if not succeeded + failed:
        return
    key = {"type": check.value, "minute": clock.now().replace(second=0, microsecond=0)}
    with writing():
        if not Tally.objects.filter(**key).update(succeeded=F("succeeded") + succeeded, failed=F("failed") + failed):
            Tally.objects.create(**key, succeeded=succeeded, failed=failed)


def state() -> PollingState:
    settings = current_settings()
    return PollingState(
        settings.is_loading, None if may_call(settings, clock.now()) else settings.paused_until, _report()
    )


def _report() -> list[QueueReport]:
    now, earliest, reports = clock.now(), queues().earliest(), []
    recent = Tally.objects.filter(minute__gt=now - WINDOW).values_list("type").annotate(Sum("succeeded"), Sum("failed"))
    counts = {check: (succeeded, failed) for check, succeeded, failed in recent}
    for check in Check:
        succeeded, failed = counts.get(check, (0, 0))
        lateness_s = round(max(0, now.timestamp() - earliest[check]), 1) if check in earliest else 0
        rate = succeeded / (succeeded + failed) if check in counts else None
        depth = queues().depth(check, now.timestamp())
        reports.append(QueueReport(check.value, depth.queued, depth.due, lateness_s, succeeded, failed, rate))
    return reports


def old_history(moment: Moment) -> list[int]:
    old = CardHistory.objects.filter(kept_until__lt=moment.now).order_by("kept_until")
    return list(old.values_list("id", flat=True)[:PRUNED_AT_ONCE])


def prune_history(ids: Sequence[int], moment: Moment) -> None:
    CardHistory.objects.filter(id__any_of=ids).delete()


def old_tallies(moment: Moment) -> list[int]:
    old = Tally.objects.filter(minute__lt=moment.now - TALLIES_KEPT)
    return list(old.values_list("id", flat=True)[:PRUNED_AT_ONCE])


def prune_tallies(ids: Sequence[int], moment: Moment) -> None:
    Tally.objects.filter(id__any_of=ids).delete()
