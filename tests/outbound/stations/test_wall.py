import pytest
from django.db import connection

from outbound.orders.services import holds
from outbound.stations import rules
from outbound.stations.services import pool
from tests.outbound.stations.support import order, picks, slots, visits, walled
from tests.support.sites import find, lot, tower
from wes_site.setup.site.loading import load_site
from wes_site.simulator.floor import Fate


def racks(skus):
    return [[lot(sku, 50)] for sku in skus]


def test_a_slot_holds_one_order_from_its_first_pick_to_its_last(open_plant):
    plant = open_plant(walled(*racks("PQRS"), slots=2, vehicles=(0, 1)))
    plant.post("/orders", [order(a + b, **{a: 1, b: 1}) for a, b in ("PQ", "RS", "PS", "QR", "PR")])
    plant.finish()

    for slot in (1, 2):
        served = [order_id for order_id, at in picks(plant, "order_id", "slot") if at == slot]
        assert served[::2] == served[1::2] != []
    assert (len(plant.all("/orders?status=COMPLETED")), slots(plant)) == (5, {})


def test_a_held_order_keeps_its_slot_only_until_its_pick_is_given_up(open_plant):
    plant = open_plant(walled(*racks("PQ"), slots=1))
    plant.doom(Fate.STALL, order_id="HELD")
    plant.post("/orders", [order("HELD", P=1), order("NEXT", Q=1)])
    plant.run_until(lambda: plant.commands("PICK"))
    plant.reports_arrive = False
    holds.hold("HELD", "source_hold")
    plant.run(2)
    assert slots(plant) == {"HELD": 1}

    plant.reports_arrive = True
    plant.finish()
    assert (plant.outcome("NEXT")[0], plant.get("/orders/HELD")["location"]) == ("COMPLETED", None)


def test_a_part_picked_order_returns_to_its_station_and_goes_first(open_plant):
    plant = open_plant(walled([lot("P", 5)], [lot("Q", 5)], slots=1, stations=2))
    plant.post("/containers/C2/hold")
    plant.post("/orders", order("SO-1", P=1, Q=1) | {"end_point": None})
    plant.finish()
    station = plant.get("/orders/SO-1")["location"]
    assert slots(plant) == {}

    plant.post("/orders", [order(f"N{n}", P=1) for n in range(3)])
    plant.post("/containers/C2/release")
    plant.settle()
    assert plant.get("/orders/SO-1").items() >= {"location": station, "slot": 1}.items()


def test_an_urgent_order_takes_the_slot_of_one_that_has_not_begun(open_plant):
    plant = open_plant(walled(*racks("PQR"), slots=1))
    plant.post("/site/pause")
    plant.order("SLOW", P=1, Q=1)
    plant.settle()
    plant.order("URGENT", priority=5, R=1)
    plant.settle()
    assert slots(plant) == {"URGENT": 1}

    plant.post("/site/resume")
    plant.run_until(lambda: sum(plant.outcome("SLOW")[1]) == 1)
    plant.order("LATE", priority=9, R=1)
    plant.finish()
    assert picks(plant, "order_id") == [("URGENT",), ("SLOW",), ("SLOW",), ("LATE",)]


@pytest.mark.parametrize("trouble", ["no route", "stuck on a vehicle"])
def test_orders_whose_rack_cannot_come_do_not_clog_the_wall(open_plant, trouble):
    site = walled(*racks("PQ"), slots=1, vehicles=(0, 1))
    find(site, "locations", "A1")["level"] = int(trouble == "no route")
    plant = open_plant(site)
    plant.doom(Fate.FAIL_LOADED, container_code="C1")
    plant.post("/orders", [order("STUCK-1", P=1), order("STUCK-2", P=1)])
    plant.run(30, step_s=5)
    plant.order("FREE", Q=1)
    plant.run(200, step_s=5)
    assert (plant.outcome("FREE")[0], len(plant.events("order.left_slot"))) == ("COMPLETED", 2)


def test_orders_for_another_level_do_not_hide_those_that_a_station_could_pick(open_plant, monkeypatch):
    site = walled(*racks("PQ"), slots=1, stations=2, vehicles=(0, 1))
    for code in ("A2", "ST2", "PARK2"):
        find(site, "locations", code)["level"] = 1
    plant = open_plant(site)
    plant.post("/site/pause")
    plant.floor.stock["C1"]["P", ""] += 1000
    plant.post("/containers/C1/adjust", {"ref": "r", "sku": "P", "delta": 1000, "reason": "found"})
    plant.post("/orders", [*(order(f"P{n}", P=1) for n in range(pool.WINDOW + 5)), order("UP", Q=1)])
    plant.run(10, step_s=5)
    assert slots(plant) == {"P0": 1, "UP": 1}


def test_a_wall_that_is_made_smaller_takes_no_order_until_it_has_room(open_plant):
    plant = open_plant(site := walled(*racks("PQR"), slots=2))
    plant.post("/orders", [order(sku, **{sku: 1}) for sku in "PQR"])
    plant.settle()
    load_site({"locations": [find(site, "locations", "ST1") | {"slots": 1}]})
    plant.finish()
    assert picks(plant, "order_id", "slot") == [("P", 1), ("Q", 2), ("R", 1)]


