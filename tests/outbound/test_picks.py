"""Picks that are short, or are reported late."""

import pytest

from tests.support.sites import hall, lot
from warehouse.models import Stock
from wes_site.simulator.floor import Fate


def at_the_pick(plant, **quantities):
    """The floor leaves all station work to the test."""
    plant.floor.fate_of = lambda command: Fate.STALL if command["action"] in ("PICK", "COUNT") else Fate.RUN
    plant.order("SO-1", **quantities)
    plant.run_until(lambda: plant.commands("PICK"))
    return plant.commands("PICK")[0]


def do(plant, command, qty):
    plant.floor.machines[command["device_code"]].commands.pop(command["msg_id"], None)
    plant.floor.outbox.clear()
    if command["action"] == "PICK":
        plant.floor.stock[command["container_code"]][command["sku"], command.get("batch", "")] -= qty
    assert plant.report(command, "finished", qty=qty) == []
    plant.settle()


def changes(plant):
    return [(one["delta"], one["reason"]) for one in plant.events("stock.adjusted")]


def test_a_short_pick_is_counted_at_once_and_what_is_found_keeps_its_batch_and_age(open_plant):
    plant = open_plant(hall([lot("TEA", 100, batch="OLD"), lot("TEA", 1, day=9, batch="NEW")]))
    pick = at_the_pick(plant, TEA=5)
    plant.doom(Fate.RUN)
    do(plant, pick, 2)
    plant.finish()
    assert (changes(plant), plant.alarms()) == ([(-98, "short_pick"), (98, "count")], ["short_pick"])
    assert (plant.outcome("SO-1"), len(plant.commands("MOVE"))) == (("COMPLETED", [5]), 2)
    assert Stock.objects.get(batch="OLD").received_at.isoformat() == "2025-01-01T00:00:00+00:00"


def test_a_count_task_follows_when_the_visit_ends_without_its_count(open_plant):
    plant = open_plant(hall([lot("TEA", 100)]))
    pick = at_the_pick(plant, TEA=5)
    do(plant, pick, 2)
    plant.post("/orders/SO-1/cancel")
    plant.post(f"/tasks/{pick['task_id']}/cancel")
    plant.doom(Fate.RUN)
    plant.run(300)
    assert ([task["type"] for task in plant.all("/tasks")].count("count"), plant.stock("C1")) == (1, {"TEA": 98})


@pytest.mark.parametrize(("days", "asked"), [(29, [("OIL",), ("TEA",), ("TEA",)]), (31, [("OIL",)])])
def test_a_count_asks_for_what_was_lately_written_off(open_plant, days, asked):
    plant = open_plant(hall([lot("TEA", 10, batch="X"), lot("OIL", 1)]))
    plant.post("/containers/C1/adjust", {"ref": "r", "sku": "TEA", "delta": -10, "reason": "not found"})
    plant.stand_still(days * 86_400)
    plant.move("C1", kind="count")
    plant.run(200)
    assert (plant.sent("sku", actions=["COUNT"]), plant.stock("C1").get("TEA/X")) == (asked, 10 if days < 30 else None)


def test_a_later_count_asks_again_when_the_first_found_nothing(open_plant):
    plant = open_plant(hall([lot("TEA", 100)]))
    do(plant, at_the_pick(plant, TEA=5), 2)
    plant.doom(Fate.RUN)
    do(plant, plant.commands("COUNT")[0], 0)
    plant.run(200)
    assert (plant.outcome("SO-1"), len(plant.all("/tasks"))) == (("SHORT", [2]), 1)
    plant.move("C1", kind="count")
    plant.finish()
    assert (plant.outcome("SO-1"), plant.stock("C1")) == (("COMPLETED", [5]), {"TEA": 95})


@pytest.mark.parametrize("after_s", [0, 20])
def test_a_late_pick_counts_for_its_order_which_does_not_ask_again(open_plant, after_s):
    plant = open_plant(hall([lot("TEA", 10)], [lot("TEA", 10, day=2)]))
    pick = at_the_pick(plant, TEA=4)
    plant.post("/containers/C1/hold")
    plant.run(after_s)
    do(plant, pick, 4)
    plant.report(pick, "finished", qty=4)
    plant.finish()
    assert (plant.outcome("SO-1"), plant.stock("C1"), len(plant.commands("PICK"))) == (
        ("COMPLETED", [4]),
        {"TEA": 6},
        1,
    )
    assert [(one["container_code"], one["qty"]) for one in plant.events("order.picked")] == [("C1", 4)]
    assert (plant.stock("C2", "reserved"), changes(plant)) == ({"TEA": 0}, [])


@pytest.mark.parametrize("late_one_first", [True, False])
def test_a_pick_that_is_done_twice_counts_once_and_the_excess_has_its_event(open_plant, late_one_first):
    plant = open_plant(hall([lot("TEA", 10)], [lot("TEA", 10, day=2)]))
    at_the_pick(plant, TEA=4)
    plant.post("/containers/C1/hold")
    plant.run_until(lambda: len(plant.commands("PICK")) == 2)
    plant.cut_network()
    for pick in plant.commands("PICK")[:: 1 if late_one_first else -1]:
        do(plant, pick, 4)
    plant.cut_network(False)
    plant.run(30)
    plant.finish()
    assert (plant.outcome("SO-1"), changes(plant)) == (("COMPLETED", [4]), [(-4, "picked_twice")])
    assert ([one["qty"] for one in plant.events("order.picked")], plant.alarms()) == (
        [4],
        ["late_report", "put_back_due"],
    )


def test_a_late_pick_takes_its_units_from_the_order_that_was_given_them_meanwhile(open_plant):
    plant = open_plant(hall([lot("TEA", 4)]))
    pick = at_the_pick(plant, TEA=4)
    plant.post("/orders/SO-1/cancel")
    plant.run(15)
    plant.order("SO-2", TEA=4)
    plant.settle()
    do(plant, pick, 4)
    plant.finish()
    assert (plant.outcome("SO-1"), plant.outcome("SO-2")) == (("CANCELED", [4]), ("SHORT", [0]))


def test_a_lot_that_a_late_pick_emptied_is_put_back_as_it_was(open_plant):
    plant = open_plant(hall([lot("TEA", 4, compartment="B2", outbound_at="2099-01-01T00:00:00Z")]))
    described = Stock.objects.values_list("container", "qty", "compartment", "received_at", "outbound_at")
    before, pick = list(described.all()), at_the_pick(plant, TEA=4)
    plant.post("/orders/SO-1/cancel")
    plant.run(15)
    do(plant, pick, 4)
    plant.finish()
    assert plant.stock("C1") == {}
    plant.post(f"/put-backs/{plant.all('/put-backs')[0]['id']}/confirm", {})
    assert list(described.all()) == before


def test_a_late_count_does_not_undo_the_picks_since(open_plant):
    plant = open_plant(hall([lot("TEA", 10)]))
    plant.doom(Fate.STALL, action="COUNT")
    task = plant.move("C1", kind="count")
    plant.run_until(lambda: plant.commands("COUNT"))
    plant.post(f"/tasks/{task}/cancel")
    plant.order("SO-1", TEA=4)
    plant.finish()
    do(plant, plant.commands("COUNT")[0], 10)
    assert (plant.stock("C1"), plant.alarms()) == ({"TEA": 6}, ["late_report"])
