import pytest
from django.contrib.auth.models import Group, User

from dispatch.fleet.services import set_site_paused
from outbound.orders.models import Order
from outbound.orders.services import holds
from tests.support.sites import hall, lot
from wes_site.runtime import backups
from wes_site.simulator.floor import Fate

ORDERS = "/admin/outbound/order/"


def restore():
    """What a restore does to records that are as the backup had them."""
    set_site_paused(True, "restore")
    holds.hold_after_restore()


def held(plant):
    return sorted(order["order_id"] for order in plant.all("/orders?held=true"))


@pytest.mark.django_db(transaction=True)
def test_an_order_that_shipped_since_the_backup_is_not_picked_again(open_plant, tmp_path):
    plant = open_plant(hall([lot("TEA", 10)]))
    plant.order("DONE", TEA=1)
    plant.finish()
    plant.order("SO-1", TEA=4)
    backups.back_up(tmp_path / "backup")
    plant.finish()

    backups.restore(tmp_path / "backup", replace=True)
    plant.restart()
    plant.post("/site/resume")
    plant.run(200)
    order = plant.get("/orders/SO-1")
    assert (order["status"], order["hold_reason"], held(plant)) == ("OPEN", "restore", ["SO-1"])
    assert (len(plant.commands("PICK")), plant.alarms()) == (2, ["orders_held"])

    for _twice in range(2):
        assert plant.call("POST", "/orders/SO-1/already-shipped", role="upstream").json()["held"] is False
    plant.finish()
    assert (plant.outcome("SO-1"), plant.stock("C1"), plant.alarms()) == (("COMPLETED", [4]), {"TEA": 5}, [])
    assert [(one["delta"], one["reason"], one["order_id"]) for one in plant.events("stock.adjusted")] == [
        (-4, "already_shipped", "SO-1")
    ]


def test_orders_arrive_on_hold_only_until_the_site_is_first_resumed(open_plant):
    plant = open_plant(hall([lot("TEA", 10)]))
    restore()
    assert plant.alarms() == []
    plant.order("BEFORE", TEA=1)
    plant.post("/site/resume")
    plant.order("AFTER", TEA=1)
    plant.post("/site/pause")
    plant.order("PAUSED-AGAIN", TEA=1)
    plant.post("/site/resume")
    plant.finish()
    assert (held(plant), plant.alarms()) == (["BEFORE"], ["orders_held"])
    assert plant.sent("order_id", actions=["PICK"]) == [("AFTER",), ("PAUSED-AGAIN",)]


@pytest.mark.parametrize("after_s", [0, 5, 15, 23, 40])
@pytest.mark.parametrize("end_point", [None, "OUT"])
def test_work_under_way_stops_and_the_stock_is_kept_until_the_release(open_plant, end_point, after_s):
    plant = open_plant(hall([lot("TEA", 10)]))
    plant.doom(Fate.STALL, action="PICK")
    plant.order("SO-1", end_point=end_point, TEA=10)
    plant.run(after_s)
    restore()
    plant.post("/site/resume")
    plant.doom(Fate.RUN)
    plant.order("URGENT", priority=9, TEA=10)
    plant.finish()
    assert (plant.outcome("SO-1"), plant.outcome("URGENT")) == (("OPEN", [0]), ("SHORT", [0]))
    assert (plant.where("C1"), plant.stock("C1", "reserved")) == ("A1", {"TEA": 10})

    plant.post("/orders/URGENT/cancel")
    plant.post("/orders/SO-1/release")
    plant.post("/orders/SO-1/release")
    plant.finish()
    assert (plant.outcome("SO-1"), plant.alarms(), len(plant.events("order.released"))) == (("COMPLETED", [10]), [], 1)


def test_a_pick_that_the_backup_had_not_delivered_is_never_sent(open_plant):
    plant = open_plant(hall([lot("TEA", 10)]))
    plant.wire.delivers = plant.wire.acknowledges = lambda command: command["action"] != "PICK"
    plant.order("SO-1", TEA=4)
    plant.run_until(lambda: plant.commands("PICK"))
    restore()
    plant.cut_network(False)
    plant.run(30)
    assert [command["action"] for _at, command in plant.wire.sent] == ["MOVE", "PICK", "CANCEL"]


def test_a_visit_goes_on_for_the_orders_that_are_not_held(open_plant):
    plant = open_plant(hall([lot("TEA", 10)]))
    plant.order("SO-1", TEA=4)
    plant.order("SO-2", TEA=3)
    plant.run(15)
    restore()
    plant.post("/orders/SO-2/release")
    plant.post("/site/resume")
    plant.finish()
    assert (plant.sent("order_id", actions=["PICK"]), plant.alarms()) == ([("SO-2",)], ["orders_held"])


