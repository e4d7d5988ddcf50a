import re

import pytest
from django.contrib.auth.models import Permission
from django.db import connection
from standardwebhooks import Webhook

from tests.events.webhooks.conftest import SECRET
from wes_core.audit.models import AuditEntry
from wes_core.errors import BadInput
from wes_core.events.webhooks import sender
from wes_core.events.webhooks.models import SenderLease, Subscription, WebhookDelivery
from wes_core.events.webhooks.services import leases
from wes_site.setup.site.loading import load_site


def test_the_api_subscribes_once_and_never_shows_the_secret(open_plant, receiver):
    plant, hook = open_plant({}), receiver.hook("order.created")
    first, again = (plant.call("POST", "/webhooks", hook) for _ in range(2))

    assert (first.status_code, again.status_code) == (201, 200)
    assert plant.all("/webhooks") == [first.json()]
    assert SECRET not in first.text
    assert plant.refusal("/webhooks", receiver.hook("task.*")) == (409, "key_reused")
    assert plant.refusal("/webhooks", receiver.hook(path="/mine"), role="upstream")[0] == 403


def test_the_api_lists_resends_and_unsubscribes(open_plant, receiver):
    plant = open_plant({})
    path = f"/webhooks/{plant.post('/webhooks', receiver.hook('order.created'))['webhook_id']}"
    receiver.refuse(503)
    plant.order("SO-1", TEA=1)
    plant.run(1)
    assert [(one["status"], one["error"]) for one in plant.all(f"{path}/deliveries")] == [("PENDING", "HTTP 503")]

    receiver.accept()
    assert plant.post(f"{path}/resend") == {"resent": 1}
    plant.run(1)
    assert plant.all(f"{path}/deliveries")[0]["status"] == "DELIVERED"

    assert plant.call("DELETE", path).status_code == 204
    plant.order("SO-2", TEA=1)
    plant.run(2)
    assert "SO-2" not in receiver.order_ids()


@pytest.mark.parametrize(
    "change",
    [
        {"secret": "hunter2"},
        {"secret": "whsec_hunter2"},
        {"secret": "whsec_hunter2 is not base64, however long it is"},
        {"url": "http://me:hunter2@127.0.0.1/"},
        {"url": "ftp://127.0.0.1/"},
        {"url": "http://127.0.0.1:99999/"},
        {"types": "order.completed"},
        {"types": ["order completed"]},
    ],
)
def test_a_bad_entry_is_refused_without_quoting_a_secret(db, receiver, change):
    with pytest.raises(BadInput, match=next(iter(change))) as refusal:
        load_site({"webhooks": [receiver.hook() | change]})
    assert "hunter2" not in refusal.value.detail


def test_an_address_may_stand_once(db, receiver):
    with pytest.raises(BadInput, match="twice"):
        load_site({"webhooks": [receiver.hook("task.*"), receiver.hook("order.*")]})


def test_the_admin_keeps_a_secret_that_it_never_shows(open_plant, receiver, admin_client, client, django_user_model):
    plant, form = open_plant({}), {"url": receiver.url, "types": "order.created, task.*", "enabled": "on"}
    admin_client.post("/admin/events/subscription/add/", form | {"new_secret": SECRET})
    assert Subscription.objects.get().types == ["order.created", "task.*"]
    page = f"/admin/events/subscription/{Subscription.objects.get().pk}/change/"

    admin_client.post(page, form | {"types": ""})

    assert Subscription.objects.values_list("secret", "types").get() == (SECRET, [])
    plant.order("SO-1", TEA=1)
    plant.run(1)
    delivery = f"/admin/events/webhookdelivery/{WebhookDelivery.objects.first().pk}/change/"
    lists = [f"/admin/events/{name}/?q=order" for name in ("subscription", "webhookdelivery", "senderlease")]
    viewer = django_user_model.objects.create_user("viewer", is_staff=True)
    viewer.user_permissions.add(Permission.objects.get(codename="view_subscription"))
    client.force_login(viewer, "django.contrib.auth.backends.ModelBackend")
    for answer in [*map(admin_client.get, [page, delivery, *lists]), client.get(page)]:
        assert answer.status_code == 200
        assert SECRET not in answer.text


def test_a_job_that_was_replaced_does_not_send(db):
    replaced, current = leases.offer(), leases.offer()
    leases.end(replaced)

    assert (leases.begin(replaced), leases.begin(current), SenderLease.objects.count()) == (False, True, 1)


def secret_on(page):
    return re.search(r'id="secret"[^>]*>([^<]+)', page.text)[1]


def signers(post, *secrets):
    sent = post.headers["webhook-signature"].split(" ")
    made = {Webhook(one).sign(post.headers["webhook-id"], post.at, post.body.decode()): one for one in secrets}
    return {made.get(signature) for signature in sent}


