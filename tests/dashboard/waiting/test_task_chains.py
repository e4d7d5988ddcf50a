import pytest

from dispatch.assignment.rules.waits import Cause
from dispatch.models import Step
from tests.dashboard.waiting.support import actions, root, steps, why
from tests.support.sites import bury, device, empties, find, place, tower
from wes_site.dashboard.waiting.chains.tasks import WAITS
from wes_site.setup.site.loading import load_site
from wes_site.simulator.floor import Fate


def chain_of(plant, task):
    plant.run(1)
    return why(plant, f"tasks/{task}")


def completes(plant, task):
    plant.run_until(lambda: plant.status(task) == "COMPLETED")


def test_every_cause_has_its_own_lead():
    assert set(WAITS) == set(Cause)


def test_every_cause_gives_a_chain_even_when_its_subject_has_gone(open_plant):
    plant = open_plant(empties(1))
    task = plant.move("C1", "B1")
    for cause in Cause:
        for subject in ("V1", "B1", "C1", "GONE"):
            Step.objects.update(waiting_cause=cause, waiting_for=subject)
            chain = why(plant, f"tasks/{task}")
            assert chain["links"][0]["cause"] == cause and "%" not in str([link["text"] for link in chain["links"]])
            assert actions(chain) or not chain["needs_person"]


@pytest.mark.parametrize(
    ("path", "body", "cause", "action"),
    [
        ("/site/pause", {}, "site_paused", "resume-site"),
        ("/devices/V1/pause", {}, "device_held", "resume-device"),
        ("/blocks", {"location": "OUT", "reason": "Spill"}, "blocked", "lift-block"),
        ("/blocks", {"zone": "north"}, "blocked", "lift-block"),
        ("/containers/C1/hold", {"reason": "Damp"}, "held", "release-container"),
    ],
)
def test_the_fix_at_the_root_lets_the_task_go_on(open_plant, desk, path, body, cause, action):
    site = empties(1)
    find(site, "locations", "A1")["zone"] = "north"
    plant = open_plant(site)
    task = plant.move("C1", "OUT", "outbound")
    plant.post(path, body)
    chain = chain_of(plant, task)
    assert (root(chain)[2], actions(chain), chain["needs_person"]) == (cause, [action], True)
    assert body.get("reason", "") in chain["links"][-1]["text"]
    desk.fix(chain, action)
    completes(plant, task)
    assert plant.get(f"/waiting/tasks/{task}") == {"chains": []}


def test_a_disabled_location_is_enabled_and_keeps_its_settings(open_plant, desk):
    site = empties(1)
    plant = open_plant(site)
    task = plant.move("C1", "OUT", "outbound")
    find(site, "locations", "OUT")["enabled"] = False
    load_site(site)
    desk.fix(chain_of(plant, task), "enable-location")
    completes(plant, task)
    assert plant.get("/locations/OUT")["capacity"] == 5


def test_of_several_blocks_it_names_the_one_with_no_detour(open_plant, desk):
    site = empties(1)
    site["locations"] += [place(code, "waypoint", n, 15) for n, code in enumerate(["SHORT", "LONG", "GATE"])]
    ways = ["PARK1 A1", "A1 SHORT", "A1 LONG", "SHORT GATE", "LONG GATE", "GATE B1"]
    site["paths"] = [{"from": a, "to": b, "length": 9 if "LONG" in (a, b) else 1} for a, b in map(str.split, ways)]
    plant = open_plant(site)
    for block in ({"location": "SHORT"}, {"location": "IN"}, {"path_from": "GATE", "path_to": "B1"}):
        plant.post("/blocks", block)
    chain = chain_of(plant, task := plant.move("C1", "B1"))
    assert steps(chain) == [("task", "way_blocked"), ("block", "blocked")]
    assert "B1 ↔ GATE" in chain["links"][-1]["text"]
    desk.fix(chain, "lift-block")
    completes(plant, task)


def test_a_full_exit_offers_to_mark_its_containers_as_taken(open_plant, desk):
    site = empties(2)
    find(site, "locations", "OUT")["capacity"] = 1
    plant = open_plant(site)
    completes(plant, plant.move("C1", "OUT", "outbound"))
    chain = chain_of(plant, task := plant.move("C2", "OUT", "outbound"))
    assert root(chain) == ("location", "OUT", "full")
    desk.fix(chain, "remove-container")
    plant.floor.take_away("C1")
    completes(plant, task)


def test_a_taken_slot_leads_through_its_occupant_to_what_holds_that_up(open_plant):
    plant = open_plant(empties(2))
    first, second = plant.move("C1", "A2"), plant.move("C2", "OUT", "outbound")
    plant.post("/containers/C2/hold")
    chain = chain_of(plant, first)
    assert [link["code"] for link in chain["links"]] == [first, "A2", "C2", second, "C2"]
    assert root(chain) == ("hold", "C2", "held")