def test_a_free_slot_goes_to_the_order_that_shares_the_rack_but_priority_comes_first(open_plant):
    plant = open_plant(walled(*racks("PQR"), slots=1))
    plant.post("/orders", [order("P1", P=1), order("Q1", Q=1), order("P2", P=1), order("Q2", Q=1)])
    plant.run_until(lambda: plant.where("C2") == "V1")
    plant.order("URGENT", priority=1, R=1)
    plant.finish()
    assert [one for (one,) in picks(plant, "order_id")] == ["P1", "P2", "Q1", "URGENT", "Q2"]
    assert visits(plant) == ["C1", "C2", "C3", "C2"]


def test_no_order_is_passed_over_without_bound(open_plant):
    plant = open_plant(walled(*racks("PQ"), slots=1))
    plant.post("/orders", [order("P", P=1), order("LONE", Q=1), *(order(f"P{n}", P=1) for n in range(30))])
    plant.finish()
    assert picks(plant, "order_id").index(("LONE",)) == 1 + rules.PASSED_OVER_AT_MOST


@pytest.mark.parametrize(("day", "fetched"), [(1, ["C3"]), (2, ["C1", "C2"])])
def test_among_equally_old_lots_the_rack_that_serves_most_is_fetched(open_plant, day, fetched):
    plant = open_plant(walled([lot("P", 5)], [lot("Q", 5)], [lot("P", 5, day), lot("Q", 5, day)]))
    plant.order("SO-1", P=1, Q=1)
    plant.finish()
    assert visits(plant) == fetched


def test_an_order_in_the_pool_trades_its_lot_and_loses_nothing(open_plant):
    plant = open_plant(walled([lot("P", 2)], [lot("P", 2), lot("Q", 1)], slots=1))
    plant.post("/orders", [order("FIRST", priority=1, P=2, Q=1), order("SECOND", P=2)])
    plant.finish()
    assert picks(plant, "order_id", "container_code") == [("FIRST", "C2"), ("FIRST", "C2"), ("SECOND", "C1")]


def test_orders_for_the_same_rack_go_to_one_station(open_plant):
    plant = open_plant(walled(*racks("P"), stations=2))
    plant.post("/orders", [order(f"SO-{n}", P=1) for n in range(4)])
    plant.finish()
    assert visits(plant) == ["C1"]


def test_a_pass_does_the_same_work_however_many_orders_wait(open_plant):
    if connection.vendor != "sqlite":
        pytest.skip("Only SQLite counts its own steps.")
    plant = open_plant(walled(*([lot(f"S{n}", 1000)] for n in range(20)), slots=2))
    plant.post("/site/pause")

    def steps_of_a_pass(first, last):
        plant.post("/orders", [order(f"SO-{n}", **{f"S{n % 20}": 1}) for n in range(first, last)])
        plant.run(6, step_s=6)
        plant.stand_still(6)
        steps = []
        connection.connection.set_progress_handler(lambda: steps.append(1), 10)
        plant.engine.run_pass()
        connection.connection.set_progress_handler(None, 0)
        return len(steps)

    few = steps_of_a_pass(0, 100)
    assert steps_of_a_pass(100, 1100) < 1.2 * few


def test_a_kept_vehicle_does_nothing_else_and_takes_its_own_rack_away(open_plant):
    plant = open_plant(walled(*racks("PQ"), [], keeps_vehicle=True, vehicles=(0, 30)))
    plant.doom(Fate.STALL, action="PICK")
    plant.order("SO-1", P=1)
    plant.run_until(lambda: plant.commands("PICK"))
    plant.post("/devices/V2/pause")
    other = plant.move("C3", "B3")
    plant.run(5)
    assert plant.waiting(other) == ("no_device", "under_rack")

    plant.post(f"/tasks/{other}/cancel")
    plant.post("/devices/V2/resume")
    plant.beats["V1"] = {"battery": 5}
    plant.post("/orders/SO-1/cancel")
    plant.run(100, step_s=5)
    assert plant.legs() == [("V1", "C1", "ST1"), ("V1", "C1", "A1")]


def test_a_kept_vehicle_clears_the_lift_that_its_rack_needs_if_no_other_can(open_plant):
    site = tower([lot("P", 50)], [])
    site["locations"] = [one for one in site["locations"] if one["code"] not in ("G1", "G2")]
    find(site, "locations", "ST1")["keeps_vehicle"] = True
    find(site, "devices", "H1")["handling_s"] = 60
    plant = open_plant(site)
    plant.order("SO-1", P=1)
    plant.run_until(lambda: plant.commands("PICK"))
    other = plant.move("C2", "IN")
    plant.run(40)
    assert (plant.where("C2"), plant.waiting(other)) == ("L1-0", ("no_device", "under_rack"))

    plant.run(400, step_s=5)
    assert (plant.where("C2"), plant.where("C1"), plant.floor.violations) == ("IN", "U1", [])


def test_a_station_without_a_picker_keeps_no_vehicle(open_plant):
    plant = open_plant(walled(*racks("P"), [], keeps_vehicle=True))
    plant.order("SO-1", P=1)
    plant.run(15)
    plant.post("/devices/H1/pause")
    other = plant.move("C2", "B2")
    plant.run(300, step_s=5)
    assert (plant.status(other), plant.where("C1")) == ("COMPLETED", "A1")

    plant.post("/devices/H1/resume")
    plant.finish()
    assert plant.outcome("SO-1") == ("COMPLETED", [1])
