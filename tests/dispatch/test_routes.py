import pytest

from dispatch.tasks.exits import load_rules
from tests.support.sites import box, device, empties, find, lot, place, tower
from warehouse.models import Claim
from wes_site.simulator.floor import Fate

WAY_OUT = [("SHUTTLE", "C1", "L1-1"), ("LIFT1", "C1", "L1-0"), ("V1", "C1", "INFEED"), ("BELT", "C1", "OUT")]


def test_a_task_is_planned_into_legs_that_get_their_devices_when_they_are_due(open_plant):
    plant = open_plant(tower([]))
    task = plant.move("C1", "OUT", "outbound")
    plant.settle()
    steps = [(step["action"], step["device_type"], step["device_code"]) for step in plant.task(task)["steps"]]
    assert steps == [
        ("MOVE", "agv", "SHUTTLE"),
        ("LIFT", "lift", None),
        ("MOVE", "agv", None),
        ("MOVE", "conveyor", None),
    ]
    plant.finish()
    assert (plant.legs(), plant.sent("seq_no", actions=["MOVE", "LIFT"])) == (WAY_OUT, [(1,), (2,), (3,), (4,)])
    assert plant.history(task) == ["POOLED", "DISPATCHED", "EXECUTING", "COMPLETED"]


def test_a_conveyor_does_not_run_backwards(open_plant):
    site = tower([])
    site["containers"][0]["location"] = "OUT"
    plant = open_plant(site)
    task = plant.move("C1", "G1")
    plant.finish()
    assert plant.waiting(task) == ("no_route", "no_way")


@pytest.mark.parametrize(("belt_speed", "carrier"), [(0.1, "V1"), (5, "BELT")])
def test_the_cheaper_of_two_routes_is_taken(open_plant, belt_speed, carrier):
    site = empties(1) | {"containers": [box("C1", "IN")]}
    site["devices"].append(device("BELT", "conveyor", serves=["IN", "OUT"], speed=belt_speed))
    plant = open_plant(site)
    plant.move("C1", "OUT")
    plant.finish()
    assert plant.legs() == [(carrier, "C1", "OUT")]


@pytest.mark.parametrize("obstacle", ["offline", "blocked", "occupied"])
def test_the_second_lift_is_used_when_the_first_cannot_be(open_plant, obstacle):
    site = tower([], lifts=2)
    if obstacle == "occupied":
        site["containers"].append(box("SQUATTER", "L1-0"))
    plant = open_plant(site)
    if obstacle == "offline":
        plant.silent.add("LIFT1")
    if obstacle == "blocked":
        plant.post("/blocks", {"location": "L1-0"})
    plant.move("C1", "G1")
    plant.finish()
    assert plant.sent("device_code", actions=["LIFT"]) == [("LIFT2",)]


def test_a_task_stays_in_the_pool_until_every_buffer_on_its_route_has_room(open_plant):
    site = tower([])
    site["containers"].append(box("SQUATTER", "INFEED"))
    plant = open_plant(site)
    task = plant.move("C1", "OUT")
    plant.finish()
    assert (plant.task(task)["waiting"]["detail"], plant.commands()) == (
        "INFEED has no room, counting what is on its way.",
        [],
    )
    plant.move("SQUATTER", "G1")
    plant.finish()
    assert plant.status(task) == "COMPLETED"


def test_a_conveyor_carries_as_many_at_once_as_it_may(open_plant):
    site = empties(4, vehicles=range(4))
    find(site, "locations", "OUT").update(level=-1, capacity=10)
    site["locations"].append(place("INFEED", "transfer", 0, 12, capacity=4))
    site["devices"].append(device("BELT", "conveyor", serves=["INFEED", "OUT"], capacity=3, speed=0.3))
    plant = open_plant(site)
    for n in range(1, 5):
        plant.move(f"C{n}", "OUT")
    plant.run(60)
    assert len(plant.floor.machines["BELT"].cargo) == 3
    plant.finish()
    assert len(plant.floor.standing["OUT"]) == 4


