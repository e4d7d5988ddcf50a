"""Receivers that are overloaded, down or gone."""

from datetime import timedelta
from itertools import pairwise

import pytest
from django.utils.http import http_date

from wes_core import clock
from wes_core.events.webhooks import rules
from wes_core.events.webhooks.models import Subscription, WebhookDelivery
from wes_core.events.webhooks.rules import Reply
from wes_core.events.webhooks.services import deliveries, subscriptions


@pytest.fixture
def plant(open_plant, receiver):
    plant = open_plant({"webhooks": [receiver.hook("order.created")]})
    plant.order("SO-1", TEA=1)
    plant.hook = f"/webhooks/{Subscription.objects.get().pk}"
    return plant


@pytest.mark.parametrize(("status", "as_date"), [(429, False), (503, False), (503, True)])
def test_retry_after_holds_back_every_delivery(plant, receiver, status, as_date):
    receiver.reply = (status, {"Retry-After": http_date(clock.now().timestamp() + 40) if as_date else "40"}, b"")
    plant.run(1)
    receiver.accept()
    plant.order("SO-2", TEA=1)
    plant.run(38)
    assert len(receiver.posts) == 1
    plant.run(4)
    assert (receiver.order_ids(), plant.alarms()) == (["SO-1", "SO-1", "SO-2"], [])


@pytest.mark.parametrize("header", ["soon", "-5", "nan", "Mon, 01 Jan 2001 00:00:00 GMT"])
def test_a_senseless_retry_after_is_ignored(plant, receiver, header):
    receiver.reply = (503, {"Retry-After": header}, b"")
    plant.run(4)
    assert len(receiver.posts) == 2


def test_a_long_pause_is_a_day_at_most_raises_an_alarm_and_is_lifted_by_a_resend(plant, receiver, admin_client):
    receiver.reply = (429, {"Retry-After": "9" * 400}, b"")
    plant.run(1)
    assert Subscription.objects.get().paused_until == receiver.posts[0].at + timedelta(days=1)
    assert plant.alarms() == ["webhook_down"] and "paused until" in admin_client.get("/admin/events/subscription/").text

    receiver.accept()
    plant.post(f"{plant.hook}/resend")
    plant.run(1)
    assert (WebhookDelivery.objects.get().status, plant.alarms()) == ("DELIVERED", [])


@pytest.mark.parametrize("status", [429, 502, 504])
def test_an_overloaded_receiver_is_left_alone_ever_longer(plant, receiver, status):
    receiver.refuse(status)
    for number in range(7):
        plant.order(f"B-{number}", TEA=1)
        plant.run(5)

    seconds = sorted({(post.at - receiver.posts[0].at).seconds for post in receiver.posts})
    assert len(seconds) > 3 and all(later >= 2 * earlier for earlier, later in pairwise(seconds))


def test_retries_that_failed_together_are_spread():
    now = clock.now()
    waits = {(rules.retry_at(5, now, Reply("HTTP 500"), now) - now).total_seconds() for _ in range(50)}
    assert len(waits) > 40 and 270 <= min(waits) < max(waits) <= 300


def test_a_receiver_that_is_down_has_an_alarm_within_two_minutes_until_it_accepts_one(plant, receiver):
    receiver.refuse()
    plant.run(40)
    assert plant.alarms() == []
    plant.run(50, step_s=5)
    assert (plant.alarms(), plant.get(plant.hook)["error"]) == (["webhook_down"], "HTTP 500")

    receiver.accept()
    plant.order("SO-2", TEA=1)
    plant.run(1)
    assert (plant.alarms(), plant.get(plant.hook)["error"]) == ([], None)


def test_a_410_disables_the_webhook_with_an_alarm_and_loses_nothing(plant, receiver, admin_client):
    receiver.refuse(410)
    plant.run(1)
    plant.order("SO-2", TEA=1)
    plant.run(100, step_s=20)
    assert (len(receiver.posts), plant.get(plant.hook)["enabled"], plant.alarms()) == (1, False, ["webhook_gone"])
    assert "disabled after HTTP 410" in admin_client.get("/admin/events/subscription/").text

    receiver.accept()
    plant.post(f"{plant.hook}/enable")
    plant.run(1)
    assert (receiver.order_ids(), plant.alarms()) == (["SO-1", "SO-1", "SO-2"], [])


def test_a_410_from_an_address_that_has_been_replaced_disables_nothing(plant, receiver):
    plant.workers_run = False
    plant.run(1)
    (attempt,) = deliveries.claim([])
    moved = Subscription.objects.get()
    moved.url += "/new"
    subscriptions.save(moved)

    deliveries.settle([(attempt, Reply("HTTP 410", 410))])

    assert (plant.get(plant.hook)["enabled"], plant.alarms()) == (True, [])


def test_a_resend_on_a_disabled_webhook_is_refused(plant, receiver, admin_client):
    receiver.refuse()
    plant.run(1)
    plant.post(f"{plant.hook}/disable")
    delivery = WebhookDelivery.objects.get()

    assert plant.refusal(f"{plant.hook}/resend") == (409, "webhook_disabled")
    for page in (f"subscription/{delivery.subscription_id}", f"webhookdelivery/{delivery.pk}"):
        assert "Enable it first." in admin_client.post(f"/admin/events/{page}/do/resend/").text
    assert WebhookDelivery.objects.get().attempts == 1
