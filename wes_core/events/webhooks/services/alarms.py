"""What a supervisor is told about a webhook."""

from collections.abc import Sequence

from django.utils.translation import gettext_noop

from wes_core.events.models import Alarm
from wes_core.events.services import Journal, open_alarms_of
from wes_core.events.webhooks import rules
from wes_core.events.webhooks.models import Subscription, WebhookDelivery
from wes_core.messages import stored_message

# A webhook has one open alarm at most on each of these.
FAILED, RECEIVER, TYPES, MISSED = TOPICS = "webhook", "webhook_receiver", "webhook_types", "webhook_missed"

FAILED_TEXT = gettext_noop(
    "The webhook %(url)s has not accepted %(count)d deliveries for over a day (%(error)s). Clear the cause, then "
    "resend them, or discard them."
)
DOWN_TEXT = gettext_noop(
    "The webhook %(url)s accepts no deliveries (%(error)s). They are kept and tried again. Clear the cause, then "
    "resend them. This closes when one is accepted."
)
GONE_TEXT = gettext_noop(
    "The webhook %(url)s answered 410 Gone, so it has been disabled. Correct its address and enable it, or delete "
    "it, or acknowledge this to leave it disabled."
)
TYPES_TEXT = gettext_noop(
    "The webhook %(url)s asks for event types that do not exist, and gets nothing for them: %(types)s. Correct its "
    "event types."
)
MISSED_TEXT = gettext_noop(
    "The webhook %(url)s was disabled for longer than events are kept, so it has missed the events after number "
    "%(after)d and before %(before)d. Bring its receiver up to date some other way, then acknowledge this."
)


def subject(topic: str, key: int) -> str:
    return f"{topic}:{key}"


def review_failed(journal: Journal, key: int) -> None:
    """One alarm for each receiver, however many of its deliveries failed."""
    failed = WebhookDelivery.objects.failed().filter(subscription=key)
    if last := failed.last():
        words = stored_message(FAILED_TEXT, url=str(last.subscription), count=failed.count(), error=last.error)
        journal.raise_alarm(Alarm(kind="webhook_failed", subject=subject(FAILED, key), phrase=words))
    else:
        journal.close_alarm(subject(FAILED, key))


def raise_down(journal: Journal, subscription: Subscription) -> None:
    words = stored_message(DOWN_TEXT, url=str(subscription), error=subscription.error)
    journal.raise_alarm(Alarm(kind="webhook_down", subject=subject(RECEIVER, subscription.pk), phrase=words))


def raise_gone(journal: Journal, subscription: Subscription) -> None:
    words, about = stored_message(GONE_TEXT, url=str(subscription)), subject(RECEIVER, subscription.pk)
    journal.raise_alarm(Alarm(kind="webhook_gone", subject=about, phrase=words, is_notice=True))


def raise_missed(journal: Journal, subscription: Subscription, next_seq: int) -> None:
    words = stored_message(MISSED_TEXT, url=str(subscription), after=subscription.cursor, before=next_seq)
    about = subject(MISSED, subscription.pk)
    journal.raise_alarm(Alarm(kind="webhook_missed_events", subject=about, phrase=words, is_notice=True))


def unreported_types() -> list[Subscription]:
    """An earlier release may have stored types that this one does not have."""
    if not (found := [one for one in Subscription.objects.all() if rules.unknown_among(one.types)]):
        return []
    reported = {alarm.subject for alarm in open_alarms_of(["webhook_unknown_types"])}
    return [one for one in found if subject(TYPES, one.pk) not in reported]


def review_types(subscriptions: Sequence[Subscription]) -> None:
    journal = Journal()
    for subscription in subscriptions:
        about = subject(TYPES, subscription.pk)
        if unknown := rules.unknown_among(subscription.types):
            words = stored_message(TYPES_TEXT, url=str(subscription), types=", ".join(unknown))
            journal.raise_alarm(Alarm(kind="webhook_unknown_types", subject=about, phrase=words))
        else:
            journal.close_alarm(about)
    journal.save()