def test_tasks_that_need_each_others_slots_are_one_circle(open_plant, desk):
    site = empties(2)
    site["locations"] = [one for one in site["locations"] if not one["code"].startswith("B")]
    plant = open_plant(site)
    tasks = [plant.move("C1", "A2"), plant.move("C2", "A1")]
    chains = [chain_of(plant, task) for task in tasks]
    assert {root(chain) for chain in chains} == {("circle", tasks[0], "circle")}
    assert [group["size"] for group in plant.get("/waiting")["results"]] == [2]
    desk.fix(chains[0], "cancel-task")
    assert root(chain_of(plant, tasks[1])) == ("container", "C1", "standing")


def test_a_buried_container_with_nowhere_to_dig_to_needs_a_slot(open_plant):
    site = bury(empties(2), A1="A2")
    site["locations"] = [one for one in site["locations"] if not one["code"].startswith("B")]
    plant = open_plant(site)
    assert root(chain_of(plant, plant.move("C1", "OUT", "outbound"))) == ("storage", None, "no_slot")


@pytest.mark.parametrize(("beat", "cause"), [({"fault": "E42"}, "faulted"), ({"battery": 5}, "low_battery")])
def test_an_unfit_vehicle_is_the_root(open_plant, beat, cause):
    plant = open_plant(empties(1))
    plant.beats["V1"] = beat
    chain = chain_of(plant, plant.move("C1", "B1"))
    assert (root(chain), chain["needs_person"]) == (("device", "V1", cause), True)


def test_a_silent_vehicle_is_the_root_until_its_whole_controller_is_silent(open_plant):
    plant = open_plant(tower([]))
    plant.silent = {"SHUTTLE"}
    task = plant.move("C1", "OUT", "outbound")
    assert root(chain_of(plant, task)) == ("device", "SHUTTLE", "offline")
    plant.silent = set(plant.floor.machines)
    plant.run(15, step_s=5)
    assert root(chain_of(plant, task)) == ("controller", "wcs", "controller_silent")


def test_what_the_site_lacks_leads_to_its_set_up(open_plant, desk):
    site = empties(1) | {"devices": [device("H1", "handheld", serves=["ST1"])]}
    plant = open_plant(site)
    chain = chain_of(plant, plant.move("C1", "B1"))
    assert root(chain)[2] == "no_vehicle"
    assert "Add device" in desk.text(chain["links"][-1]["fixes"][0]["url"])


def test_work_behind_a_failed_task_leads_to_it_and_retry_frees_both(open_plant, desk):
    site = empties(2)

    plant = open_plant(site)
    plant.doom(Fate.FAIL_LOADED, action="MOVE", container_code="C1")
    failing = plant.move("C1", "B1")
    plant.run_until(lambda: plant.status(failing) == "EXCEPTION")
    chain = chain_of(plant, behind := plant.move("C2", "B2"))
    assert root(chain) == ("task", failing, "load_on_device")
    assert actions(chain) == ["retry-task", "settle-task", "cancel-task"]
    desk.fix(chain, "retry-task")
    completes(plant, behind)


def test_a_suspended_task_offers_to_resume(open_plant, desk):
    plant = open_plant(tower([]))
    task = plant.move("C1", "OUT", "outbound")
    plant.run(1)
    plant.post(f"/tasks/{task}/suspend")
    plant.run_until(lambda: plant.status(task) == "SUSPENDED")
    desk.fix(chain_of(plant, task), "resume-task")
    completes(plant, task)


def test_work_under_way_does_not_wait_and_a_queue_needs_nobody(open_plant):
    plant = open_plant(empties(2))
    tasks = [plant.move("C1", "B1"), plant.move("C2", "B2")]
    chains = [chain_of(plant, task) for task in tasks]
    assert [(chain["waits"], chain["needs_person"]) for chain in chains] == [(False, False), (True, False)]
    assert [group["work"]["task"] for group in plant.get("/waiting")["results"]] == [tasks[1:]]


def test_a_backlog_that_dispatch_calls_busy_still_leads_to_the_stopped_vehicle(open_plant):
    site = empties(8)
    site["locations"] += [place(f"IN{n}", "entry", n, 31) for n in range(8)]
    for n, container in enumerate(site["containers"]):
        container["location"] = f"IN{n}"
    plant = open_plant(site)
    plant.post("/devices/V1/pause")
    tasks = [plant.move(container["code"], kind="inbound") for container in site["containers"]]
    plant.run(1)
    assert plant.waiting(tasks[-1]) == ("no_device", "all_busy")
    assert [(group["cause"]["code"], group["size"]) for group in plant.get("/waiting")["results"]] == [("V1", 8)]


def test_a_task_that_a_vehicle_gave_up_empty_handed_is_not_blamed_for_its_queue(open_plant):
    plant = open_plant(empties(3, policy="weighted"))
    plant.doom(Fate.FAIL, container_code="C1")
    failed = plant.move("C1", "B1")
    plant.run_until(lambda: plant.alarms() == ["retry_limit"])
    tasks = [plant.move("C2", "B2"), plant.move("C3", "B3")]
    plant.run_until(lambda: plant.waiting(tasks[1]) == ("no_device", "queued"), step_s=1)
    assert root(why(plant, f"tasks/{tasks[1]}")) == ("fleet", None, "all_busy")
    assert root(why(plant, f"tasks/{failed}")) == ("task", failed, "retry_limit")
