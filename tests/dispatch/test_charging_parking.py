import pytest

from tests.support.sites import empties, find, place
from wes_site.simulator.floor import Fate


@pytest.fixture
def plant(open_plant):
    site = empties(2, vehicles=(0, 3))
    site["locations"].append(place("CH1", "charger", 0, 5))
    return open_plant(site)


def idle_moves(plant):
    return plant.sent("action", "device_code", "end_point", actions=["CHARGE", "PARK"])


def test_a_low_vehicle_charges_and_returns_to_work(plant):
    plant.post("/devices/V2/pause")
    plant.beats["V1"] = {"battery": 12}
    task = plant.move("C1", "B1")
    plant.run(60)
    assert (idle_moves(plant), plant.waiting(task)) == ([("CHARGE", "V1", "CH1")], ("no_device", "low_battery"))
    plant.beats["V1"] = {"battery": 25}
    plant.finish()
    assert plant.legs() == [("V1", "C1", "B1")]


@pytest.mark.parametrize(("battery", "worker"), [(79, "V2"), (80, "V1")])
def test_a_vehicle_is_left_to_charge_while_another_can_do_the_work(plant, battery, worker):
    plant.beats["V1"] = {"battery": 12}
    plant.run(10)
    plant.beats["V1"] = {"battery": battery}
    plant.move("C1", "B1")
    plant.finish()
    assert plant.legs() == [(worker, "C1", "B1")]


def test_the_lowest_gets_the_charger_and_gives_it_up_only_when_it_has_charge_to_spare(plant):
    plant.beats = {"V1": {"battery": 15}, "V2": {"battery": 5}}
    plant.run(30)
    plant.beats["V2"] = {"battery": 29}
    plant.run(30)
    assert idle_moves(plant) == [("CHARGE", "V2", "CH1")]
    plant.beats["V2"] = {"battery": 30}
    plant.run(30)
    assert idle_moves(plant)[1:] == [("PARK", "V2", "PARK2"), ("CHARGE", "V1", "CH1")]


def test_an_idle_vehicle_clears_the_place_that_another_needs(open_plant):
    site = empties(1, vehicles=(1, 50))
    find(site, "devices", "V2")["location"] = "B1"
    find(site, "locations", "B1")["y"] = 60
    plant = open_plant(site)
    plant.move("C1", "B1")
    plant.run(3)
    plant.finish()
    assert (plant.legs(), idle_moves(plant)) == ([("V1", "C1", "B1")], [("PARK", "V2", "PARK1")])


def test_no_idle_move_leaves_a_paused_site(plant):
    plant.post("/site/pause")
    plant.beats["V1"] = {"battery": 12}
    plant.run(30)
    assert plant.commands() == []


def test_an_idle_move_that_stalls_is_cancelled_and_sent_again(plant):
    plant.doom(Fate.STALL)
    plant.beats["V1"] = {"battery": 12}
    plant.run_until(lambda: len(plant.commands()) == 3)
    assert plant.sent("action") == [("CHARGE",), ("CANCEL",), ("CHARGE",)]


def test_a_vehicle_that_ignores_the_cancel_of_its_idle_move_is_freed_by_a_person(plant):
    plant.doom(Fate.STALL)
    plant.wire.delivers = lambda command: command["action"] != "CANCEL"
    plant.beats["V1"] = {"battery": 12}
    plant.run_until(lambda: plant.alarms() == ["device_disagrees"])
    plant.floor.reboot(plant.floor.machines["V1"])
    plant.beats["V1"] = {"battery": 90}
    plant.post("/devices/V1/free")
    plant.run(10)
    assert (plant.alarms(), plant.get("/devices/V1")["unfit"]) == ([], None)


def test_a_vehicle_that_left_its_charger_in_vain_is_sent_to_charge_again(plant):
    plant.post("/devices/V2/pause")
    plant.beats["V1"] = {"battery": 12}
    plant.run(10)
    plant.doom(Fate.FAIL, action="MOVE")
    plant.beats["V1"] = {"battery": 21}
    plant.move("C1", "B1")
    plant.run(1)
    plant.beats["V1"] = {"battery": 19}
    plant.run(30)
    assert idle_moves(plant) == [("CHARGE", "V1", "CH1")] * 2


@pytest.mark.parametrize("parking", [True, False])
def test_a_flat_vehicle_changes_places_with_a_charged_one_when_no_parking_is_free(open_plant, parking):
    site = empties(1, vehicles=(0, 3))
    find(site, "locations", "PARK2")["kind"] = "charger"
    find(site, "locations", "PARK1")["kind"] = "parking" if parking else "waypoint"
    plant = open_plant(site)
    plant.beats = {"V1": {"battery": 5}, "V2": {"battery": 100}}
    plant.run(60)
    assert idle_moves(plant) == [("PARK", "V2", "PARK1"), ("CHARGE", "V1", "PARK2")]


@pytest.mark.parametrize(("battery", "moves"), [(49, [("CHARGE", "V1", "CH1")]), (50, [])])
def test_an_idle_vehicle_charges_before_it_runs_low(plant, battery, moves):
    plant.beats["V1"] = {"battery": battery}
    plant.run(200)
    assert idle_moves(plant) == moves


def test_only_a_well_charged_vehicle_gives_its_charger_to_one_that_can_still_work(plant):
    plant.beats = {"V1": {"battery": 30}}
    plant.run(200)
    plant.beats = {"V1": {"battery": 79}, "V2": {"battery": 30}}
    plant.run(200)
    assert idle_moves(plant) == [("CHARGE", "V1", "CH1")]
    plant.beats["V1"] = {"battery": 80}
    plant.run(200)
    assert idle_moves(plant)[1:] == [("PARK", "V1", "PARK1"), ("CHARGE", "V2", "CH1")]
