"""Who gets which events, and turning the event log into their deliveries."""

import json
import secrets
from base64 import b64encode
from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta
from difflib import get_close_matches
from functools import cache
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet
from django.utils.translation import gettext as _

from wes_core import clock, ids
from wes_core.db import bulk
from wes_core.db.locks import writing
from wes_core.db.prepared import prepared
from wes_core.errors import BadInput, Conflict
from wes_core.events import cursors
from wes_core.events.models import Event
from wes_core.events.serializers import EventSerializer
from wes_core.events.services import Journal
from wes_core.events.webhooks import rules
from wes_core.events.webhooks.models import Subscription, WebhookDelivery
from wes_core.events.webhooks.services import alarms, receivers
from wes_core.labels import EVENT_TYPES

EVENTS_PER_PASS = 500
DELIVERIES_PER_PASS = 1000
OLD_SECRET_SIGNS_FOR = timedelta(hours=24)
MOST_OLD_SECRETS = 10


def new_secret() -> str:
    return f"whsec_{b64encode(secrets.token_bytes(32)).decode()}"


def refuse_unknown_types(types: Sequence[str], stored: Sequence[str] = ()) -> None:
    """One that is stored already has an alarm, and must not stand in the way of other changes."""
    for name in rules.unknown_among(name for name in types if name not in stored):
        message = _("No event has the type %(type)s.") % {"type": name}
        hints = [_("Did you mean %(type)s?") % {"type": near} for near in get_close_matches(name, EVENT_TYPES, 1, 0.8)]
        raise BadInput("invalid", " ".join([message, *hints]))


@writing()
def save(subscription: Subscription) -> None:
    """A new one hears of what happens from now on."""
    if stored := Subscription.objects.filter(pk=subscription.pk).first():
        _change(stored, subscription)
    else:
        subscription.cursor = ids.last_key(Event)
        subscription.save()
    alarms.review_types([subscription])


def _change(stored: Subscription, wanted: Subscription) -> None:
    if (stored.url, stored.enabled) != (wanted.url, wanted.enabled):
        receivers.start_afresh(stored)
    if stored.secret != wanted.secret:
        now = clock.now()
        valid = [pair for pair in stored.old_secrets if pair[1] > now.timestamp()]
        # The earliest stay: after a rotation that was repeated by mistake, the receiver still has the first.
        stored.old_secrets = [*valid, [stored.secret, (now + OLD_SECRET_SIGNS_FOR).timestamp()]][:MOST_OLD_SECRETS]
    stored.url, stored.secret, stored.types, stored.enabled = wanted.url, wanted.secret, wanted.types, wanted.enabled
    stored.save()


@writing()
def set_enabled(subscription: Subscription, enabled: bool) -> None:
    subscription.enabled = enabled
    save(subscription)


@writing()
def rotate_secret(subscription: Subscription) -> str:
    subscription.secret = new_secret()
    save(subscription)
    return subscription.secret


@writing()
def load(entries: Sequence[dict[str, Any]]) -> None:
    """By address. One that a supervisor has turned off stays off, unless its entry says `enabled`."""
    for url, count in Counter(entry["url"] for entry in entries).most_common(1):
        if count > 1:
            raise BadInput("invalid", _("The address %(url)s stands twice.") % {"url": Subscription(url=url)})
    for entry in entries:
        subscription = Subscription.objects.filter(url=entry["url"]).first() or Subscription()
        if "secret" in entry:  # An export has none, and must load whatever its site had stored. The alarm tells.
            refuse_unknown_types(entry["types"], subscription.types)
        for name, value in entry.items():
            setattr(subscription, name, value)
        if not subscription.secret:  # It stays off until its receiver and Berthline have the same secret.
            subscription.secret, subscription.enabled = new_secret(), False
        save(subscription)


@writing()
def subscribe(entry: dict[str, Any]) -> tuple[Subscription, bool]:
    """Also says whether it is new."""
    known = Subscription.objects.filter(url=entry["url"]).first()
    refuse_unknown_types(entry["types"], known.types if known else ())
    if known:
        if any(getattr(known, name) != value for name, value in entry.items()):
            raise Conflict("key_reused", _("This address has a webhook with other settings."))
        return known, False
    save(subscription := Subscription(**{"secret": new_secret()} | entry))
    return subscription, True


@writing()
def remove(key: int) -> None:
    Subscription.objects.filter(pk=key).delete()
    journal = Journal()
    for topic in alarms.TOPICS:
        journal.close_alarm(alarms.subject(topic, key))
    journal.save()


@prepared
def _cursors() -> QuerySet[Subscription, int]:
    return Subscription.objects.filter(enabled=True).values_list("cursor", flat=True)


def unread_after() -> int | None:
    """Events after this `seq` are still needed by an enabled subscription. None when there is none."""
    return min(_cursors(), default=None)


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

    readers, journal, new = bulk.Rows(subscriptions), Journal(), []
    for subscription in readers:
        events = events_after(subscription.cursor)
        if subscription.cursor < cursors.predecessor(events[0].seq, events[0].type, events[0].data):
            alarms.raise_missed(journal, subscription, events[0].seq)
        wanted = [event for event in events if rules.is_wanted(event.type, subscription.types)][:share]
        subscription.cursor = (wanted if len(wanted) == share else events)[-1].seq
        common = {"subscription_id": subscription.pk, "next_at": now, "created_at": now}
        new += [WebhookDelivery(seq=event.seq, type=event.type, body=body(event), **common) for event in wanted]
    WebhookDelivery.objects.bulk_create(new)
    readers.save()
    journal.save()
