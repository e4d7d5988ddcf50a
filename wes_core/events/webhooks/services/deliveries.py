"""A delivery's way from due to delivered, or to failed and a supervisor's decision."""

from collections import Counter
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db.models import Exists, OuterRef, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from wes_core import clock
from wes_core.db import bulk
from wes_core.db.locks import writing
from wes_core.db.prepared import prepared
from wes_core.errors import Conflict
from wes_core.events.models import Alarm
from wes_core.events.services import Journal
from wes_core.events.webhooks import rules
from wes_core.events.webhooks.models import (
    FIRST_ATTEMPT,
    RETRY,
    DeliveryQuerySet,
    DeliveryStatus,
    Subscription,
    WebhookDelivery,
)
from wes_core.messages import stored_message

# At once, to one receiver. Retries have their own lane, wide enough to be on time behind any backlog.
FIRST_ATTEMPTS_AT_ONCE = 8
RETRIES_AT_ONCE = FIRST_ATTEMPTS_AT_ONCE * (len(rules.QUICK_RETRIES_S) + 1)
PRESUMED_LOST_AFTER = timedelta(seconds=rules.TIMEOUT_S + 5)
KEPT_FOR = timedelta(days=30)
PRUNED_PER_PASS = 1000
FAILED_TEXT = gettext_noop(
    "The webhook %(url)s has not accepted %(count)d deliveries for over a day (%(error)s). Clear the cause, then "
    "resend them, or discard them."
)


class Attempt(NamedTuple):
    subscription: Subscription
    delivery: WebhookDelivery
    began: datetime

    @property
    def lane(self) -> tuple[int, bool]:
        return self.subscription.pk, self.delivery.attempts > 0


@prepared
def waiting_receivers(now: datetime) -> QuerySet[Subscription]:
    own = WebhookDelivery.objects.filter(subscription=OuterRef("pk"))
    return Subscription.objects.filter(Exists(own.due(FIRST_ATTEMPT, now)) | Exists(own.due(RETRY, now)), enabled=True)


@prepared
def _first_attempts(key: int, now: datetime) -> QuerySet[WebhookDelivery]:
    due = WebhookDelivery.objects.filter(subscription=key).due(FIRST_ATTEMPT, now)
    return due.order_by("next_at", "id")[:FIRST_ATTEMPTS_AT_ONCE]


@prepared
def _retries(key: int, now: datetime) -> QuerySet[WebhookDelivery]:
    return WebhookDelivery.objects.filter(subscription=key).due(RETRY, now).order_by("next_at", "id")[:RETRIES_AT_ONCE]


def claim(under_way: Collection[Attempt]) -> list[Attempt]:
    """What is due, as far as each receiver's lanes have room. The lock is taken only if there is any."""
    now, busy = clock.now(), Counter(attempt.lane for attempt in under_way)
    lanes = [(False, FIRST_ATTEMPTS_AT_ONCE, _first_attempts), (True, RETRIES_AT_ONCE, _retries)]
    claimed = [
        Attempt(subscription, delivery, now)
        for subscription in waiting_receivers(now)
        for is_retry, width, due in lanes
        if (room := width - busy[subscription.pk, is_retry]) > 0
        for delivery in due(subscription.pk, now)[:room]
    ]
    if claimed:
        with writing():
            keys = [attempt.delivery.pk for attempt in claimed]
            pending = WebhookDelivery.objects.filter(id__any_of=keys, status=DeliveryStatus.PENDING)
            pending.update(next_at=now + PRESUMED_LOST_AFTER)
    return claimed


@prepared
def _pending(keys: Collection[int]) -> QuerySet[WebhookDelivery]:
    return WebhookDelivery.objects.filter(id__any_of=keys, status=DeliveryStatus.PENDING)


@writing()
def settle(results: Sequence[tuple[Attempt, str]]) -> None:
    """Each result has its error, or "" when the receiver accepted."""
    pending, given_up = bulk.Rows(_pending([attempt.delivery.pk for attempt, _error in results])), set()
    for attempt, error in results:
        if (delivery := pending.get(attempt.delivery.pk)) is None:
            continue
        delivery.attempts, delivery.error = delivery.attempts + 1, error
        delivery.next_at = rules.retry_at(delivery.attempts, attempt.began) if error else None
        if not error:
            delivery.status, delivery.finished_at = DeliveryStatus.DELIVERED, clock.now()
        elif not delivery.next_at:
            delivery.status = DeliveryStatus.FAILED
            given_up.add(delivery.subscription_id)
    pending.save()
    review_alarms(given_up)


def review_alarms(subscription_keys: Collection[int]) -> None:
    """One alarm for each receiver, however many of its deliveries failed."""
    journal = Journal()
    for key in subscription_keys:
        failed, subject = WebhookDelivery.objects.failed().filter(subscription=key), f"webhook:{key}"
        if last := failed.last():
            words = stored_message(FAILED_TEXT, url=str(last.subscription), count=failed.count(), error=last.error)
            journal.raise_alarm(Alarm(kind="webhook_failed", subject=subject, phrase=words))
        else:
            journal.close_alarm(subject)
    journal.save()


@writing()
def resend(chosen: DeliveryQuerySet) -> int:
    """Each starts its schedule again, under the same `webhook-id`. Returns how many."""
    receivers = set(chosen.values_list("subscription", flat=True).distinct())
    count = chosen.update(status=DeliveryStatus.PENDING, attempts=0, next_at=clock.now(), finished_at=None)
    review_alarms(receivers)
    return count


@writing()
def discard(chosen: DeliveryQuerySet) -> None:
    receivers = set(chosen.values_list("subscription", flat=True).distinct())
    if not chosen.failed().update(status=DeliveryStatus.DISCARDED, finished_at=clock.now()):
        raise Conflict("not_failed", _("Only a failed delivery can be discarded."))
    review_alarms(receivers)


def expired(now: datetime) -> list[int]:
    finished = WebhookDelivery.objects.filter(finished_at__lt=now - KEPT_FOR)
    return list(finished.values_list("id", flat=True)[:PRUNED_PER_PASS])


def prune(keys: Sequence[int]) -> None:
    WebhookDelivery.objects.filter(id__any_of=keys).delete()
