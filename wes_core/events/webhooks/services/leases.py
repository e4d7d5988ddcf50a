"""One job at a time starts posts, to all receivers at once.

A lease is longer than any post. So while one worker waits for its last slow answers, the other has the next lease,
and the first is free again before that ends. Two workers serve any number of slow receivers.
"""

import uuid
from datetime import datetime, timedelta

from django.db.models import QuerySet

from wes_core import clock
from wes_core.db.locks import writing
from wes_core.db.prepared import prepared
from wes_core.events.webhooks import rules
from wes_core.events.webhooks.models import SenderLease
from wes_core.events.webhooks.services import deliveries

LEASE_S = rules.TIMEOUT_S + 2


@prepared
def _current(now: datetime) -> QuerySet[SenderLease]:
    return SenderLease.objects.filter(until__gt=now)


def unserved(now: datetime) -> list[int]:
    """The receivers with something due, when no job is there to send it."""
    return [] if _current(now) else [one.pk for one in deliveries.waiting_receivers(now)]


def _end_of_lease() -> datetime:
    return clock.now() + timedelta(seconds=LEASE_S)


@writing()
def offer() -> str:
    """Returns the token for the job."""
    token = uuid.uuid4()
    SenderLease(id=1, token=token, until=_end_of_lease()).save()
    return str(token)


@writing()
def begin(token: str) -> bool:
    """False for a job that waited so long that another was sent for."""
    return bool(SenderLease.objects.filter(token=token).update(until=_end_of_lease()))


@writing()
def end(token: str) -> None:
    SenderLease.objects.filter(token=token).delete()