def test_opposite_flows_through_one_lift_keep_moving(open_plant):
    site = tower(*[[]] * 6, vehicles=(0, 1, 2))
    for n in (4, 5, 6):
        find(site, "containers", f"C{n}")["location"] = f"G{n}"
    plant = open_plant(site)
    for n in (1, 4, 2, 5, 3, 6):
        plant.move(f"C{n}", f"G{n}" if n < 4 else f"U{n}")
    plant.finish()
    assert [code for (code,) in plant.sent("container_code", actions=["LIFT"])] == ["C1", "C4", "C2", "C5", "C3", "C6"]
    assert len(plant.all("/tasks?status=COMPLETED")) == 6


@pytest.mark.parametrize("count", [2, 3])
def test_containers_that_need_each_others_places_go_through_a_free_slot(open_plant, count):
    plant = open_plant(empties(count))
    for n in range(1, count + 1):
        plant.move(f"C{n}", f"A{n % count + 1}")
    plant.finish()
    assert [plant.where(f"C{n}") for n in range(1, count + 1)] == [f"A{n % count + 1}" for n in range(1, count + 1)]
    assert len(plant.legs()) == count + 1


def test_two_containers_facing_each_other_across_a_lift_both_get_through(open_plant):
    site = tower([], [])
    site["containers"] = [box("C1", "L1-1"), box("C2", "L1-0")]
    plant = open_plant(site)
    plant.move("C1", "G1")
    plant.move("C2", "U2")
    plant.finish()
    assert (plant.where("C1"), plant.where("C2")) == ("G1", "U2")


def test_a_container_that_is_stuck_on_a_transfer_point_makes_way(open_plant):
    plant = open_plant(tower([], []))
    stuck = plant.move("C1", "OUT")
    plant.run_until(lambda: plant.where("C1") == "LIFT1", step_s=1)
    plant.post("/containers/C1/hold")
    plant.move("C2", "G2")
    plant.finish()
    assert (plant.where("C2"), plant.where("C1"), plant.waiting(stuck)) == ("G2", "G1", ("blocked", "held"))
    plant.post("/containers/C1/release")
    plant.finish()
    assert plant.where("C1") == "OUT"


def test_a_container_that_made_way_keeps_no_place_on_its_old_route(open_plant):
    plant = open_plant(tower([], []))
    plant.move("C1", "OUT")
    plant.run_until(lambda: plant.where("C1") == "SHUTTLE", step_s=1)
    plant.post("/containers/C1/hold")
    other = plant.move("C2", "OUT")
    plant.run_until(lambda: plant.status(other) == "COMPLETED")
    assert plant.where("C1") in ("U1", "SPARE")
    assert not Claim.objects.exists()


def test_orders_counts_and_put_aways_work_across_levels(open_plant):
    site = tower([lot("TEA", 5)], [lot("OIL", 5)])
    site["containers"] += [box("X1", "G1"), box("X2", "G2"), box("NEW", "IN")]
    plant = open_plant(site)
    plant.floor.stock["C2"]["OIL", ""] = 4
    plant.order("SO-1", TEA=2)
    plant.move("C2", kind="count")
    plant.move("NEW", kind="inbound")
    plant.finish()
    assert (plant.outcome("SO-1"), plant.stock("C2")) == (("COMPLETED", [2]), {"OIL": 4})
    assert [plant.where(code) for code in ("C1", "C2", "NEW")] == ["U1", "U2", "SPARE"]


def test_a_count_covers_what_was_added_on_the_way(open_plant):
    plant = open_plant(tower([lot("TEA", 5)]))
    plant.move("C1", kind="count")
    plant.run(5)
    plant.post("/containers/C1/adjust", {"ref": "r", "sku": "OIL", "delta": 3, "reason": "a guess"})
    plant.finish()
    assert (plant.sent("sku", actions=["COUNT"]), plant.stock("C1")) == ([("OIL",), ("OIL",), ("TEA",)], {"TEA": 5})


def test_work_for_a_full_exit_goes_to_another_of_its_rule(open_plant):
    site = empties(4)
    for location in site["locations"]:
        location["roadway"] = "GW1"
    site["locations"].append(place("SMALL", "exit", 0, 45))
    plant = open_plant(site)
    load_rules({"GW": {"SMALL": 1, "OUT": 1}})
    tasks = [plant.move(f"C{n}", kind="outbound") for n in range(1, 5)]
    plant.finish()
    assert [plant.task(task)["end_point"] for task in tasks] == ["SMALL", "OUT", "OUT", "OUT"]
    assert [event["task_id"] for event in plant.events("task.rerouted")] == [tasks[2]]


