from datetime import timedelta

import pytest

from tests.support.sites import hall, lot
from wes_core import clock
from wes_site.simulator.floor import Fate


def expiring(qty, in_s, **more):
    return lot("MILK", qty, expires_at=(clock.now() + timedelta(seconds=in_s)).isoformat(), **more)


def test_what_expires_first_goes_first_and_what_has_expired_stays(open_plant):
    lots = [lot("MILK", 2, batch="NEVER"), expiring(2, 90_000, day=2, batch="LATE")]
    lots += [expiring(2, 9000, day=3, batch="SOON"), expiring(2, -1, batch="GONE")]
    plant = open_plant(hall(*([one] for one in lots)))
    for number in range(4):
        plant.order(f"SO-{number}", MILK=2)
        plant.finish()
    assert plant.sent("batch", actions=["PICK"]) == [("SOON",), ("LATE",), ("NEVER",)]
    assert plant.get("/waiting/orders/SO-3")["chains"][0]["links"][-1]["cause"] == "stock_expired"


@pytest.mark.parametrize("stalled", ["MOVE", "PICK"])
def test_stock_that_expires_on_the_way_is_not_picked_and_its_order_is_told(open_plant, stalled):
    plant = open_plant(hall([expiring(5, 100)]))
    plant.doom(Fate.STALL, action=stalled)
    plant.order("SO-1", MILK=2)
    plant.run(99, step_s=33)
    plant.doom(Fate.RUN)
    plant.run(200, step_s=20)
    assert (plant.outcome("SO-1"), plant.stock("C1", "reserved"), plant.where("C1")) == (
        ("SHORT", [0]),
        {"MILK": 0},
        "A1",
    )
    assert [(one["order_id"], one["qty"]) for one in plant.events("order.stock_expired")] == [("SO-1", 2)]
    assert (plant.floor.units_picked, len(plant.events("stock.expired"))) == (0, 1)


def test_an_order_that_was_held_meanwhile_gets_other_stock(open_plant):
    plant = open_plant(hall([expiring(5, 20)], [lot("MILK", 5)]))
    release_at = (clock.now() + timedelta(seconds=60)).isoformat()
    plant.post("/orders", {"order_id": "SO-1", "release_at": release_at, "lines": [{"sku": "MILK", "qty": 2}]})
    plant.run(400, step_s=20)
    assert plant.sent("container_code", actions=["PICK"]) == [("C2",)]


def test_lots_of_one_batch_stay_apart_through_a_pick_and_a_put_back(open_plant):
    site = hall([expiring(4, -1), expiring(3, 90_000, day=2), expiring(2, 9000, day=3)])
    site["locations"][2]["put_commands"] = True
    plant = open_plant(site)

    def lots():
        return [(row["received_at"][8:10], row["qty"]) for row in plant.get("/containers/C1")["stock"]]

    plant.order("SO-1", MILK=3, NEW=1)
    plant.finish()
    assert (lots(), len(set(plant.sent("expires_at", actions=["PICK"])))) == ([("01", 4), ("02", 2)], 2)
    plant.post("/orders/SO-1/cancel")
    plant.run(300, step_s=20)
    assert lots() == [("01", 4), ("02", 3), ("03", 2)]
    assert sum(row["expires_at"] is not None for row in plant.get("/containers/C1")["stock"]) == 3


def test_a_container_with_an_expired_lot_does_not_ship_whole(open_plant):
    plant = open_plant(hall([expiring(1, -1), lot("MILK", 2, day=2)], [lot("MILK", 1, day=3), lot("MILK", 1, day=4)]))
    plant.order("SO-1", end_point="OUT", MILK=2)
    plant.finish()
    assert (plant.outcome("SO-1"), plant.where("C1"), plant.where("C2")) == (("COMPLETED", [2]), "A1", "OUT")