@pytest.mark.parametrize("report_comes_first", [True, False])
@pytest.mark.parametrize(("end_point", "action", "qty"), [(None, "PICK", 4), ("OUT", "MOVE", 10)])
def test_work_that_is_both_reported_and_marked_as_shipped_counts_once(
    open_plant, end_point, action, qty, report_comes_first
):
    plant = open_plant(hall([lot("TEA", 10)], [lot("TEA", 10, day=2)]))
    plant.order("SO-1", end_point=end_point, TEA=qty)
    plant.run_until(lambda: plant.commands(action))
    plant.reports_arrive = False
    plant.stand_still(60)
    restore()
    plant.reports_arrive = report_comes_first
    plant.settle()
    plant.post("/orders/SO-1/already-shipped")
    plant.reports_arrive = True
    if end_point:
        plant.settle()
        plant.floor.take_away("C1")
    plant.post("/site/resume")
    plant.run(30)
    plant.finish()
    assert (plant.outcome("SO-1"), len(plant.events("order.completed"))) == (("COMPLETED", [qty]), 1)
    assert (plant.stock("C2"), plant.alarms()) == ({"TEA": 10}, [])
    assert all(task["finished_at"] for task in plant.all("/tasks"))


@pytest.mark.parametrize("decision", ["already-shipped", "release"])
def test_a_held_order_stays_with_its_container_when_that_is_removed(open_plant, decision):
    plant = open_plant(hall([lot("TEA", 10)], [lot("TEA", 10, day=2)]))
    restore()
    plant.order("SO-1", end_point="OUT", TEA=10)
    plant.post("/site/resume")
    plant.settle()
    plant.move("C1", "OUT")
    plant.finish()
    plant.floor.take_away("C1")
    plant.settle()
    plant.post(f"/orders/SO-1/{decision}")
    plant.finish()
    assert (plant.outcome("SO-1")[0], plant.where("C2")) == ("COMPLETED", "OUT" if decision == "release" else "A2")


def test_an_order_that_shipped_more_than_the_records_have_says_how_much(open_plant):
    plant = open_plant(hall([lot("TEA", 3)]))
    restore()
    plant.order("SO-1", TEA=5)
    plant.post("/orders/SO-1/already-shipped")
    assert (plant.outcome("SO-1"), plant.stock("C1")) == (("COMPLETED", [5]), {})
    assert [one["missing_qty"] for one in plant.events("order.already_shipped")] == [2]


def test_the_alarm_stands_until_the_last_hold_has_ended(open_plant):
    plant = open_plant(hall([lot("TEA", 10)]))
    restore()
    for name in "ABCD":
        plant.order(name, TEA=1)
    plant.post("/orders/A/release")
    plant.post("/orders/B/cancel")
    assert [plant.refusal(f"/orders/{name}/already-shipped") for name in "AB"] == [(409, "order_not_held")] * 2
    assert (held(plant), plant.alarms()) == (["C", "D"], ["orders_held"])
    assert plant.refusal("/held-orders/release", role="device")[0] == 403
    assert [plant.post("/held-orders/release") for _twice in range(2)] == [{"released": 2}, {"released": 0}]
    assert (held(plant), plant.alarms(), len(plant.events("alarm.raised"))) == ([], [], 1)
    plant.order("E", TEA=1)
    plant.post("/orders/E/cancel")
    assert plant.alarms() == []


def test_the_admin_decides_on_a_selection_and_releases_the_rest_that_it_showed(open_plant, client):
    plant = open_plant(hall([lot("TEA", 10)]))
    restore()
    for name in "ABCD":
        plant.order(name, TEA=1)
    user = User.objects.create_user("lead", is_staff=True)
    client.force_login(user)
    user.groups.set([Group.objects.get(name="viewer")])
    assert client.post(f"{ORDERS}release-all/", {"newest": 10**9}).status_code == 403
    user.groups.set([Group.objects.get(name="supervisor")])
    assert "Orders on hold after the restore: 4" in client.get(ORDERS).text
    chosen = list(Order.objects.filter(order_id__in="AB").values_list("id", flat=True))
    client.post(ORDERS, {"action": "already-shipped", "_selected_action": chosen})
    assert (held(plant), plant.stock("C1")) == (["C", "D"], {"TEA": 8})

    newest = client.get(f"{ORDERS}release-all/").context["newest"]
    plant.order("UNSEEN", TEA=1)
    client.post(f"{ORDERS}release-all/", {"newest": newest})
    assert held(plant) == ["UNSEEN"]


def test_an_order_that_shipped_takes_its_containers_at_the_exit_and_lost_ones_with_it(open_plant):
    plant = open_plant(hall([lot("TEA", 10)], [lot("TEA", 10, day=2)], [lot("OIL", 1)]))
    plant.doom(Fate.STALL, container_code="C2")
    plant.order("SO-1", end_point="OUT", TEA=20)
    plant.run_until(lambda: plant.where("C1") == "OUT")
    restore()
    plant.run(10)
    plant.post("/containers/C3/locate", {"location": "A2"})
    assert sorted(plant.alarms()) == ["container_lost", "orders_held"]
    plant.post("/orders/SO-1/already-shipped")
    assert ([one["container_code"] for one in plant.events("container.removed")], plant.alarms()) == (["C1", "C2"], [])