@pytest.mark.parametrize("name", ["order.cancelled", "orders.*", "task.completed"])
def test_a_type_that_does_not_exist_is_refused_everywhere(open_plant, receiver, admin_client, name):
    plant, refusal = open_plant({}), f"No event has the type {name}."

    assert refusal in plant.call("POST", "/webhooks", receiver.hook("task.*", name)).json()["detail"]
    assert refusal in admin_client.post("/admin/events/subscription/add/", {"url": receiver.url, "types": name}).text
    with pytest.raises(BadInput, match="No event has the type"):
        load_site({"webhooks": [receiver.hook(name)]})
    assert not Subscription.objects.exists()


def test_a_misspelt_type_gets_a_hint(db, receiver):
    with pytest.raises(BadInput, match=r"Did you mean order\.canceled"):
        load_site({"webhooks": [receiver.hook("order.cancelled")]})


def test_a_stored_type_that_does_not_exist_loads_and_has_an_alarm_until_it_is_corrected(open_plant, receiver):
    plant, hook = open_plant({}), receiver.hook("task.completed", "order.created")
    Subscription.objects.create(**hook)
    plant.order("SO-1", TEA=1)
    plant.run(31)
    assert (plant.alarms(), receiver.order_ids()) == (["webhook_unknown_types"], ["SO-1"])

    load_site({"webhooks": [hook]})
    load_site({"webhooks": [receiver.hook("order.created")]})
    assert plant.alarms() == []


def test_an_export_with_a_type_that_does_not_exist_loads_with_an_alarm(open_plant, receiver):
    plant = open_plant({"webhooks": [{"url": receiver.url, "types": ["task.completed"]}]})
    assert plant.alarms() == ["webhook_unknown_types"]
    plant.call("DELETE", f"/webhooks/{Subscription.objects.get().pk}")
    assert plant.alarms() == []


def test_the_api_generates_a_secret_and_shows_it_once(open_plant, receiver):
    plant = open_plant({})
    first, again = (plant.post("/webhooks", {"url": receiver.url}) for _ in range(2))

    assert plant.post(f"/webhooks/{first['webhook_id']}/test") == {"accepted": True, "error": None}
    assert signers(receiver.posts[0], first["secret"]) == {first["secret"]}
    assert "secret" not in again


def test_the_admin_generates_and_rotates_a_secret(open_plant, receiver, admin_client):
    plant, form = open_plant({}), {"url": receiver.url, "types": "order.created", "enabled": "on"}
    first = secret_on(admin_client.post("/admin/events/subscription/add/", form))
    page = f"/admin/events/subscription/{Subscription.objects.get().pk}"
    second = secret_on(admin_client.post(f"{page}/do/rotate-secret/"))
    plant.order("SO-1", TEA=1)
    plant.run(1)

    assert len(signers(receiver.posts[0], first, second) - {None}) == 2
    shown = admin_client.get(f"{page}/change/").text + str(list(AuditEntry.objects.values()))
    assert first not in shown and second not in shown
    assert admin_client.get("/admin/events/subscription/?old_secrets__icontains=whsec").status_code == 400


def test_replaced_secrets_sign_for_a_day_even_if_a_rotation_comes_twice(open_plant, receiver):
    plant = open_plant({"webhooks": [receiver.hook("order.created")]})
    path = f"/webhooks/{Subscription.objects.get().pk}"
    secrets = [SECRET, *(plant.post(f"{path}/rotate-secret")["secret"] for _ in range(2))]
    for hours in (23, 2):
        plant.stand_still(hours * 3600)
        plant.post(f"{path}/test")

    assert [signers(post, *secrets) for post in receiver.posts] == [set(secrets), {secrets[-1]}]
    assert "whsec_" not in str(list(AuditEntry.objects.values()))


def test_a_test_send_tells_the_answer_stores_nothing_and_holds_no_lock(open_plant, receiver, admin_client, monkeypatch):
    plant = open_plant({"webhooks": [receiver.hook("order.created", enabled=False)]})
    page = f"/admin/events/subscription/{Subscription.objects.get().pk}/do/test/"
    start, depths = sender.Sender.start, []
    monkeypatch.setattr(
        sender.Sender, "start", lambda *args: (depths.append(len(connection.atomic_blocks)), start(*args))
    )
    assert (admin_client.get(page).status_code, receiver.posts) == (200, [])

    assert "The receiver accepted the test." in admin_client.post(page, follow=True).text
    receiver.refuse(410)
    assert "did not accept the test: HTTP 410." in admin_client.post(page, follow=True).text

    assert (receiver.posts[0].event["type"], receiver.posts[0].event["seq"]) == ("webhook.test", 0)
    assert (WebhookDelivery.objects.count(), plant.alarms(), depths) == (0, [], [len(connection.atomic_blocks)] * 2)
