import pytest
from django.contrib.auth.models import Permission

from tests.events.webhooks.conftest import SECRET
from wes_core.errors import BadInput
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
    assert "needs a secret" in admin_client.post("/admin/events/subscription/add/", form).text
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
