from itertools import groupby

import pytest

from dispatch.assignment.rules.ageing import PASSED_OVER_TIMES, YOUNGER_BY_S
from dispatch.assignment.step_queue import PAGE
from dispatch.fleet.rules.devices import DeviceState
from dispatch.policies.base import Job
from dispatch.policies.matching import OVERTAKING_S, matching
from tests.support.sites import empties, find
from warehouse.layout import Layout, Link, Place
from wes_site.simulator.floor import Fate

AISLE = Layout(Place(str(x), "storage", x, 0, zone="LINE" if x == 99 else "") for x in range(200))


def vehicle(code, x, **more):
    return DeviceState(code, x=x, location=str(x), **more)


def busy(code, heading_to, free_in_s):
    return vehicle(code, 0, commands=1, heading_to=str(heading_to), free_in_s=free_in_s)


def chosen(fleet, *trips, floor=AISLE, more_wait=False):
    """A trip is a start and an end, and perhaps more of a job's fields."""
    jobs = [Job(0, floor[str(start)], floor[str(end)], fleet)._replace(**dict(*more)) for start, end, *more in trips]
    return [device and device.code for device in matching(jobs, floor, more_wait)]


def test_the_fleet_as_a_whole_drives_least():
    assert chosen([vehicle("A", 0), vehicle("B", 10)], (6, 50), (14, 50)) == ["A", "B"]


def test_a_wall_counts_and_so_does_a_reported_position():
    places = [Place("job", "storage", 0, 0), Place("behind", "parking", 1, 0), Place("far", "parking", 0, 20)]
    floor = Layout(
        [*places, Place("near", "parking", 0, 5)], [Link("behind", "far"), Link("far", "near"), Link("near", "job")]
    )
    fleet = [DeviceState("A", x=1, location="behind"), DeviceState("B", y=20, location="far")]
    assert chosen(fleet, ("job", "far"), floor=floor) == ["B"]
    fleet[0].x, fleet[0].y = 0, 6
    assert chosen(fleet, ("job", "far"), floor=floor) == ["A"]


def test_one_way_paths_are_measured_toward_the_job():
    places = [Place(code, "storage", 0, 0) for code in ("before", "job", "after")]
    ring = [Link("before", "job", True, 5), Link("job", "after", True, 1), Link("after", "before", True, 1)]
    fleet = [DeviceState(code, location=code) for code in ("after", "before")]
    assert chosen(fleet, ("job", "after"), floor=Layout(places, ring)) == ["before"]


@pytest.mark.parametrize(("free_in_s", "expected"), [(5, "BUSY"), (-0.1, "IDLE"), (300, "IDLE")])
def test_a_job_waits_only_for_a_vehicle_that_is_soon_free_and_on_time(free_in_s, expected):
    assert chosen([vehicle("IDLE", 150), busy("BUSY", 10, free_in_s)], (10, 20)) == [expected]


@pytest.mark.parametrize(("others_busy", "expected"), [(0, "BUSY"), (3, "IDLE")])
def test_waiting_weighs_more_in_a_fleet_that_is_nearly_full(others_busy, expected):
    fleet = [vehicle("IDLE", 25), busy("BUSY", 10, 30), *(busy(str(n), 199, 300) for n in range(others_busy))]
    assert chosen(fleet, (10, 20)) == [expected]


def test_a_job_does_not_wait_for_a_better_vehicle_if_it_is_urgent_or_other_work_would_pass_it():
    fleet = [vehicle("IDLE", 150), busy("BUSY", 10, 5)]
    assert chosen(fleet, (10, 20, {"priority": 900})) == ["IDLE"]
    assert chosen(fleet, (10, 20), more_wait=True) == ["IDLE"]
    assert chosen(fleet, (10, 20, {"priority": 1}), (150, 160)) == ["IDLE", None]


def test_where_a_job_leaves_its_vehicle_counts():
    assert chosen([vehicle("A", 100)], (99, 0), (102, 99)) == [None, "A"]


@pytest.mark.parametrize(("priority", "expected"), [(899, "NEAR"), (900, "OWN")])
def test_urgent_work_prefers_the_vehicles_of_its_zone(priority, expected):
    fleet = [vehicle("NEAR", 10), vehicle("OWN", 60, zone="LINE")]
    assert chosen(fleet, (10, 99, {"priority": priority})) == [expected]


def test_equal_jobs_go_by_age():
    assert chosen([vehicle("A", 0)], *[(10, 20)] * 4) == ["A", None, None, None]


@pytest.mark.parametrize(("older_by_s", "expected"), [(OVERTAKING_S, [None, "A"]), (OVERTAKING_S + 1, ["A", None])])
def test_a_handy_job_overtakes_only_those_of_about_its_own_age(older_by_s, expected):
    assert chosen([vehicle("A", 0)], (190, 199, {"age_s": older_by_s}), (0, 1)) == expected


