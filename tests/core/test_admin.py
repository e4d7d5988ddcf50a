import re

import pytest
from django.apps import apps
from django.contrib import admin
from django.contrib.auth.models import Permission, User
from django.urls import reverse

from dispatch.models import Controller, Device, Task
from outbound.orders.models import Order
from tests.support.sites import box, hall, lot
from warehouse.site import current_site
from wes_core.accounts.models import Token
from wes_core.accounts.tokens import token_for
from wes_site.simulator.floor import Fate

OURS = [
    model
    for model in apps.get_models()
    if model.__module__.partition(".")[0] in ("wes_core", "warehouse", "dispatch", "outbound", "polling", "ordersync")
]
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def plant(open_plant):
    """With a row in most tables, and markup wherever a user can put text."""
    site = hall([lot("TEA", 10)], [lot(MARKUP, 5)], vehicles=(0, 30))
    site["containers"].append(box(MARKUP, "B2"))
    site["controllers"][0]["token"] = "hush-hush"
    plant = open_plant(site)
    plant.doom(Fate.FAIL_LOADED, container_code=MARKUP)
    plant.stopped = plant.move(MARKUP, "B1", source_order_no=MARKUP)
    plant.order(MARKUP, TEA=1)
    plant.post("/containers/C2/adjust", {"ref": MARKUP, "sku": MARKUP, "delta": 1, "reason": MARKUP})
    plant.floor.stock["C2"][MARKUP, ""] += 1
    plant.post("/devices/V1/pause")
    plant.run(60)
    plant.post("/devices/V1/resume")
    plant.finish()
    return plant


def page_of(model, view, *args):
    return reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_{view}", args=args)


def rows(prefix, *entries):
    fields = {f"{prefix}-{n}-{name}": value for n, entry in enumerate(entries) for name, value in entry.items()}
    return fields | {f"{prefix}-TOTAL_FORMS": len(entries), f"{prefix}-INITIAL_FORMS": 0}


def test_every_model_has_screens_that_show_text_as_text(plant, admin_client):
    inlined = {inline.model for screen in admin.site._registry.values() for inline in screen.inlines}
    meant_for_people = [model for model in OURS if model._meta.default_permissions]
    assert {model for model in meant_for_people if not admin.site.is_registered(model)} <= inlined
    for model in filter(admin.site.is_registered, OURS):
        pages = [page_of(model, "changelist") + query for query in ("", "?q=TEA", "?q=" + "9" * 30)]
        pages += [page_of(model, "change", admin.utils.quote(row.pk)) for row in model.objects.order_by("pk")[:4]]
        for address in pages:
            answer = admin_client.get(address, follow=True)
            assert answer.status_code == 200, address
            assert MARKUP not in answer.text and "hush-hush" not in answer.text, address


@pytest.mark.parametrize(
    "name",
    [
        "dispatch.Task",
        "dispatch.Step",
        "dispatch.Command",
        "outbound.Order",
        "warehouse.Container",
        "warehouse.Stock",
        "events.Event",
        "events.Alarm",
    ],
)
def test_not_even_an_administrator_can_edit_or_delete_state(plant, admin_client, name):
    model = apps.get_model(name)
    for view in ("change", "delete"):
        assert (
            admin_client.post(page_of(model, view, model.objects.last().pk), {"status": "COMPLETED"}).status_code == 403
        )


def test_a_task_page_explains_its_alarm_and_offers_what_clears_it(plant, admin_client):
    page = admin_client.get(page_of(Task, "change", plant.stopped)).text
    assert "on board" in page
    assert re.findall(r"/do/(\w+)/", page) == ["retry", "settle", "priority", "cancel"]
    retry = page_of(Task, "operate", plant.stopped, "retry")
    assert (admin_client.get(retry).status_code, plant.status(plant.stopped)) == (200, "EXCEPTION")
    admin_client.post(retry)
    assert (plant.status(plant.stopped), plant.events("task.requested")[0]["by"]) == ("POOLED", "user:admin")
    assert "no longer needed" in admin_client.post(retry).text


def test_a_step_is_settled_from_its_form(plant, admin_client):
    settle = page_of(Task, "operate", plant.stopped, "settle")
    assert "Say where the container is" in admin_client.post(settle, {"outcome": "elsewhere"}).text
    admin_client.post(settle, {"outcome": "untouched"})
    assert (plant.status(plant.stopped), plant.where(MARKUP)) == ("POOLED", "B2")


def test_a_list_action_goes_through_the_transition_table(plant, admin_client):
    pooled = plant.move("C2", "OUT")
    done = Task.objects.get(status="COMPLETED").id
    chosen = {"action": "cancel", "_selected_action": [pooled, done]}
    assert "accepted for 1 of 2" in admin_client.post(page_of(Task, "changelist"), chosen, follow=True).text
    assert (plant.status(pooled), plant.status(done)) == ("CANCELED", "COMPLETED")


