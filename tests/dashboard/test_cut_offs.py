import re
from html import unescape

import pytest
from django.contrib.auth.models import Group, User

from outbound.orders.models import Order
from tests.outbound.cut_offs.support import dated, holds_of, later, one_slot, picked
from wes_core import clock
from wes_core.audit.models import AuditEntry
from wes_site.dashboard.cut_offs import standings
from wes_site.dashboard.waiting.fixes.offers import Fix
from wes_site.forecast import services as forecasts

ORDERS = "/admin/outbound/order/"


@pytest.fixture
def plant(open_plant):
    return open_plant(one_slot())


def shown_for(page):
    return {"_shown_for": unescape(re.search(r'name="_shown_for" value="([^"]*)"', page.text)[1])}


def forecast_of(**group):
    row = {"orders": 1, "orders_unfinished": 0, "limited_by": None} | group
    forecasts.renew()
    forecasts.finish(forecasts.take_next(), {"taken_at": later(0), "groups": [row], "next_misses": {}})


def test_the_board_counts_today_and_puts_trouble_first(plant, admin_client):
    plant.post("/orders", dated("YESTERDAY", "P", 600, group="<b>"))
    plant.finish()
    plant.stand_still(2 * 86_400)
    plant.post("/orders", [dated("DONE", "P", 600, group="<b>"), dated("SHORT", "NONE", 600, group="<b>")])
    plant.finish()
    plant.post("/orders", [dated("OPEN", "Q", 500, group="<b>"), dated("A", "R", 60, group="A"), dated("NONE", "S")])
    forecast_of(group="<b>", due_at=later(500), finish_at=later(600), orders_late=1, spare_s=-100)

    rows = standings.of_today(clock.now(), forecasts.latest_plain())
    assert [(one.name, one.state, one.done, one.open, one.short) for one in rows] == [
        ("<b>", "at_risk", 1, 1, 1),
        ("A", "unknown", 0, 1, 0),
    ]
    page = admin_client.get("/cut-offs").text
    assert ("2 min too late" in page, "<h3>&lt;b&gt;" in page) == (True, True)
    for one in (rows[0], standings.Standing("", clock.now())):
        assert admin_client.get(one.orders_url).status_code == 200


def test_hurrying_puts_a_group_first_once_and_asks_for_a_forecast(plant, admin_client):
    plant.post("/orders", [dated("WAVE", "P", priority=40), dated("TRUCK", "Q", group="a/b 1")])
    url = Fix("hurry-group", "a/b 1").url
    form = shown_for(admin_client.get(url))
    assert "accepted" in admin_client.post(url, form).text
    assert "Nothing was done" in admin_client.post(url, form).text
    assert (plant.get("/orders/TRUCK")["priority"], forecasts.is_renewing()) == (41, True)
    plant.finish()
    assert picked(plant) == ["TRUCK", "WAVE"]


def test_a_stale_page_does_not_lift_a_newer_hold(plant, admin_client):
    plant.post("/orders", dated("SO-1", "P", group="DHL"))
    plant.post("/order-groups/DHL/hold")
    form = shown_for(admin_client.get(url := Fix("release-group", "DHL").url))
    plant.post("/order-groups/DHL/release"), plant.post("/order-groups/DHL/hold")
    assert "Nothing was done" in admin_client.post(url, form).text
    assert holds_of(plant, "SO-1") == ["group"]


def test_a_viewer_sees_the_board_and_changes_nothing(plant, client):
    plant.post("/orders", dated("SO-1", "P", group="DHL"))
    (user := User.objects.create(username="viewer", is_staff=True)).groups.add(Group.objects.get(name="viewer"))
    client.force_login(user)
    assert "act denied" in client.get("/cut-offs").text
    assert client.post(Fix("hold-group", "DHL").url).status_code == 403


def test_a_selection_is_changed_with_one_form_except_what_changed_meanwhile(plant, admin_client):
    plant.post("/orders", [dated(name, "P") for name in "ABC"])
    keys = list(Order.objects.exclude(order_id="C").values_list("id", flat=True))
    chosen = {"action": "due-time", "_selected_action": keys} | shown_for(admin_client.get(ORDERS))
    page = admin_client.post(ORDERS, chosen | {"index": 0})
    filled_in = chosen | shown_for(page) | {"_filled_in": 1}
    assert admin_client.post(ORDERS, filled_in | {"due_at": "noon"}).context["form"].errors
    plant.ok("PATCH", "/orders/B", {"priority": 3})

    done = admin_client.post(ORDERS, filled_in | {"due_at": "2030-01-05T14:00"}, follow=True)
    assert "accepted for 1 of 2" in done.text
    assert [one["due_at"] for one in plant.all("/orders")] == ["2030-01-05T14:00:00Z", None, None]
    assert AuditEntry.objects.filter(action="Change the due time").get().name == "A"


def test_the_admin_adds_a_group_and_an_order_that_inherits_its_cut_off(plant, admin_client):
    admin_client.post("/admin/outbound/ordergroup/add/", {"name": "DHL", "cut_off": "14:00"})
    lines = {"lines-TOTAL_FORMS": 1, "lines-INITIAL_FORMS": 0, "lines-0-sku": "P", "lines-0-qty": 1}
    admin_client.post(f"{ORDERS}add/", {"order_id": "SO-1", "priority": 0, "group": "DHL"} | lines)
    assert plant.get("/orders/SO-1")["due_at"].endswith("T14:00:00Z")
    admin_client.post("/admin/outbound/ordergroup/DHL/change/", {"cut_off": "15:30"})
    assert plant.get("/orders/SO-1")["due_at"].endswith("T15:30:00Z")


def test_the_waiting_page_names_each_hold_and_offers_its_end(plant, admin_client):
    plant.post(
        "/orders", [dated("OWN", "P"), dated("WITH", "Q", group="DHL"), dated("LATER", "R", release_at=later(99))]
    )
    plant.post("/orders/OWN/hold"), plant.post("/order-groups/DHL/hold")
    plant.post(f"/tasks/{plant.move('C4', 'B4')}/hold")
    plant.run(2)
    stuck, passing = admin_client.get("/waiting").text.split('id="passing"')
    assert {"end-order-hold", "release-group", "release-task"} <= set(re.findall(r'data-fix="([^"]+)"', stuck))
    assert "at their release time" in passing
