from importlib import import_module

import pytest
from django.apps import apps

from tests.support.sites import box, hall, lot, place
from warehouse.models import Stock
from wes_site.simulator.floor import Fate


@pytest.fixture
def shipped(open_plant):
    site = hall([lot("TEA", 10)])
    site["locations"].append(place("OUT2", "exit", 5, 40))
    plant = open_plant(site)
    plant.order("SO-1", end_point="OUT", TEA=10)
    plant.finish()
    assert plant.outcome("SO-1") == ("COMPLETED", [10])
    return plant


def bring_back(plant, way="task"):
    if way == "task":
        plant.move("C1", "A1")
    else:
        plant.floor.standing["OUT"].remove("C1")
        plant.floor.put("C1", "A1")
        plant.post("/containers/C1/locate", {"location": "A1"})
    plant.finish()


@pytest.mark.parametrize("end_point", ["OUT", None])
@pytest.mark.parametrize("way", ["task", "correction"])
def test_a_container_that_comes_back_serves_no_second_order(shipped, way, end_point):
    bring_back(shipped, way)
    shipped.post("/containers/C1/hold")
    shipped.post("/containers/C1/release")
    shipped.order("SO-2", priority=9, end_point=end_point, TEA=10)
    shipped.finish()
    assert (shipped.outcome("SO-2"), shipped.stock("C1", "reserved")) == (("SHORT", [0]), {"TEA": 10})
    assert shipped.alarms() == ["shipped_container_back"]

    shipped.move("C1", "OUT")
    shipped.finish()
    assert (shipped.alarms(), shipped.outcome("SO-2")[0], len(shipped.events("order.completed"))) == (
        ["orders_short"],
        "SHORT",
        1,
    )


def test_taking_it_back_reopens_the_order_and_frees_the_stock(shipped):
    assert shipped.refusal("/orders/SO-1/take-back") == (409, "nothing_came_back")
    bring_back(shipped)
    for _twice in range(2):
        order = shipped.post("/orders/SO-1/take-back")
        assert (order["status"], order["finished_at"], order["lines"][0]["picked_qty"]) == ("OPEN", None, 0)
    shipped.post("/orders/SO-1/cancel")
    shipped.order("SO-2", end_point="OUT", TEA=10)
    shipped.finish()
    assert (shipped.outcome("SO-2"), shipped.alarms()) == (("COMPLETED", [10]), [])
    assert [one["units"] for one in shipped.events("order.taken_back")] == [10]


def test_other_goods_in_a_container_that_came_back_do_not_take_it_out_for_a_second_order(shipped):
    bring_back(shipped)
    shipped.floor.stock["C1"]["OIL", ""] = 2
    shipped.post("/containers/C1/adjust", {"ref": "r", "sku": "OIL", "delta": 2, "reason": "found"})
    shipped.order("WHOLE", priority=9, end_point="OUT", OIL=2)
    shipped.order("PICKED", OIL=1)
    shipped.finish()
    assert [shipped.outcome(name) for name in ("WHOLE", "PICKED")] == [("SHORT", [0]), ("COMPLETED", [1])]
    assert (shipped.where("C1"), "shipped_container_back" in shipped.alarms()) == ("A1", True)


def test_a_pick_from_a_container_that_came_back_leaves_the_shipped_goods_to_their_order(shipped):
    bring_back(shipped)
    shipped.post("/receipts", {"ref": "ASN-1", "lines": [{"sku": "TEA", "qty": 3, "container_code": "C1"}]})
    shipped.run(2)
    shipped.finish()
    for name in ("SO-2", "SO-3"):
        shipped.order(name, TEA=3)
        shipped.run(2)
    shipped.finish()
    assert [shipped.outcome(name) for name in ("SO-2", "SO-3")] == [("COMPLETED", [3]), ("SHORT", [0])]
    assert list(Stock.objects.values_list("qty", "shipped_for")) == [(10, "SO-1")]


def test_a_container_whose_count_was_called_off_is_counted_before_it_ships_whole(open_plant):
    plant = open_plant(hall([lot("TEA", 10), lot("OIL", 1)]))
    plant.floor.units_overlooked = lambda pick: 1
    plant.doom(Fate.STALL, action="COUNT")
    plant.order("PICKED", OIL=1)
    plant.run_until(lambda: plant.commands("COUNT"))
    plant.doom(Fate.RUN)
    plant.post("/orders/PICKED/cancel")
    plant.order("WHOLE", end_point="OUT", TEA=10)
    plant.post(f"/tasks/{plant.commands('COUNT')[0]['task_id']}/cancel")
    plant.run(300, step_s=5)
    assert (plant.outcome("WHOLE"), plant.where("C1")) == (("SHORT", [0]), "A1")
    assert plant.stock("C1") == {"TEA": 10, "OIL": 1}


