import base64
import hmac
from datetime import timedelta

import pytest
from django_q.models import OrmQ
from standardwebhooks import Webhook

from tests.events.webhooks.conftest import SECRET
from tests.support.server import eventually
from tests.support.sites import hall, lot
from wes_core.events.models import Event
from wes_core.events.webhooks import rules
from wes_core.events.webhooks.models import SenderLease, Subscription, WebhookDelivery
from wes_core.events.webhooks.sender import Sender
from wes_core.events.webhooks.services import deliveries, leases, subscriptions, unread_after
from wes_site.setup.site.loading import load_site

DAY_S = 86_400


@pytest.fixture
def plant(open_plant, receiver):
    plant = open_plant({"webhooks": [receiver.hook("order.created")]})
    plant.order("SO-1", TEA=1)
    return plant


def give_up(plant, receiver):
    receiver.refuse()
    plant.run(1)
    plant.run_until(lambda: not WebhookDelivery.objects.pending().exists(), 3 * DAY_S, step_s=3600)


def test_the_body_is_the_event_and_is_signed(plant, receiver):
    plant.run(5)

    (post,) = receiver.posts
    assert [post.event] == plant.all("/events?type=order.created")
    signed = f"{post.headers['webhook-id']}.{post.headers['webhook-timestamp']}.".encode() + post.body
    digest = hmac.digest(base64.b64decode(SECRET.removeprefix("whsec_")), signed, "sha256")
    assert post.headers["webhook-signature"] == "v1," + base64.b64encode(digest).decode()
    assert int(post.headers["webhook-timestamp"]) == int(post.at.timestamp())


def test_events_carry_what_upstream_needs_to_reconcile(open_plant, receiver):
    hooks = [receiver.hook("order.completed"), receiver.hook("task.*", path="/tasks")]
    plant = open_plant(hall([lot("TEA", 5)]) | {"webhooks": hooks})
    plant.order("SO-1", TEA=2)
    plant.run_until(receiver.order_ids)

    (completed,) = [post.event["data"] for post in receiver.posts if post.path == "/hook"]
    assert (completed["order_id"], [line["picked_qty"] for line in completed["lines"]]) == ("SO-1", [2])
    assert {post.event["data"]["source_order_no"] for post in receiver.posts if post.path == "/tasks"} == {"SO-1"}


def test_without_types_it_gets_every_event_from_then_on(open_plant, receiver):
    plant = open_plant({})
    plant.order("BEFORE", TEA=1)
    plant.run(5)
    load_site({"webhooks": [receiver.hook()]})
    plant.order("AFTER", TEA=1)
    plant.run(2)

    assert sorted(post.event["type"] for post in receiver.posts) == ["order.created", "order.short", "site.loaded"]


def test_three_retries_come_within_30_s_under_one_id(plant, receiver):
    receiver.refuse()
    plant.run(31)

    assert len(receiver.posts) == 4
    assert len({(post.headers["webhook-id"], post.body) for post in receiver.posts}) == 1
    receiver.accept()
    plant.run(600, step_s=30)
    assert len(receiver.posts) == 5


def test_quick_retries_fit_30_s_even_when_each_attempt_times_out():
    assert sum(max(rules.timeout_s(made), wait) for made, wait in enumerate(rules.QUICK_RETRIES_S)) < 30


def test_later_retries_span_a_day_and_then_raise_one_alarm(plant, receiver):
    plant.order("SO-2", TEA=1)
    give_up(plant, receiver)

    assert plant.alarms() == ["webhook_failed"]
    assert receiver.posts[-1].at - receiver.posts[4].at > timedelta(days=1)
    attempts = len(receiver.posts)
    plant.run(60 * DAY_S, step_s=10 * DAY_S)
    assert (len(receiver.posts), WebhookDelivery.objects.failed().count()) == (attempts, 2)


def test_a_failed_delivery_is_resent_from_the_admin_after_its_event_is_gone(plant, receiver, admin_client):
    give_up(plant, receiver)
    Event.objects.filter(type="order.created").delete()
    receiver.accept()

    admin_client.post(f"/admin/events/webhookdelivery/{WebhookDelivery.objects.get().pk}/do/resend/")
    plant.run(1)

    assert (WebhookDelivery.objects.get().status, plant.alarms()) == ("DELIVERED", [])
    assert receiver.posts[-1].body == receiver.posts[0].body


@pytest.mark.parametrize("page", ["do/discard/", "delete/"])
def test_discarding_or_deleting_closes_the_alarm(plant, receiver, admin_client, page):
    give_up(plant, receiver)
    key = WebhookDelivery.objects.get().subscription_id

    admin_client.post(f"/admin/events/subscription/{key}/{page}", {"post": "yes"})

    assert (plant.alarms(), WebhookDelivery.objects.undelivered().count()) == ([], 0)


def test_a_redirect_is_a_failure(plant, receiver):
    receiver.reply = (307, {"Location": receiver.url + "/elsewhere"}, b"")
    plant.run(1)

    assert [post.path for post in receiver.posts] == ["/hook"]
    assert WebhookDelivery.objects.values_list("status", "error").get() == ("PENDING", "HTTP 307")


