"""One job at a time starts posts, to all receivers at once.

A shift is longer than any post. So while one worker waits for its last slow answers, the other has the next shift,
and the first is free again before that ends. Two workers serve any number of slow receivers.
"""

import uuid
from datetime import datetime, timedelta

from django.db.models import QuerySet

from wes_site.core import clock
from wes_site.core.locks import writing
from wes_site.core.phases import Moment
from wes_site.core.queries import prepared
from wes_site.events.webhooks import rules
from wes_site.events.webhooks.models import SendingShift
from wes_site.events.webhooks.services import deliveries

SHIFT_S = rules.TIMEOUT_S + 2


@prepared
def _current(now: datetime) -> QuerySet[SendingShift]:
    return SendingShift.objects.filter(until__gt=now)


def unserved(moment: Moment) -> list[int]:
    """The receivers with something due, when no job is there to send it."""
    return [] if _current(moment.now) else [one.pk for one in deliveries.waiting_receivers(moment.now)]


def _end_of_shift() -> datetime:
    return clock.now() + timedelta(seconds=SHIFT_S)


@writing()
def offer() -> str:
    """Returns the token for the job."""
    token = uuid.uuid4()
    SendingShift(id=1, token=token, until=_end_of_shift()).save()
    return str(token)


@writing()
def begin(token: str) -> bool:
    """False for a job that waited so long that another was sent for."""
    return bool(SendingShift.objects.filter(token=token).update(until=_end_of_shift()))


@writing()
def end(token: str) -> None:
    SendingShift.objects.filter(token=token).delete()