def test_someone_who_may_only_view_can_do_nothing(plant, client):
    viewer = User.objects.create_user("viewer", is_staff=True)
    viewer.user_permissions.set(Permission.objects.filter(codename__startswith="view_"))
    client.force_login(viewer)
    assert "/do/" not in client.get(page_of(Task, "change", plant.stopped)).text
    assert "hush-hush" not in client.get(page_of(Controller, "change", "wcs")).text
    assert client.post(page_of(Task, "operate", plant.stopped, "retry")).status_code == 403
    assert client.post(reverse("pause"), {"paused": "yes"}).status_code == 403
    client.post(page_of(Task, "changelist"), {"action": "retry", "_selected_action": [plant.stopped]})
    assert plant.status(plant.stopped) == "EXCEPTION"


def test_an_order_is_entered_in_the_admin(plant, admin_client):
    head = {"order_id": "SO-9", "priority": 3}
    assert "may not be empty" in admin_client.post(page_of(Order, "add"), head | rows("lines", {})).text
    admin_client.post(
        page_of(Order, "add"), head | rows("lines", {"sku": "TEA", "qty": 2}, {}, {"sku": "TEA", "qty": 1})
    )
    plant.finish()
    assert plant.outcome("SO-9") == ("COMPLETED", [2, 1])


def test_a_container_and_its_task_are_entered_in_the_admin(plant, admin_client):
    add = reverse("admin:warehouse_container_add")
    stock = rows("stock", {"sku": "OIL", "qty": 4})
    assert "Select a valid choice" in admin_client.post(add, {"code": "N1", "location": "OUT"} | stock).text
    admin_client.post(add, {"code": "N1", "location": "IN"} | stock)
    plant.floor.put("N1", "IN", [lot("OIL", 4)])
    admin_client.post(page_of(Task, "add"), {"type": 10, "container": "N1", "priority": 0})
    plant.finish()
    assert (plant.where("N1"), plant.stock("N1")) == ("B2", {"OIL": 4})


def test_a_change_to_the_floor_is_checked_and_reaches_the_engine(plant, admin_client):
    def save(code, **changes):
        values = {name: value for name, value in plant.get(f"/locations/{code}").items() if value is not None}
        return admin_client.post(reverse("admin:warehouse_location_change", args=[code]), values | changes)

    assert "cannot be behind" in save("A1", behind="OUT").text
    save("OUT", enabled=False)
    task = plant.move("C2", "OUT")
    plant.settle()
    assert (plant.waiting(task), plant.get("/locations/A1")["behind"]) == (("blocked", "disabled"), None)


def test_saving_a_device_keeps_its_state(plant, admin_client):
    before = plant.get("/devices/V1")["location"]
    values = {"type": "agv", "controller": "wcs", "home": "PARK1", "capacity": 1, "speed": 2, "handling_s": 0}
    assert (
        "no location NOWHERE" in admin_client.post(page_of(Device, "change", "V1"), values | {"serves": "NOWHERE"}).text
    )
    admin_client.post(page_of(Device, "change", "V1"), values)
    assert (plant.get("/devices/V1")["speed"], plant.get("/devices/V1")["location"]) == (2, before)


def test_saving_the_settings_keeps_a_pause(plant, admin_client):
    form = admin_client.get(reverse("admin:core_site_changelist"), follow=True).context["adminform"].form
    plant.post("/site/pause")
    values = {name: value for name, value in form.initial.items() if value is not None}
    admin_client.post(reverse("admin:core_site_change", args=[1]), values | {"min_battery": 35})
    assert (current_site().min_battery, current_site().paused) == (35, True)


def test_a_new_token_is_shown_once_and_deleting_it_revokes_it(db, admin_client):
    secret = re.search(
        r"wes_[\w-]{43}", admin_client.post(page_of(Token, "add"), {"name": "erp", "role": "upstream"}).text
    )[0]
    token = token_for(f"Bearer {secret}")
    assert secret not in admin_client.get(page_of(Token, "change", token.id)).text
    admin_client.post(page_of(Token, "delete", token.id), {"post": "yes"})
    assert token_for(f"Bearer {secret}") is None


def test_logins_are_throttled(admin_user, client):
    def log_in(password):
        return client.post(reverse("admin:login"), {"username": "admin", "password": password}).status_code

    assert [log_in("wrong") for _ in range(5)] == [200, 200, 200, 200, 429]
    assert log_in("password") == 429


def test_a_list_shows_a_status_in_words(plant, admin_client):
    page = admin_client.get(page_of(Task, "changelist")).text
    assert (re.search(r">\s*Completed\s*</span>", page) is not None, re.search(r">\s*COMPLETED\s*<", page)) == (
        True,
        None,
    )
