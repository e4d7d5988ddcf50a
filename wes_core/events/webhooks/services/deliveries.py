"""A delivery's way from due to delivered, or to failed and a supervisor's decision."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _

from wes_core import clock
from wes_core.db import bulk
from wes_core.db.locks import writing
from wes_core.db.prepared import prepared
from wes_core.errors import Conflict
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
from wes_core.events.webhooks.rules import Reply
from wes_core.events.webhooks.services import alarms, receivers

# At once, to one receiver. Retries have their own lane, wide enough to be on time behind any backlog.
FIRST_ATTEMPTS_AT_ONCE = 8
RETRIES_AT_ONCE = FIRST_ATTEMPTS_AT_ONCE * (len(rules.QUICK_RETRIES_S) + 1)
PRESUMED_LOST_AFTER = timedelta(seconds=rules.TIMEOUT_S + 5)
KEPT_FOR = timedelta(days=30)
PRUNED_PER_PASS = 1000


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
    ready = Subscription.objects.filter(Q(paused_until=None) | Q(paused_until__lte=now), enabled=True)
    return ready.filter(Exists(own.due(FIRST_ATTEMPT, now)) | Exists(own.due(RETRY, now)))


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


@prepared
def _enabled(keys: Collection[int]) -> QuerySet[Subscription]:
    return Subscription.objects.filter(id__any_of=keys, enabled=True)


@writing()
def settle(results: Sequence[tuple[Attempt, Reply]]) -> None:
    journal, given_up, replies = Journal(), set(), defaultdict(list)
    pending = bulk.Rows(_pending([attempt.delivery.pk for attempt, _reply in results]))
    for attempt, reply in results:
        if (delivery := pending.get(attempt.delivery.pk)) is None:
            continue
        replies[delivery.subscription_id, attempt.subscription.url].append(reply)
        _note_attempt(delivery, attempt.began, reply, journal.now)
        if delivery.status == DeliveryStatus.FAILED:
            given_up.add(delivery.subscription_id)
    pending.save()
    subscriptions = bulk.Rows(_enabled([key for key, _url in replies]))
    for one in subscriptions:
        # What an address answered says nothing about the one that has replaced it.
        receivers.note_replies(journal, one, replies[one.pk, one.url])
        if one.pk in given_up and one.enabled and not one.deliveries.pending().exists():
            receivers.stop_failing(journal, one)  # Nothing is tried any more, and the alarm for that takes over.
    subscriptions.save()
    for key in given_up:
        alarms.review_failed(journal, key)
    journal.save()


def _note_attempt(delivery: WebhookDelivery, began: datetime, reply: Reply, now: datetime) -> None:
    delivery.attempts, delivery.error = delivery.attempts + 1, reply.error
    delivery.next_at = rules.retry_at(delivery.attempts, began, reply, now) if reply.error else None
    if not reply.error:
        delivery.status, delivery.finished_at = DeliveryStatus.DELIVERED, now
    elif not delivery.next_at:
        delivery.status = DeliveryStatus.FAILED


def _review_failed(subscription: Subscription) -> None:
    journal = Journal()
    alarms.review_failed(journal, subscription.pk)
    journal.save()


@writing()
def resend(subscription: Subscription, chosen: DeliveryQuerySet) -> int:
    """Each starts its schedule again, under the same `webhook-id`, and any pause is lifted. Returns how many."""
    if not Subscription.objects.filter(pk=subscription.pk, enabled=True).update(paused_until=None):
        raise Conflict("webhook_disabled", _("The webhook is disabled, so nothing can be sent. Enable it first."))
    count = chosen.update(status=DeliveryStatus.PENDING, attempts=0, next_at=clock.now(), finished_at=None)
    _review_failed(subscription)
    return count


@writing()
def discard(subscription: Subscription, chosen: DeliveryQuerySet) -> None:
    if not chosen.failed().update(status=DeliveryStatus.DISCARDED, finished_at=clock.now()):
        raise Conflict("not_failed", _("Only a failed delivery can be discarded."))
    _review_failed(subscription)


def expired(now: datetime) -> list[int]:
    finished = WebhookDelivery.objects.filter(finished_at__lt=now - KEPT_FOR)
    return list(finished.values_list("id", flat=True)[:PRUNED_PER_PASS])


def prune(keys: Sequence[int]) -> None:
    WebhookDelivery.objects.filter(id__any_of=keys).delete()
