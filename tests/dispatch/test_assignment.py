import pytest

from dispatch.assignment.step_queue import PAGE
from dispatch.fleet.rules.devices import DeviceState
from dispatch.policies.base import Job
from dispatch.policies.weighted import score
from tests.support.sites import box, empties, find, place
from warehouse.layout import Place


@pytest.mark.parametrize(
    ("priority", "vehicle_zone", "end_zone", "expected"),
    [(899, "LINE", "LINE", -23.5), (900, "LINE", "LINE", 26.5), (900, "BULK", "LINE", -23.5), (900, "", "", -23.5)],
)
def test_the_weighted_score(priority, vehicle_zone, end_zone, expected):
    job = Job(priority, Place("A", "storage", 3, 4), Place("B", "storage", 9, 9, zone=end_zone), [])
    assert score(DeviceState("V", zone=vehicle_zone), job, tasks=2) == expected


def test_a_move_runs_through_its_states_on_the_nearest_vehicle(open_plant):
    plant = open_plant(empties(1, vehicles=(30, 2)))
    task = plant.move("C1", "B1")
    plant.finish()
    assert plant.commands() == [
        {"msg_id": plant.commands()[0]["msg_id"], "action": "MOVE", "device_code": "V2", "device_type": "agv"}
        | {"task_id": task, "seq_no": 1, "container_code": "C1", "start_point": "A1", "end_point": "B1"}
    ]
    assert plant.history(task) == ["POOLED", "DISPATCHED", "EXECUTING", "COMPLETED"]


def test_a_heartbeats_position_counts_for_distance(open_plant):
    plant = open_plant(empties(1, vehicles=(30, 2)))
    plant.beats["V1"] = {"x": 1, "y": 9}
    plant.move("C1", "B1")
    plant.settle()
    assert plant.sent("device_code") == [("V1",)]


@pytest.mark.parametrize(
    ("beat", "cause"),
    [
        ({"battery": 19.9}, "low_battery"),
        ({"fault": "E17"}, "faulted"),
        ({"holding": "STRAY"}, "device_tied_up"),
        ({"working_on": "12"}, "device_tied_up"),
    ],
)
def test_an_unfit_vehicle_gets_no_work_until_it_is_fit(open_plant, beat, cause):
    plant = open_plant(empties(1))
    plant.beats["V1"] = beat
    task = plant.move("C1", "B1")
    plant.run(3)
    assert (plant.waiting(task), plant.commands()) == (("no_device", cause), [])
    plant.beats["V1"] = {"battery": 20}
    plant.finish()
    assert (plant.status(task), plant.alarms()) == ("COMPLETED", [])


def test_a_vehicle_is_offline_before_its_first_heartbeat_and_after_its_last(open_plant):
    plant = open_plant(empties(2))
    plant.silent.add("V1")
    first = plant.move("C1", "B1")
    plant.run(2)
    assert (plant.waiting(first), plant.alarms()) == (("no_device", "offline"), [])
    plant.silent.clear()
    plant.finish()
    plant.silent.add("V1")
    plant.run(11)
    second = plant.move("C2", "B2")
    plant.settle()
    assert (plant.waiting(second), plant.alarms()) == (("no_device", "offline"), ["device_offline"])


def test_tasks_go_by_priority_and_then_age(open_plant):
    plant = open_plant(empties(6, policy="weighted"))
    for n, priority in enumerate([0, 5, 0, 5, 999], 1):
        plant.move(f"C{n}", f"B{n}", priority=priority)
    plant.settle()
    plant.move("C6", "B6", priority=6)
    plant.finish()
    assert [code for (code,) in plant.sent("container_code")] == ["C5", "C6", "C2", "C4", "C1", "C3"]


def test_a_step_waits_its_turn_on_a_busy_vehicle_that_scores_best(open_plant):
    site = empties(2, vehicles=(1, 40), policy="weighted")
    find(site, "locations", "B1")["x"] = 200
    plant = open_plant(site)
    plant.move("C1", "B1")
    second = plant.move("C2", "B2")
    plant.settle()
    assert plant.task(second)["waiting"]["detail"] == "It waits its turn on V1."
    plant.finish()
    assert plant.sent("device_code") == [("V1",), ("V1",)]


def test_a_queued_step_moves_on_when_its_vehicle_is_paused(open_plant):
    plant = open_plant(empties(2, vehicles=(1, 40), policy="weighted"))
    plant.move("C1", "B1")
    second = plant.move("C2", "B2")
    plant.settle()
    plant.post("/devices/V1/pause")
    plant.finish()
    assert (plant.sent("device_code"), plant.task(second)["retry_count"]) == ([("V1",), ("V2",)], 0)


def test_a_vehicle_that_comes_online_late_shares_the_backlog(open_plant):
    plant = open_plant(empties(12, vehicles=(1, 2)))
    plant.silent.add("V2")
    for n in range(1, 13):
        plant.move(f"C{n}", f"B{n}")
    plant.settle()
    plant.silent.clear()
    plant.finish()
    assert plant.sent("device_code").count(("V2",)) >= 5


@pytest.mark.parametrize(("capacity", "admitted"), [(1, 1), (3, 3), (10, 9)])
def test_no_more_goes_to_a_location_than_it_takes(open_plant, capacity, admitted):
    site = empties(11, vehicles=range(11))
    find(site, "locations", "OUT")["capacity"] = capacity
    plant = open_plant(site)
    tasks = [plant.move(f"C{n}", "OUT", "outbound") for n in range(1, 12)]
    plant.finish()
    assert [plant.waiting(task) for task in tasks] == [None] * admitted + [("destination_full", "full")] * (
        11 - admitted
    )
    plant.post("/containers/C1/remove")
    plant.floor.take_away("C1")
    plant.finish()
    assert len(plant.all("/tasks?status=COMPLETED")) == admitted + 1


