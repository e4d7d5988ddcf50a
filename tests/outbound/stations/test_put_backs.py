import pytest

from tests.outbound.stations.support import walled
from tests.outbound.test_picks import at_the_pick, do
from tests.support.sites import lot
from wes_site.simulator.floor import Fate


def part_picked(open_plant, **settings):
    plant = open_plant(walled([lot("TEA", 4, batch="X")], [lot("OIL", 1)], **settings))
    plant.order("SO-1", TEA=4, NEW=1)
    plant.finish()
    return plant


def lot_in(plant, code):
    return [
        (row["qty"], row["batch"], row["received_at"][:10])
        for row in plant.get(f"/containers/{code}")["stock"]
        if row["sku"] == "TEA"
    ]


def test_a_controller_that_takes_put_has_the_goods_put_back_as_old_as_they_were(open_plant):
    plant = part_picked(open_plant, put_commands=True)
    plant.order("SO-2", TEA=1)
    for _and_again in range(2):
        plant.post("/orders/SO-1/cancel")
    plant.run(2)
    plant.finish()

    assert plant.sent("container_code", "sku", "batch", "qty", actions=["PUT"]) == [("C1", "TEA", "X", 4)]
    assert (lot_in(plant, "C1"), plant.outcome("SO-2")[0]) == ([(3, "X", "2025-01-01")], "COMPLETED")
    assert [(one["delta"], one["reason"]) for one in plant.events("stock.adjusted")] == [(4, "put_back")]


@pytest.mark.parametrize(("into", "compartment", "due"), [("C1", "B2", "2099-01-01T00:00:00Z"), ("C2", None, None)])
def test_the_last_units_of_a_lot_go_back_into_its_compartment_and_stay_due_out(open_plant, into, compartment, due):
    plant = open_plant(walled([lot("TEA", 4, compartment="B2", outbound_at="2099-01-01T00:00:00Z")], []))
    plant.order("SO-1", TEA=4, NEW=1)
    plant.finish()
    plant.post("/orders/SO-1/cancel")
    plant.run(2)
    plant.post(f"/put-backs/{plant.all('/put-backs')[0]['id']}/confirm", {"container_code": into})
    assert (plant.stock(into), plant.stock(into, "compartment")) == ({"TEA": 4}, {"TEA": compartment})
    assert plant.stock(into, "outbound_at") == {"TEA": due}


def test_any_other_controller_is_sent_no_put_and_a_person_is_asked(open_plant):
    plant = part_picked(open_plant)
    plant.post("/orders/SO-1/cancel")
    plant.run(5)
    (due,) = plant.all("/put-backs?open=true")
    assert (plant.commands("PUT"), plant.alarms(), due["qty"]) == ([], ["put_back_due"], 4)

    path = f"/put-backs/{due['id']}/confirm"
    assert plant.refusal(path, {"qty": 5}) == (400, "bad_qty")
    assert plant.refusal(path, {"container_code": "C9"}) == (400, "unknown_container")
    for _and_again in range(2):
        plant.post(path, {"qty": 3, "container_code": "C2"})
    assert plant.refusal(path) == (409, "already_answered")
    assert (lot_in(plant, "C2"), plant.alarms()) == ([(3, "X", "2025-01-01")], [])


@pytest.mark.parametrize("put", [0, 3])
def test_a_person_is_asked_about_what_did_not_go_in(open_plant, put):
    plant = part_picked(open_plant, put_commands=True)
    plant.doom(Fate.STALL, action="PUT")
    plant.post("/orders/SO-1/cancel")
    plant.run_until(lambda: plant.commands("PUT"))
    assert plant.refusal(f"/put-backs/{plant.all('/put-backs')[0]['id']}/confirm") == (409, "put_back_in_hand")
    assert plant.report(plant.commands("PUT")[0], "finished", qty=5) == ["bad_qty"]

    do(plant, plant.commands("PUT")[0], put)
    assert [(one["qty"], one["by_person"]) for one in plant.all("/put-backs?open=true")] == [(4 - put, True)]
    assert plant.stock("C1").get("TEA/X", 0) == put


