"""Whether automatic outbound is on, and when its next check is due."""

from datetime import datetime, timedelta
from typing import Any

from django.db.models import QuerySet

from dispatch.tasks import exits
from outbound.automatic.models import AutomaticOutbound
from wes_core import clock
from wes_core.db.locks import writing
from wes_core.db.prepared import prepared
from wes_core.events.services import Journal

NO_EXIT_SUBJECT = "automatic_outbound"
JOB_IS_LOST_AFTER = timedelta(seconds=60)


@prepared
def if_enabled() -> QuerySet[AutomaticOutbound]:
    return AutomaticOutbound.objects.filter(enabled=True)


def due(now: datetime) -> list[AutomaticOutbound]:
    return [row for row in if_enabled() if _is_due(row, now)]


def _is_due(row: AutomaticOutbound, now: datetime) -> bool:
    if not row.queued_at:
        return True
    is_waiting = not row.checked_at or row.checked_at < row.queued_at
    pause = JOB_IS_LOST_AFTER if is_waiting else timedelta(seconds=row.interval_s)
    return not clock.is_within(pause, row.queued_at, now)


@writing()
def configure(enabled: bool, interval_s: int) -> None:
    AutomaticOutbound.objects.update_or_create(id=1, defaults={"enabled": enabled, "interval_s": interval_s})
    if not enabled:
        AutomaticOutbound.objects.update(queued_at=None)  # Switched on again, it checks at once.
        journal = Journal()
        journal.close_alarm(NO_EXIT_SUBJECT)
        journal.save()


@writing()
def load_section(section: dict[str, Any]) -> None:
    """Without TargetAddresses, the exit rules stay as they are."""
    configure(section["Enable"], section["CheckIntervalSeconds"])
    if (targets := section.get("TargetAddresses")) is not None:
        exits.load_rules({key: weights or {} for key, weights in targets.items()})