def test_the_last_place_goes_to_the_urgent_task_even_if_another_was_queued_for_it(open_plant):
    site = empties(3)
    find(site, "locations", "OUT")["capacity"] = 1
    plant = open_plant(site)
    plant.move("C1", "B1")
    plant.move("C2", "OUT")
    plant.settle()
    plant.move("C3", "OUT", priority=1)
    plant.finish()
    assert plant.floor.standing["OUT"] == ["C3"]


@pytest.mark.parametrize("stuck_end", ["A1", "FAR"])
def test_pages_of_stuck_tasks_do_not_hold_up_one_that_can_start(open_plant, stuck_end):
    count = 2 * PAGE + 10
    site = empties(count)
    site["locations"].append(place("FAR", "exit", 0, level=1))
    plant = open_plant(site)
    stuck = [
        {"ref": str(n), "type": "move", "container_code": f"C{n}", "end_point": stuck_end} for n in range(2, count)
    ]
    plant.post("/tasks", [body | {"priority": 9} for body in stuck])
    plant.settle()
    free = plant.move(f"C{count}", "B1")
    plant.finish()
    assert plant.status(free) == "COMPLETED"
    assert all(task["waiting"] for task in plant.all("/tasks?status=POOLED"))


def test_every_task_of_a_long_backlog_says_why_it_waits(open_plant):
    plant = open_plant(empties(PAGE + 20))
    bodies = [
        {"ref": str(n), "type": "move", "container_code": f"C{n}", "end_point": f"B{n}"} for n in range(1, PAGE + 21)
    ]
    plant.post("/tasks", bodies)
    plant.settle()
    assert [task["waiting"]["reason"] for task in plant.all("/tasks?status=POOLED")] == ["no_device"] * (PAGE + 19)


def test_with_paths_only_a_vehicle_that_can_reach_the_container_is_sent(open_plant):
    site = empties(2, vehicles=(1, 50))
    site["paths"] = [{"from": "PARK2", "to": "A1"}, {"from": "A1", "to": "B1"}, {"from": "A2", "to": "B2"}]
    plant = open_plant(site)
    plant.move("C1", "B1")
    cut_off = plant.move("C2", "B2")
    plant.finish()
    assert (plant.sent("device_code"), plant.waiting(cut_off)) == ([("V2",)], ("no_route", "no_vehicle_reaches"))


def test_a_disabled_destination_takes_nothing(open_plant):
    site = empties(1)
    find(site, "locations", "B1")["enabled"] = False
    plant = open_plant(site)
    task = plant.move("C1", "B1")
    plant.finish()
    assert plant.waiting(task) == ("blocked", "disabled")


def test_arrivals_are_put_away_in_the_nearest_free_slots(open_plant):
    plant = open_plant(empties(3, vehicles=(0, 1)))
    for code in ("N1", "N2"):
        plant.post("/containers", box(code, "IN"))
        plant.floor.put(code, "IN")
    tasks = [plant.move(code, kind="inbound") for code in ("N1", "N2")]
    plant.finish()
    assert [plant.task(task)["end_point"] for task in tasks] == [plant.where("N1"), plant.where("N2")] == ["B1", "B2"]


def test_a_put_away_leaves_the_slot_that_another_task_names(open_plant):
    plant = open_plant(empties(2))
    plant.post("/containers", box("N1", "IN"))
    plant.floor.put("N1", "IN")
    plant.move("N1", kind="inbound")
    plant.move("C1", "B1")
    plant.finish()
    assert (plant.where("N1"), plant.where("C1")) == ("B2", "B1")


def test_a_put_away_waits_for_a_slot(open_plant):
    site = empties(1)
    site["containers"] += [box("C2", "B1"), box("N1", "IN")]
    plant = open_plant(site)
    task = plant.move("N1", kind="inbound")
    plant.finish()
    assert plant.waiting(task) == ("destination_full", "no_slot")
    plant.move("C2", "OUT", "outbound")
    plant.finish()
    assert plant.where("N1") == "B1"


def test_a_held_container_is_not_shipped(open_plant):
    plant = open_plant(empties(1))
    plant.post("/containers/C1/hold")
    task = plant.move("C1", "OUT", "outbound")
    plant.finish()
    assert plant.waiting(task) == ("blocked", "held")
    plant.post("/containers/C1/release")
    plant.finish()
    assert plant.where("C1") == "OUT"


def test_a_container_held_on_its_way_out_raises_an_alarm_at_the_exit(open_plant):
    plant = open_plant(empties(1))
    plant.move("C1", "OUT", "outbound")
    plant.run_until(lambda: plant.where("C1") == "V1")
    plant.post("/containers/C1/hold")
    plant.finish()
    (alarm,) = plant.all("/alarms?open=true")
    assert alarm["kind"] == "held_at_exit"
    plant.post(f"/alarms/{alarm['alarm_id']}/acknowledge")
    assert plant.alarms() == []


def test_a_paused_site_sends_nothing_new_and_still_applies_reports(open_plant):
    plant = open_plant(empties(2))
    running = plant.move("C1", "B1")
    plant.settle()
    plant.post("/site/pause")
    held = plant.move("C2", "B2")
    plant.restart()
    plant.finish()
    assert (plant.status(running), plant.waiting(held)) == ("COMPLETED", ("paused", "site_paused"))
    plant.post("/site/resume")
    plant.finish()
    assert plant.status(held) == "COMPLETED"
