"""A person's corrections, where the truth does not fit the records."""

import pytest

from dispatch.models import Step
from tests.support.sites import box, empties, hall, lot
from wes_site.simulator.floor import Fate


def locate(plant, code, location, **more):
    return plant.post(f"/containers/{code}/locate", {"location": location} | more)


def test_two_swapped_containers_are_corrected_with_their_true_places(open_plant):
    plant = open_plant(hall([lot("TEA", 5)], [lot("RICE", 5)]))
    locate(plant, "C1", "A2")
    assert (plant.where("C1"), plant.where("C2"), plant.alarms()) == ("A2", None, ["container_lost"])
    locate(plant, "C2", "A1")
    assert (plant.where("C2"), plant.stock("C2"), plant.alarms()) == ("A1", {"RICE": 5}, [])


def test_a_swap_is_corrected_in_the_admin(open_plant, admin_client):
    plant = open_plant(empties(2))
    for code, location in (("C1", "A2"), ("C2", "A1")):
        admin_client.post(f"/admin/warehouse/container/{code}/do/locate/", {"location": location})
    assert (plant.where("C1"), plant.where("C2"), plant.alarms()) == ("A2", "A1", [])


def test_a_displaced_container_gets_no_task_and_serves_no_order_until_it_is_found(open_plant):
    plant = open_plant(hall([], [lot("TEA", 5)]))
    plant.order("SO-1", TEA=1)
    locate(plant, "C1", "A2")
    assert plant.refusal("/tasks", {"ref": "r", "type": "count", "container_code": "C2"}) == (409, "container_lost")
    plant.settle()
    assert (plant.outcome("SO-1"), plant.commands()) == (("SHORT", [0]), [])
    locate(plant, "C2", "A1")
    plant.move_by_hand("C1", "A2")
    plant.move_by_hand("C2", "A1")
    plant.run_until(lambda: plant.outcome("SO-1") == ("COMPLETED", [1]))


def test_a_displaced_container_that_is_written_off_leaves_no_alarm(open_plant):
    plant = open_plant(empties(2))
    locate(plant, "C1", "A2")
    plant.post("/containers/C2/remove")
    assert plant.alarms() == []


@pytest.mark.parametrize("vehicles", [(0,), (0, 1)], ids=["the other task waits", "both are under way"])
def test_swapped_containers_with_tasks_are_settled_and_go_on_from_their_true_places(open_plant, vehicles):
    plant = open_plant(empties(2, vehicles=vehicles))
    first, second = plant.move("C1", "B1"), plant.move("C2", "B2")
    plant.settle()
    plant.post(f"/tasks/{first}/settle", {"done": False, "location": "A2"})
    assert (plant.status(second), plant.alarms()) == ("EXCEPTION", ["container_lost"])
    assert plant.refusal(f"/tasks/{second}/retry") == (409, "container_lost")

    plant.post(f"/tasks/{second}/settle", {"done": False, "location": "A1"})
    plant.move_by_hand("C1", "A2")
    plant.move_by_hand("C2", "A1")
    plant.run_until(lambda: plant.status(first) == plant.status(second) == "COMPLETED")

    assert sorted(plant.sent("container_code", "start_point", actions=["MOVE"])[-2:]) == [("C1", "A2"), ("C2", "A1")]
    assert plant.alarms() == []


def test_a_full_location_with_several_places_asks_which_container_is_not_there(open_plant):
    site = empties(1)
    site["containers"] += [box("N1", "IN"), box("N2", "IN")]
    plant = open_plant(site)
    answer = plant.call("POST", "/containers/C1/locate", {"location": "IN"}).json()
    assert (answer["code"], "N1, N2" in answer["detail"], plant.where("C1")) == ("location_full", True, "A1")
    locate(plant, "C1", "IN", instead_of="N2")
    assert [plant.where(code) for code in ("C1", "N1", "N2")] == ["IN", "IN", None]


def test_a_container_found_in_a_slot_that_is_kept_for_another_sends_that_one_elsewhere(open_plant):
    plant = open_plant(hall([lot("TEA", 5)], []))
    plant.order("SO-1", TEA=1)
    plant.run_until(lambda: plant.where("C1") == "V1", step_s=1)
    locate(plant, "C2", "A1")
    plant.move_by_hand("C2", "A1")
    plant.finish()
    assert (plant.outcome("SO-1")[0], plant.where("C2"), plant.where("C1")) == ("COMPLETED", "A1", "A2")


def test_a_place_that_a_load_is_heading_for_names_that_load(open_plant):
    plant = open_plant(empties(2))
    plant.move("C1", "B1")
    plant.settle()
    assert "C1 is on its way to B1" in plant.call("POST", "/containers/C2/locate", {"location": "B1"}).json()["detail"]
    assert plant.where("C2") == "A2"


def test_an_answer_names_its_step_and_attempt(open_plant):
    plant = open_plant(empties(1))
    plant.doom(Fate.FAIL_LOADED, action="MOVE")
    task = plant.move("C1", "B1")
    plant.run_until(plant.alarms)
    answer = {"done": False, "on_device": True, "seq_no": 1, "retry_count": 0}
    plant.post(f"/tasks/{task}/settle", answer)
    assert plant.refusal(f"/tasks/{task}/settle", answer) == (409, "changed_meanwhile")


def test_a_settled_step_is_not_credited_to_its_device(open_plant):
    plant = open_plant(empties(1))
    plant.doom(Fate.FAIL_LOADED, action="MOVE")
    task = plant.move("C1", "B1")
    plant.run_until(plant.alarms)
    plant.post(f"/tasks/{task}/settle", {"done": True})
    assert (plant.events("task.step_finished")[0]["device_code"], Step.objects.get().device_id) == (None, None)


@pytest.mark.parametrize("way", ["api", "controller"])
def test_a_held_container_that_is_reported_gone_leaves_with_an_alarm(open_plant, way):
    plant = open_plant(empties(1))
    plant.move("C1", "OUT", kind="outbound")
    plant.finish()
    plant.post("/containers/C1/hold", {"reason": "Recall"})
    if way == "api":
        plant.post("/containers/C1/remove")
    else:
        plant.post("/reports", {"reports": [{"device_code": "V1", "type": "removed", "container_code": "C1"}]})
    plant.settle()
    (alarm,) = plant.all("/alarms?open=true")
    assert (alarm["kind"], "Recall" in alarm["message"], plant.where("C1")) == ("held_container_left", True, None)