def test_nothing_follows_a_failed_leg_until_a_retry_drops_the_load(open_plant):
    plant = open_plant(tower([]))
    plant.doom(Fate.FAIL_LOADED, action="LIFT")
    task = plant.move("C1", "OUT")
    plant.run(300, step_s=10)
    assert (plant.legs(), plant.where("C1"), plant.alarms()) == (WAY_OUT[:2], "LIFT1", ["load_on_device"])
    plant.post(f"/tasks/{task}/retry")
    plant.finish()
    assert (plant.legs()[2:], plant.sent("device_code", actions=["DROP"])) == (WAY_OUT[1:], [("LIFT1",)])


@pytest.mark.parametrize("fate", [Fate.FAIL, Fate.FAIL_LOADED, Fate.STALL, Fate.STALL_LOADED])
def test_a_conveyor_step_that_fails_or_is_cancelled_goes_to_a_person(open_plant, fate):
    plant = open_plant(tower([]))
    plant.doom(fate, device_code="BELT")
    task = plant.move("C1", "OUT")
    plant.run(600, step_s=15)
    assert (plant.legs(), plant.alarms()) == (WAY_OUT, ["conveyor_stopped"])
    plant.doom(Fate.RUN)
    plant.post(f"/tasks/{task}/retry")
    plant.finish()
    assert plant.status(task) == "COMPLETED"


def test_a_conveyors_late_loaded_still_puts_the_container_on_it(open_plant):
    plant = open_plant(tower([]))
    plant.doom(Fate.FAIL, device_code="BELT")
    plant.move("C1", "OUT")
    plant.finish()
    plant.report(plant.commands("MOVE")[-1], "loaded")
    plant.settle()
    assert (plant.where("C1"), plant.alarms()) == ("BELT", ["conveyor_stopped"])


@pytest.mark.parametrize("after_s", range(0, 45, 4))
def test_a_cancel_at_any_moment_before_the_belt_ends_in_storage(open_plant, after_s):
    plant = open_plant(tower([]))
    task = plant.move("C1", "OUT")
    plant.run(after_s)
    plant.post(f"/tasks/{task}/cancel")
    plant.finish()
    assert (plant.status(task), plant.get(f"/locations/{plant.where('C1')}")["kind"]) == ("CANCELED", "storage")
    assert plant.all("/alarms") == []


def test_a_cancelled_load_with_no_way_to_storage_comes_off_the_belt_with_a_notice(open_plant):
    plant = open_plant(tower([]))
    task = plant.move("C1", "OUT")
    plant.run_until(lambda: plant.where("C1") == "BELT", step_s=1)
    plant.post(f"/tasks/{task}/cancel")
    plant.finish()
    plant.post(f"/tasks/{task}/settle", {"done": False, "on_device": True})
    plant.finish()
    assert (plant.status(task), plant.where("C1"), plant.alarms()) == ("CANCELED", "OUT", ["left_standing"])


def test_a_suspended_task_stops_after_its_leg_and_keeps_its_places(open_plant):
    plant = open_plant(tower([], []))
    task = plant.move("C1", "G1")
    plant.run(1)
    plant.post(f"/tasks/{task}/suspend")
    rival = plant.move("C2", "G1")
    plant.finish()
    assert (plant.status(task), plant.where("C1"), plant.status(rival)) == ("SUSPENDED", "L1-1", "POOLED")
    plant.post(f"/tasks/{task}/resume")
    plant.finish()
    assert plant.where("C1") == "G1"


def test_loads_spread_over_two_lifts_and_none_is_driven_from_one_queue_to_the_other(open_plant):
    site = tower([], [], [], [], lifts=2)
    for n in (1, 2):
        find(site, "devices", f"LIFT{n}")["handling_s"] = 60
        for level in (0, 1):
            find(site, "locations", f"L{n}-{level}")["capacity"] = 5
    plant = open_plant(site)
    for n in (1, 2, 3, 4):
        plant.move(f"C{n}", f"G{n}")
    plant.finish()
    assert sorted(plant.sent("device_code", actions=["LIFT"])) == [("LIFT1",)] * 2 + [("LIFT2",)] * 2
    assert len(plant.legs()) == 4 * 3