def test_a_move_to_another_exit_is_no_return(shipped):
    shipped.move("C1", "OUT2")
    shipped.finish()
    assert shipped.all("/alarms") == []


def test_a_container_that_has_left_comes_in_again_with_free_stock(shipped):
    shipped.floor.take_away("C1")
    shipped.floor.outbox.clear()
    shipped.post("/containers/C1/remove")
    shipped.floor.put("C1", "IN", [lot("TEA", 10)])
    shipped.post("/containers", box("C1", "IN", lot("TEA", 10)))
    shipped.order("SO-2", end_point="OUT", TEA=10)
    shipped.finish()
    assert (shipped.outcome("SO-2"), shipped.all("/alarms")) == (("COMPLETED", [10]), [])


def test_an_upgrade_keeps_what_stands_at_an_exit_for_its_order(shipped):
    Stock.objects.update(shipped_for="", reserved=0)
    import_module("outbound.migrations.0005_keep_shipped_stock_and_carts_from_orders").mark_shipped_stock(apps, None)
    bring_back(shipped)
    assert shipped.alarms() == ["shipped_container_back"]


@pytest.mark.parametrize("is_cancelled", [False, True])
def test_an_order_that_is_not_completed_gives_it_up_by_itself(open_plant, is_cancelled):
    plant = open_plant(hall([lot("TEA", 10)]))
    plant.order("SO-1", end_point="OUT", TEA=20)
    plant.finish()
    if is_cancelled:
        plant.post("/orders/SO-1/cancel")
    bring_back(plant)
    expected = (("CANCELED", [0]), "A1") if is_cancelled else (("SHORT", [10]), "OUT")
    assert (plant.outcome("SO-1"), plant.where("C1"), {one["kind"] for one in plant.all("/alarms")}) == (
        *expected,
        {"orders_short"},
    )
    assert len(plant.events("order.taken_back")) == 1


def arrive_after(plant, path, body=None):
    """The change comes while the report of the arrival is still on its way."""
    plant.order("SO-1", end_point="OUT", TEA=10)
    plant.run_until(lambda: plant.where("C1") == "V1")
    plant.stand_still(60)
    plant.post(path, body)
    plant.finish()


@pytest.mark.parametrize(("then", "c2_is_at"), [("release", "A2"), ("move", "OUT"), ("wait a week", "A2")])
def test_a_container_that_arrives_on_hold_counts_only_if_it_is_let_go(open_plant, then, c2_is_at):
    plant = open_plant(hall([lot("TEA", 10)], [lot("TEA", 10, day=2)]))
    arrive_after(plant, "/containers/C1/hold")
    assert (plant.where("C1"), plant.outcome("SO-1"), plant.alarms()) == ("OUT", ("OPEN", [0]), ["held_at_exit"])
    if then == "move":
        bring_back(plant)
    if then == "wait a week":
        plant.run(8 * 86_400, step_s=86_400)
        assert plant.all("/tasks") == []
    plant.post("/containers/C1/release")
    plant.finish()
    assert (plant.outcome("SO-1"), plant.where("C2")) == (("COMPLETED", [10]), c2_is_at)
    assert len(plant.events("order.picked")) == 1


def test_a_container_counts_for_no_more_than_it_holds_on_arrival(open_plant):
    plant = open_plant(hall([lot("TEA", 10)]))
    plant.floor.stock["C1"]["TEA", ""] = 7
    arrive_after(plant, "/containers/C1/adjust", {"ref": "r", "sku": "TEA", "delta": -3, "reason": "broken"})
    assert plant.outcome("SO-1") == ("SHORT", [7])


def test_a_container_that_a_pick_has_made_fit_is_shipped(open_plant):
    plant = open_plant(hall([lot("TEA", 12)]))
    plant.order("WHOLE", end_point="OUT", TEA=10)
    plant.finish()
    plant.order("PICKED", TEA=2)
    plant.finish()
    assert plant.outcome("WHOLE") == ("COMPLETED", [10])


def test_the_alarm_stands_while_the_container_is_carried_about_inside(shipped):
    bring_back(shipped)
    shipped.move("C1", "B1")
    shipped.run_until(lambda: shipped.where("C1") == "V1")
    shipped.post("/containers/C1/hold")
    shipped.finish()
    assert shipped.alarms() == ["shipped_container_back"]