@pytest.mark.parametrize("body", ["drip", "flood"])
def test_a_reply_without_end_is_cut_off(plant, receiver, monkeypatch, body):
    monkeypatch.setattr(rules, "QUICK_TIMEOUT_S", 1 if body == "drip" else 3600)
    receiver.reply = (200, {}, getattr(receiver, body)())
    plant.run(1)

    assert WebhookDelivery.objects.get().status == "DELIVERED"


def test_silence_and_a_closed_port_are_retried(open_plant, receiver, monkeypatch):
    monkeypatch.setattr(rules, "QUICK_TIMEOUT_S", 0.5)
    plant = open_plant({"webhooks": [receiver.hook("site.loaded", path="/slow")]})
    plant.run(1)
    assert WebhookDelivery.objects.get().error == "No answer in 0.5 s"

    receiver.close()
    plant.run(2)
    assert WebhookDelivery.objects.values_list("attempts", "error").get() == (2, "ConnectError")


def test_a_delivery_whose_worker_died_is_sent_again(plant, receiver):
    plant.workers_run = False
    plant.run(1)
    assert len(deliveries.claim([])) == 1
    OrmQ.objects.all().delete()

    plant.workers_run = True
    plant.run(30)

    assert receiver.order_ids() == ["SO-1"]


def test_a_lease_is_handed_over_while_slow_posts_are_still_out(open_plant, receiver, monkeypatch):
    assert leases.LEASE_S > rules.TIMEOUT_S
    monkeypatch.setattr(leases, "LEASE_S", 0.5)
    collect = Sender.collect

    def answer_once_the_shift_is_free(sender, wait_s):
        if not SenderLease.objects.exists():
            receiver.closing.set()
        return collect(sender, wait_s)

    monkeypatch.setattr(Sender, "collect", answer_once_the_shift_is_free)
    open_plant({"webhooks": [receiver.hook("site.loaded", path="/slow")]}).run(1)

    assert WebhookDelivery.objects.get().status == "DELIVERED"


def test_a_backlog_arrives_whole_and_once(plant, receiver, monkeypatch):
    monkeypatch.setattr(subscriptions, "DELIVERIES_PER_PASS", 7)
    plant.post("/orders", [{"order_id": f"B-{n:02}", "lines": [{"sku": "TEA", "qty": 1}]} for n in range(30)])
    plant.run(10)

    assert receiver.order_ids() == [*(f"B-{n:02}" for n in range(30)), "SO-1"]


def test_a_disabled_webhook_keeps_its_place_in_the_log(open_plant, receiver):
    plant = open_plant({})
    assert unread_after() is None
    load_site({"webhooks": [receiver.hook("order.created", enabled=False), receiver.hook(path="/other")]})
    plant.order("SO-1", TEA=1)
    plant.run(2)
    load_site({"webhooks": [receiver.hook("order.created")]})
    plant.run(2)
    assert receiver.order_ids() == []

    load_site({"webhooks": [receiver.hook("order.created", enabled=True)]})
    plant.run(2)

    assert (receiver.order_ids(), unread_after()) == (["SO-1"], Event.objects.latest("seq").seq)


def test_a_disabled_webhook_lets_the_log_be_pruned_and_is_said_to_have_missed_events(plant, receiver):
    plant.run(1)
    path = f"/webhooks/{Subscription.objects.get().pk}"
    plant.post(f"{path}/disable")
    plant.order("PRUNED", TEA=1)
    plant.run(91 * DAY_S, step_s=91 * DAY_S)
    plant.order("KEPT", TEA=1)
    plant.run(5)
    assert (Event.objects.filter(order_id="PRUNED").exists(), plant.alarms()) == (False, [])

    plant.post(f"{path}/enable")
    plant.run(2)

    assert (receiver.order_ids(), plant.alarms()) == (["KEPT", "SO-1"], ["webhook_missed_events"])


def test_deliveries_are_pruned_30_days_after_they_finish(plant, receiver):
    plant.run(1)
    plant.run(29 * DAY_S, step_s=29 * DAY_S)
    assert WebhookDelivery.objects.count() == 1
    plant.run(2 * DAY_S, step_s=DAY_S)
    assert (WebhookDelivery.objects.count(), len(receiver.posts)) == (0, 1)


def test_slow_receivers_delay_no_other_and_a_power_cut_loses_nothing(server, receiver):
    slow = [receiver.hook("order.created", path=f"/slow{n}") for n in range(12)]
    server.load({"webhooks": [*slow, receiver.hook("order.created")]})
    server.start()
    server.order("SO-1", TEA=1)
    eventually(lambda: len(receiver.posts) >= 13)

    server.order("SO-2", TEA=1)
    eventually(lambda: "SO-2" in receiver.order_ids())
    # Not one of the slow posts has ended yet, so this one waited for none.
    assert {one["attempts"] for key in range(1, 13) for one in server.all(f"/webhooks/{key}/deliveries")} == {0}

    receiver.refuse()
    server.order("SO-3", TEA=1)
    eventually(lambda: server.all("/webhooks/13/deliveries")[-1]["error"])
    server.cut_power()
    receiver.accept()
    server.start()
    eventually(lambda: server.all("/webhooks/13/deliveries")[-1]["status"] == "DELIVERED")
    last = [post for post in receiver.posts if post.path == "/hook"][-1]
    assert Webhook(SECRET).verify(last.body, last.headers)["data"]["order_id"] == "SO-3"
