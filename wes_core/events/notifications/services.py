"""Which channel is told of which alarms, and when. One message is under way at a time."""

import uuid
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext_noop

from wes_core import clock, limits
from wes_core.db.locks import writing
from wes_core.events.models import Alarm
from wes_core.events.notifications import sender
from wes_core.events.notifications.models import NotificationChannel
from wes_core.events.services import Journal
from wes_core.messages import stored_message

LOST_AFTER = timedelta(seconds=90)  # A job that has no outcome by then was cut off.
FIRST_RETRY_S, LONGEST_RETRY_S = 30, 900
FAILURES_BEFORE_ALARM = 2
BEGUN = "begun"
FAILED_TEXT = gettext_noop(
    "Alarms do not reach the notification channel %(code)s (%(error)s). They are tried again. Check its address, "
    "and send a test. This closes when a message gets through."
)


def _subject(code: str) -> str:
    return f"notification_channel:{code}"


def untold(channel: NotificationChannel, now: datetime) -> QuerySet[Alarm]:
    since = now - timedelta(seconds=channel.after_s)
    alarms = Alarm.objects.open().filter(id__gt=channel.cursor, acknowledged_by="", raised_at__lte=since)
    wanted = alarms.filter(kind__any_of=channel.kinds) if channel.kinds else alarms
    return wanted.exclude(subject=_subject(channel.code)).order_by("id")


def _pause(channel: NotificationChannel) -> timedelta:
    if channel.ticket:
        return LOST_AFTER
    retry_s = min(LONGEST_RETRY_S, FIRST_RETRY_S * 2 ** min(channel.failures - 1, 10))
    return timedelta(seconds=retry_s if channel.failures else channel.every_s)


def due(now: datetime) -> list[NotificationChannel]:
    """The one that has waited longest, so that one which hangs does not starve the others."""
    channels = list(NotificationChannel.objects.filter(enabled=True).exclude(secret_url=""))
    if any(one.ticket and clock.is_within(LOST_AFTER, one.tried_at, now) for one in channels):
        return []
    ready = [
        one for one in channels if not clock.is_within(_pause(one), one.tried_at, now) and untold(one, now).exists()
    ]
    return sorted(ready, key=lambda one: (bool(one.tried_at), one.tried_at or now, one.code))[:1]


def offer(channel: NotificationChannel, now: datetime) -> str:
    """Returns the ticket for a job. Call under the write lock."""
    ticket = uuid.uuid4().hex
    NotificationChannel.objects.filter(code=channel.code).update(ticket=ticket, tried_at=now)
    return ticket


@writing()
def begin(ticket: str) -> NotificationChannel | None:
    """A job may run twice, and only the first run gets the channel."""
    if channel := NotificationChannel.objects.filter(ticket=ticket, enabled=True).first():
        channel.ticket, channel.tried_at = f"{BEGUN} {ticket}", clock.now()
        channel.save()
    return channel


@writing()
def settle(sent: NotificationChannel, newest: int | None, error: str) -> None:
    """`newest` is the last alarm in the message, or None if none was left to tell."""
    if not (channel := NotificationChannel.objects.filter(ticket=sent.ticket).first()):
        return
    journal, channel.ticket = Journal(), ""
    if newest is None:
        channel.tried_at = None
    elif error:
        channel.failures, channel.error = channel.failures + 1, error[: limits.TEXT_LENGTH]
        if channel.failures >= FAILURES_BEFORE_ALARM:
            words = stored_message(FAILED_TEXT, code=channel.code, error=channel.error)
            about = _subject(channel.code)
            journal.raise_alarm(Alarm(kind="notification_failed", subject=about, phrase=words, is_notice=True))
    else:
        channel.cursor, channel.failures, channel.error = newest, 0, ""
        journal.close_alarm(_subject(channel.code))
    channel.save()
    journal.save()


@writing()
def save(channel: NotificationChannel, secret_url: str = "") -> None:
    """Without an address it keeps its own. A new one is tried at once."""
    if is_moved := secret_url not in ("", channel.secret_url):
        channel.secret_url, channel.service = secret_url, sender.service_of(secret_url)
    if is_moved or not channel.enabled:
        channel.failures, channel.error, channel.ticket, channel.tried_at = 0, "", "", None
        _close_alarm(channel.code)
    channel.save()


@writing()
def load(entries: Sequence[dict[str, Any]]) -> None:
    for entry in entries:
        channel = NotificationChannel.objects.filter(code=entry["code"]).first() or NotificationChannel()
        for name in ("code", "kinds", "after_s", "every_s", "language", "enabled"):
            setattr(channel, name, entry.get(name, getattr(NotificationChannel(), name)))
        save(channel, entry.get("secret_url", ""))


@writing()
def remove(code: str) -> None:
    NotificationChannel.objects.filter(code=code).delete()
    _close_alarm(code)


def _close_alarm(code: str) -> None:
    journal = Journal()
    journal.close_alarm(_subject(code))
    journal.save()
