"""Who gets which events, and turning the event log into their deliveries."""

import json
import secrets
from base64 import b64encode
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from functools import cache
from typing import Any

from django.db.models import Exists, Min, OuterRef, QuerySet
from django.utils.translation import gettext as _

from wes_core import ids
from wes_core.db import bulk
from wes_core.db.locks import writing
from wes_core.db.prepared import prepared
from wes_core.errors import BadInput, Conflict
from wes_core.events.models import Event
from wes_core.events.serializers import EventSerializer
from wes_core.events.webhooks import rules
from wes_core.events.webhooks.models import Subscription, WebhookDelivery
from wes_core.events.webhooks.services import deliveries

EVENTS_PER_PASS = 500
DELIVERIES_PER_PASS = 1000


@writing()
def save(subscription: Subscription) -> None:
    """A new one hears of what happens from now on."""
    if subscription.pk:
        subscription.save(update_fields=["url", "secret", "types", "enabled"])
    else:
        subscription.cursor = ids.last_key(Event)
        subscription.save()


@writing()
def load(entries: Sequence[dict[str, Any]]) -> None:
    """By address. One that a supervisor has turned off stays off, unless its entry says `enabled`."""
    for url, count in Counter(entry["url"] for entry in entries).most_common(1):
        if count > 1:
            raise BadInput("invalid", _("The address %(url)s stands twice.") % {"url": Subscription(url=url)})
    for entry in entries:
        subscription = Subscription.objects.filter(url=entry["url"]).first() or Subscription()
        for name, value in entry.items():
            setattr(subscription, name, value)
        if not subscription.secret:  # It stays off until someone enters the secret that its receiver checks.
            subscription.secret, subscription.enabled = f"whsec_{b64encode(secrets.token_bytes(32)).decode()}", False
        save(subscription)


@writing()
def subscribe(entry: dict[str, Any]) -> tuple[Subscription, bool]:
    """Also says whether it is new."""
    if known := Subscription.objects.filter(url=entry["url"]).first():
        if any(getattr(known, name) != value for name, value in entry.items()):
            raise Conflict("key_reused", _("This address has a webhook with other settings."))
        return known, False
    save(subscription := Subscription(**entry))
    return subscription, True


@writing()
def remove(key: int) -> None:
    Subscription.objects.filter(pk=key).delete()
    deliveries.review_alarms([key])


def unread_after() -> int | None:
    """Events after this `seq` are still needed by a subscription. None when there is no subscription."""
    return Subscription.objects.aggregate(lowest=Min("cursor"))["lowest"]


@prepared
def behind() -> QuerySet[Subscription]:
    unread = Event.objects.filter(seq__gt=OuterRef("cursor"))
    return Subscription.objects.filter(Exists(unread), enabled=True).order_by("cursor")


@prepared
def _events_after(seq: int) -> QuerySet[Event]:
    return Event.objects.filter(seq__gt=seq).order_by("seq")[:EVENTS_PER_PASS]


def fan_out(subscriptions: Sequence[Subscription], now: datetime) -> None:
    """Each gets an equal share of the pass, so that one with a backlog holds up no other."""
    events_after, shape = cache(_events_after), EventSerializer()
    share = max(1, DELIVERIES_PER_PASS // len(subscriptions))

    @cache
    def body(event: Event) -> str:
        return json.dumps(shape.to_representation(event), separators=(",", ":"))

    readers, new = bulk.Rows(subscriptions), []
    for subscription in readers:
        events = events_after(subscription.cursor)
        wanted = [event for event in events if rules.is_wanted(event.type, subscription.types)][:share]
        subscription.cursor = (wanted if len(wanted) == share else events)[-1].seq
        common = {"subscription_id": subscription.pk, "next_at": now, "created_at": now}
        new += [WebhookDelivery(seq=event.seq, type=event.type, body=body(event), **common) for event in wanted]
    WebhookDelivery.objects.bulk_create(new)
    readers.save()
