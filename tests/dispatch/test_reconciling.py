import pytest

from dispatch.fleet.rules.reconciling import says_destination_is_occupied, says_source_is_empty
from tests.support.sites import empties, hall, lot
from wes_site.simulator.floor import Fate


def test_a_vehicle_that_has_forgotten_its_step_gets_a_cancel_and_the_task_returns_to_the_pool(open_plant):
    plant = open_plant(empties(1, vehicles=(0, 30)))
    task = plant.move("C1", "B1")
    plant.run(2)
    plant.floor.reboot(plant.floor.machines["V1"])
    plant.run(3)
    assert plant.commands("CANCEL") == []
    plant.run(4)
    assert plant.sent("action", "device_code") == [("MOVE", "V1"), ("CANCEL", "V1"), ("MOVE", "V2")]
    plant.finish()
    assert (plant.task(task)["retry_count"], plant.all("/alarms")) == (1, [])


def test_a_vehicle_that_reboots_with_its_load_is_not_replaced(open_plant):
    plant = open_plant(empties(1, vehicles=(0, 30)))
    plant.move("C1", "B1")
    plant.run(15)
    plant.floor.reboot(plant.floor.machines["V1"])
    plant.run(20)
    assert (plant.alarms(), plant.where("C1"), len(plant.legs())) == (["load_on_device"], "V1", 1)


def test_a_heartbeat_that_leaves_its_work_out_proves_nothing(open_plant):
    plant = open_plant(empties(1))
    plant.doom(Fate.STALL)
    plant.move("C1", "B1")
    plant.settle()
    plant.silent.add("V1")
    for _second in range(20):
        plant.post("/reports", {"reports": [{"device_code": "V1", "type": "heartbeat"}]})
        plant.run(1)
    assert plant.commands("CANCEL") == []


def test_what_a_heartbeat_makes_certain_is_recorded_without_its_reports(open_plant):
    plant = open_plant(empties(1))
    plant.reports_arrive = False
    plant.wire.acknowledges = lambda command: False
    task = plant.move("C1", "B1")
    plant.run(15)
    assert (plant.status(task), plant.where("C1"), len(plant.wire.sent)) == ("EXECUTING", "V1", 1)


@pytest.mark.parametrize("beat", [{"holding": "C1"}, {"working_on": "42"}])
def test_a_lasting_difference_raises_an_alarm_that_closes_by_itself(open_plant, beat):
    plant = open_plant(empties(1))
    plant.beats["V1"] = beat
    plant.run(5)
    assert plant.alarms() == []
    plant.run(10)
    assert (plant.alarms(), plant.where("C1")) == (["device_disagrees"], "A1")
    plant.beats.clear()
    plant.run(2)
    assert plant.alarms() == []


def test_no_drop_goes_to_a_vehicle_that_no_longer_has_its_load(open_plant):
    plant = open_plant(empties(1))
    plant.doom(Fate.FAIL_LOADED)
    task = plant.move("C1", "B1")
    plant.finish()
    plant.beats["V1"] = {"holding": None}
    plant.run(2)
    plant.post(f"/tasks/{task}/retry")
    plant.run(15)
    assert (plant.commands("DROP"), plant.alarms()) == ([], ["device_disagrees"])
    plant.post("/containers/C1/locate", {"location": "B1"})
    plant.run(2)
    assert (plant.status(task), plant.alarms()) == ("COMPLETED", [])


def test_an_empty_source_blocks_the_slot_and_the_order_takes_other_stock(open_plant):
    plant = open_plant(hall([lot("TEA", 5)], [lot("TEA", 5, day=2)]))
    plant.floor.standing["A1"].clear()
    del plant.floor.places["C1"]
    plant.order("SO-1", TEA=2)
    plant.run(200)
    (block,) = plant.all("/blocks")
    assert (block["location"], block["awaits_check"], plant.outcome("SO-1")) == ("A1", True, ("COMPLETED", [2]))
    assert sorted(plant.alarms()) == ["location_check", "source_empty"]
    plant.post("/containers/C1/remove")
    plant.call("DELETE", f"/blocks/{block['id']}")
    assert (plant.alarms(), [task["status"] for task in plant.all("/tasks")]) == ([], ["CANCELED", "COMPLETED"])


def test_an_occupied_destination_is_blocked_and_a_put_away_goes_elsewhere(open_plant):
    site = empties(2)
    site["containers"][0]["location"] = "IN"
    plant = open_plant(site)
    plant.floor.put("STRANGER", "B1")
    task = plant.move("C1", kind="inbound")
    plant.run(100)
    assert ([block["location"] for block in plant.all("/blocks")], plant.where("C1")) == (["B1"], "V1")
    plant.post(f"/tasks/{task}/retry")
    plant.run(100)
    assert (plant.where("C1"), plant.alarms()) == ("B2", ["location_check"])


@pytest.mark.parametrize(
    ("reason", "meaning"),
    [
        *((reason, (True, False)) for reason in ("source_empty", "EMPTY_SOURCE", "The slot is empty")),
        *((reason, (False, True)) for reason in ("destination_occupied", "occupied", "Destination full")),
        *((reason, (False, False)) for reason in ("battery empty", "aisle occupied", "slot", "")),
    ],
)
def test_the_two_reasons_that_block_a_location(reason, meaning):
    assert (says_source_is_empty(reason), says_destination_is_occupied(reason)) == meaning
