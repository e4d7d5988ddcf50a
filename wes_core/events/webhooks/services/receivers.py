"""What a receiver's replies mean for its webhook as a whole: a pause, an alarm, or the end."""

from collections.abc import Sequence
from http import HTTPStatus

from wes_core.events.services import Journal
from wes_core.events.webhooks import rules
from wes_core.events.webhooks.models import Subscription
from wes_core.events.webhooks.rules import Reply
from wes_core.events.webhooks.services import alarms

HEALTH = ["error", "failing_since", "paused_until"]


def note_replies(journal: Journal, subscription: Subscription, replies: Sequence[Reply]) -> None:
    """The caller stores the subscription."""
    now, failures = journal.now, [reply for reply in replies if reply.error]
    if gone := next((reply for reply in failures if reply.status == HTTPStatus.GONE), None):
        subscription.enabled, subscription.error = False, gone.error
        alarms.raise_gone(journal, subscription)
        return
    if len(failures) < len(replies):
        stop_failing(journal, subscription)
    for reply in failures:
        subscription.error, subscription.failing_since = reply.error, min(subscription.failing_since or now, now)
        if pause := rules.pause_after(reply, now - subscription.failing_since):
            subscription.paused_until = max(now + pause, subscription.paused_until or now)
    if rules.is_down(subscription.failing_since, subscription.paused_until, now):
        alarms.raise_down(journal, subscription)


def stop_failing(journal: Journal, subscription: Subscription) -> None:
    """A pause stands: a post that was under way may be accepted after another has been told to wait."""
    if subscription.error:
        subscription.error, subscription.failing_since = "", None
        journal.close_alarm(alarms.subject(alarms.RECEIVER, subscription.pk))


def start_afresh(subscription: Subscription) -> None:
    journal, subscription.paused_until = Journal(), None
    stop_failing(journal, subscription)
    subscription.save(update_fields=HEALTH)
    journal.save()