@pytest.mark.parametrize("is_reported_late", [False, True])
def test_a_put_whose_visit_is_cancelled_counts_once(open_plant, is_reported_late):
    plant = part_picked(open_plant, put_commands=True)
    plant.doom(Fate.STALL, action="PUT")
    plant.post("/orders/SO-1/cancel")
    plant.run_until(lambda: plant.commands("PUT"))
    plant.doom(Fate.RUN)
    plant.post(f"/tasks/{(put := plant.commands('PUT')[0])['task_id']}/cancel")
    plant.run(5)
    if is_reported_late:
        plant.report(put, "finished", qty=4)
    plant.run(200, step_s=5)
    assert (plant.stock("C1"), len(plant.commands("PUT"))) == ({"TEA/X": 4}, 2 - is_reported_late)


def test_a_person_is_asked_when_the_container_has_left(open_plant):
    plant = part_picked(open_plant, put_commands=True)
    plant.move("C1", "OUT", "outbound")
    plant.post("/orders/SO-1/cancel")
    plant.run(200, step_s=5)
    assert (plant.where("C1"), plant.alarms()) == ("OUT", ["put_back_due"])


def test_a_reduced_order_ships_less_and_the_rest_goes_back(open_plant):
    plant = part_picked(open_plant, put_commands=True)
    for _and_again in range(2):
        plant.post("/orders/SO-1/reduce", {"lines": [{"line_no": 1, "qty": 1}, {"line_no": 2, "qty": 0}]})
    plant.run(2)
    plant.finish()
    assert (plant.outcome("SO-1"), plant.stock("C1")) == (("COMPLETED", [1, 0]), {"TEA/X": 3})
    assert len(plant.events("order.reduced")) == 1


def test_a_pick_that_beats_the_reduction_has_its_excess_put_back(open_plant):
    plant = open_plant(walled([lot("TEA", 9)], put_commands=True))
    pick = at_the_pick(plant, TEA=5)
    plant.doom(Fate.RUN)
    plant.post("/orders/SO-1/reduce", {"lines": [{"line_no": 1, "qty": 2}]})
    do(plant, pick, 5)
    plant.finish()
    assert (plant.outcome("SO-1"), plant.stock("C1")) == (("COMPLETED", [2]), {"TEA": 7})
    assert [(one["delta"], one["reason"]) for one in plant.events("stock.adjusted")] == [
        (-3, "order_reduced"),
        (3, "put_back"),
    ]


@pytest.mark.parametrize(
    ("lines", "code"),
    [({3: 1}, "unknown_line"), ({1: 5}, "bad_qty"), ({1: 0, 2: 0}, "bad_qty"), ({1: -1}, "invalid"), ({}, "invalid")],
)
def test_a_bad_reduction_changes_nothing(open_plant, lines, code):
    plant = open_plant(walled([]))
    plant.order("SO-1", TEA=4, NEW=1)
    body = {"lines": [{"line_no": number, "qty": qty} for number, qty in lines.items()]}
    assert plant.refusal("/orders/SO-1/reduce", body) == (400, code)
    assert [line["qty"] for line in plant.get("/orders/SO-1")["lines"]] == [4, 1]


def test_a_controller_names_the_tote_and_the_picker_in_its_report(open_plant):
    plant = open_plant(walled([lot("TEA", 9)], needs_totes=True))
    plant.report(at_the_pick(plant, TEA=5), "finished", qty=5, tote="T/1", picker="badge 7")
    plant.settle()
    assert [(one["tote"], one["picker"]) for one in plant.events("order.picked")] == [("T/1", "badge 7")]
    assert (plant.get("/totes/T/1")["status"], plant.get("/orders/SO-1")["slot"]) == ("READY", None)
