from datetime import timedelta

from django.contrib.auth.models import Group, User

from tests.support.sites import hall, lot
from wes_core import clock
from wes_core.events.models import Alarm
from wes_site.forecast.models import Forecast

GROUP = "<b>truck"


def test_a_group_at_risk_leads_to_a_what_if_beside_the_plain_forecast(open_plant, forecast, admin_client):
    plant = open_plant(hall(*([lot(f"S{n}", 9)] for n in range(6))))
    plant.post("/site/pause")
    due = {"group": GROUP, "due_at": (clock.now() + timedelta(seconds=130)).isoformat()}
    plant.post("/orders", [{"order_id": f"SO-{n}", "lines": [{"sku": f"S{n}", "qty": 1}]} | due for n in range(6)])
    plant.settle()
    assert "There is no forecast yet" in admin_client.get("/forecast").text

    plain, more = forecast(), forecast(vehicles=4)

    shown = plant.get(f"/forecasts/{plain.id}")
    assert [(one["group"], one["limited_by"]["kind"]) for one in shown["groups"]] == [(GROUP, "vehicles")]
    assert shown["orders_late"] == len(shown["late_orders"]) > more.orders_late
    assert Alarm.objects.open().get().kind == "order_at_risk"
    assert "/forecast?group=%3Cb%3Etruck" in admin_client.get("/alarms").text
    page = admin_client.get("/forecast", {"group": GROUP}).text
    assert all(
        words in page for words in ("As things stand", "Vehicles: 4", " min)", "too little recent work", "selected")
    )
    assert GROUP not in page


def test_supervisors_ask_and_viewers_only_look(open_plant, client):
    open_plant(hall([]))
    for role, status in (("viewer", 403), ("supervisor", 302)):
        user = User.objects.create_user(role)
        user.groups.add(Group.objects.get(name=role))
        client.force_login(user)
        assert client.get("/forecast").status_code == 200
        assert client.post("/forecast", {"vehicles": "0", "close_stations": ["ST1"]}).status_code == status
    assert "for the opposite" in client.post("/forecast", {"open_stations": "ST1", "close_stations": "ST1"}).text
    assert [one.what_if for one in Forecast.objects.order_by("id")] == [{}, {"vehicles": 0, "close_stations": ["ST1"]}]
    assert "Being worked out" in client.get("/forecast").text