def test_a_conveyor_is_filled_before_work_waits_for_it():
    belts = [DeviceState("FULL", "conveyor", commands=1), DeviceState("ROOMY", "conveyor", capacity=3, commands=1)]
    assert chosen(belts, (0, 1), (0, 1)) == ["ROOMY", "ROOMY"]


def test_it_is_the_default_and_higher_priority_goes_first(open_plant):
    plant = open_plant(empties(6))
    for n, priority in enumerate([0, 5, 0, 5, 999, 0], 1):
        plant.move(f"C{n}", f"B{n}", priority=priority)
    plant.finish()
    order = [code for (code,) in plant.sent("container_code")]
    assert order[:3] == ["C5", "C4", "C2"]
    assert order[3:] == ["C1", "C3", "C6"]


def test_work_leaves_a_stalled_vehicle_as_soon_as_that_is_late(open_plant):
    plant = open_plant(empties(2, vehicles=(1, 150)))
    plant.doom(Fate.STALL, device_code="V1")
    plant.move("C1", "B1")
    plant.settle()
    second = plant.move("C2", "B2")
    plant.run(19, step_s=10)
    assert plant.task(second)["waiting"]["detail"] == "It waits its turn on V1."
    plant.run(2)
    assert plant.sent("device_code", "container_code") == [("V1", "C1"), ("V2", "C2")]


def order(ref, container, end, priority):
    return {"ref": str(ref), "type": "move", "container_code": container, "end_point": end, "priority": priority}


def passed_over(open_plant, priority, pool):
    """C1 is far away, and a stream keeps `pool` handy tasks open. Returns when those that went before it had come."""
    vehicles = 1 + pool // 20
    site = empties(pool + 1, vehicles=range(vehicles))
    for device in site["devices"]:
        device |= {"handling_s": 30, "speed": 1 if vehicles == 1 else 1000}
    find(site, "locations", "A1")["x"] = find(site, "locations", "B1")["x"] = -500
    plant, arrivals, free = open_plant(site), {}, [f"C{n}" for n in range(2, pool + 2)]
    plant.move("C1", "B1")
    while "C1" not in (started := [code for (code,) in plant.sent("container_code")]):
        assert plant.floor.now < 6000
        for code in free:
            end = {"A": "B", "B": "A"}[plant.floor.places[code][0]] + code[1:]
            arrivals[plant.move(code, end, priority=priority)] = plant.floor.now
        done = len(plant.floor.finished)
        plant.settle()
        plant.stand_still(100)
        plant.settle()
        free = [command["container_code"] for command in plant.floor.finished[done:] if command["end_point"] != "B1"]
    return [arrivals[task] for (task,) in plant.sent("task_id")[: started.index("C1")]]


def test_no_task_is_overtaken_by_one_of_its_priority_that_came_five_minutes_later(open_plant):
    assert OVERTAKING_S / 2 < max(passed_over(open_plant, priority=0, pool=3)) <= OVERTAKING_S


@pytest.mark.parametrize("pool", [3, PAGE + 5])
def test_a_stream_of_urgent_work_passes_a_task_over_only_so_long(open_plant, pool):
    ahead = passed_over(open_plant, priority=999, pool=pool)
    runs = [len(list(run)) for is_late, run in groupby(ahead, lambda at: at > YOUNGER_BY_S) if is_late]
    # The run that makes it overdue is the last, and may end in a round that starts several vehicles.
    assert max(runs[:-1], default=0) < PASSED_OVER_TIMES + pool // 20
    assert PASSED_OVER_TIMES <= runs[-1] <= PASSED_OVER_TIMES + pool // 20


def test_urgent_work_goes_before_an_old_backlog(open_plant):
    plant = open_plant(empties(4))
    plant.silent.add("V1")
    plant.move("C1", "B1")
    plant.move("C2", "B2")
    plant.run(2 * YOUNGER_BY_S, step_s=YOUNGER_BY_S)
    plant.move("C3", "B3", priority=1)
    plant.move("C4", "B4", priority=2)
    plant.silent.clear()
    plant.finish()
    assert plant.sent("container_code")[:2] == [("C4",), ("C3",)]


def test_an_exit_that_gets_room_is_served_from_behind_pages_that_wait_for_another(open_plant):
    count = 2 * PAGE + 9
    site = empties(count)
    site["locations"].append(find(site, "locations", "OUT") | {"code": "SIDE", "capacity": 1})
    find(site, "locations", "OUT")["capacity"] = 1
    site["containers"][0]["location"], site["containers"][1]["location"] = "OUT", "SIDE"
    plant = open_plant(site)
    plant.post("/tasks", [order(n, f"C{n}", "OUT", 1 + n % 3) for n in range(4, count + 1)])
    last = plant.move("C3", "SIDE")
    plant.finish()
    assert plant.waiting(last) == ("destination_full", "full")
    plant.post("/containers/C2/remove")
    plant.floor.take_away("C2")
    plant.finish()
    assert plant.where("C3") == "SIDE"
