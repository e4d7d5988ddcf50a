"""The promises of docs/recovery.md, for steered vehicles."""

from itertools import count

import pytest

from dispatch.adapters.base import Inbox
from dispatch.adapters.vda5050.incoming import Malformed
from dispatch.adapters.vda5050.master import Output
from dispatch.adapters.vda5050.records import Records, Superseded
from tests.steered.floors import LOOP, TRACK, drawn

LOADED_ON_A_PATH_S = 8


@pytest.fixture
def plant(open_fleet):
    return open_fleet(drawn(TRACK, "p", "A"))


def set_out(plant, seconds):
    task = plant.move("boxA", "B")
    plant.run(seconds)
    return task, plant.vehicles["V1"]


def message_of(plant, kind):
    return next(alarm["message"] for alarm in plant.all("/alarms?open=true") if alarm["kind"] == kind)


@pytest.mark.parametrize("copies", [(0, 1, 1), (2,), (0, 2, 1, 1, 0)])
@pytest.mark.parametrize("to_vehicle", [True, False])
def test_lost_and_doubled_messages_change_nothing(plant, to_vehicle, copies):
    turns = count()
    plant.radio.copies = lambda is_to, message: copies[next(turns) % len(copies)] if is_to == to_vehicle else 1
    task, _vehicle = set_out(plant, 0)
    plant.finish()
    assert (plant.where("boxA"), plant.task(task)["retry_count"], plant.events("alarm.raised")) == ("B", 0, [])


def test_a_restart_at_any_moment_changes_nothing(plant):
    task, _vehicle = set_out(plant, 0)
    while plant.status(task) != "COMPLETED":
        assert plant.floor.now < 100
        plant.restart()
        plant.run(0.7)
    assert (plant.task(task)["retry_count"], plant.radio.instant_actions(), plant.floor.violations) == (0, [], [])


def test_a_superseded_master_control_stores_nothing(db):
    old, _new = Records(Inbox()), Records(Inbox())
    with pytest.raises(Superseded):
        old.store(Output({"V1": {"nodes": ["A"]}}, [], [], []))
    assert "V1" not in Records(Inbox()).vehicles


def test_a_quiet_vehicle_is_online_and_a_silent_one_is_not(plant):
    plant.run(100)
    assert plant.events("alarm.raised") == []
    plant.vehicles["V1"].is_on = False
    plant.run(55)
    assert plant.alarms() == ["device_offline"]


@pytest.mark.parametrize(
    ("condition", "words"),
    [
        ({"mode": "MANUAL"}, "not in automatic mode: MANUAL"),
        ({"is_emergency_stopped": True}, "under an emergency stop"),
        ({"fatal_error": "Motor <b>hot"}, "stopped by an error: fault: Motor <b>hot"),
        ({"is_paused": True}, "paused at the vehicle"),
        ({"map_id": "hall 2"}, "on a map that the layout does not have: hall 2"),
    ],
)
def test_an_unfit_vehicle_gets_no_work_and_the_alarm_says_why(plant, condition, words):
    vehicle = plant.vehicles["V1"]
    before = {name: getattr(vehicle, name) for name in condition}
    vars(vehicle).update(condition)
    vehicle.tell_state()
    plant.run(1)
    task, _vehicle = set_out(plant, 20)
    assert (plant.waiting(task), plant.radio.orders(), plant.radio.instant_actions()) == (
        ("no_device", "faulted"),
        [],
        [],
    )
    assert words in message_of(plant, "device_fault")
    vars(vehicle).update(before)
    vehicle.tell_state()
    plant.run(60)
    assert (plant.status(task), plant.alarms()) == ("COMPLETED", [])


def test_a_cancel_stops_it_between_nodes_and_it_goes_on_from_there(plant):
    task, vehicle = set_out(plant, LOADED_ON_A_PATH_S)
    plant.post(f"/tasks/{task}/cancel")
    plant.finish()
    first_node = next(
        order["nodes"][0] for order in plant.radio.orders() if "allowedDeviationXY" in order["nodes"][0]["nodePosition"]
    )
    assert (plant.radio.instant_actions(), first_node["nodeId"]) == (["cancelOrder"], "1")
    assert (plant.status(task), plant.where("boxA"), vehicle.machine.cargo) == ("CANCELED", "A", [])


def test_a_refused_order_goes_to_another_vehicle(open_fleet):
    plant = open_fleet(drawn(LOOP, "pq", "A"))
    plant.vehicles["V1"]._refusal = lambda order: "NO_ROUTE_TO_TARGET"
    task, _vehicle = set_out(plant, 60)
    assert ([leg[0] for leg in plant.legs()], plant.status(task)) == (["V1", "V2"], "COMPLETED")


@pytest.mark.parametrize("says_so", [True, False])
def test_a_vehicle_that_refuses_everything_is_shown_with_its_words(plant, says_so):
    plant.vehicles["V1"]._refusal = lambda order: "UNKNOWN_MAP_ID"
    if not says_so:
        plant.radio.garble = lambda state: [error.pop("errorReferences", None) for error in state["errors"]]
    set_out(plant, 0)
    plant.run_until(lambda: "device_fault" in plant.alarms(), step_s=1)
    assert "refusing its orders: UNKNOWN_MAP_ID" in message_of(plant, "device_fault")


def test_a_failed_pick_is_tried_again_and_an_empty_slot_is_blocked(plant):
    failures = iter(["forks blocked", "source empty"])
    plant.floor.failure_of = lambda action: next(failures, "")
    task, vehicle = set_out(plant, 60)
    assert (sorted(plant.alarms()), plant.task(task)["retry_count"]) == (["location_check", "source_empty"], 1)
    assert (vehicle.last_node, [action[1] for action in plant.radio.actions()]) == ("A", ["pick", "pick"])


def test_a_failed_drop_leaves_the_load_on_the_vehicle_until_a_retry(plant):
    plant.floor.failure_of = lambda action: "no room" if action["actionType"] == "drop" else ""
    task, _vehicle = set_out(plant, 60)
    assert (plant.where("boxA"), "drop failed: no room" in message_of(plant, "load_on_device")) == ("V1", True)
    plant.floor.failure_of = lambda action: ""
    plant.post(f"/tasks/{task}/retry")
    plant.run(30)
    assert (plant.where("boxA"), plant.alarms()) == ("B", [])


@pytest.mark.parametrize(
    ("at_s", "senses_loads", "alarms", "where"),
    [
        (1, False, [], "B"),
        (4.5, True, [], "B"),
        (4.5, False, ["load_unknown"], None),
        (LOADED_ON_A_PATH_S, False, ["load_on_device"], "V1"),
    ],
)
def test_after_a_reboot_the_loads_place_is_never_guessed(plant, at_s, senses_loads, alarms, where):
    plant.floor.master.pilots["V1"].jobs.senses_loads = plant.vehicles["V1"].senses_loads = senses_loads
    _task, vehicle = set_out(plant, at_s)
    vehicle.halt()
    vehicle.forget_all()
    plant.run(90)
    assert (plant.alarms(), plant.where("boxA")) == (alarms, where)


def test_a_load_that_falls_off_is_looked_for(plant):
    _task, vehicle = set_out(plant, LOADED_ON_A_PATH_S)
    vehicle.machine.cargo.clear()
    plant.run(10)
    assert (plant.alarms(), plant.where("boxA")) == (["load_unknown"], None)


@pytest.mark.parametrize(("point", "fault"), [(3 + 3.3j, None), (3 + 3.8j, "off the paths")])
def test_a_vehicle_that_was_pushed_holds_the_ground_where_it_is(open_fleet, point, fault):
    plant, driven = open_fleet(drawn(LOOP, "pq", "A")), []
    plant.floor.trace = lambda drive: driven.append(drive["to"]) if drive["device"] == "V1" else None
    plant.post("/devices/V2/pause")
    pushed = plant.vehicles["V2"]
    pushed.stand_at(point + 2)
    pushed.machine.at = None
    pushed.tell_state()
    set_out(plant, 0)
    plant.finish()
    assert ("".join(driven), plant.get("/devices/V2")["state"]["fault"]) == ("1A156784B", fault)


def test_a_vehicle_is_stopped_when_another_turns_up_on_its_base(open_fleet):
    plant = open_fleet(drawn(LOOP, "pq", "A"))
    plant.post("/devices/V2/pause")
    task, _vehicle = set_out(plant, 7.5)
    plant.vehicles["V2"].stand_at(6 + 3j)
    plant.vehicles["V2"].tell_state()
    plant.finish()
    assert (plant.radio.instant_actions(), plant.task(task)["retry_count"], plant.where("boxA")) == (
        ["cancelOrder"],
        0,
        "B",
    )


def test_an_order_that_it_was_not_given_here_is_cancelled(plant):
    task, vehicle = set_out(plant, 1)
    plant.floor._records.clear()  # As after a restore from an older backup.
    plant.restart()
    plant.run(90)
    assert (plant.radio.instant_actions(), plant.status(task), vehicle.last_node) == (["cancelOrder"], "COMPLETED", "B")


def test_a_stalled_vehicle_is_driven_round_and_then_calls_for_a_person(open_fleet):
    plant = open_fleet(drawn(LOOP, "p5", "AC"))
    _task, vehicle = set_out(plant, 10)
    vehicle.halt()
    vehicle.is_obstructed = True
    other = plant.move("boxC", "D")
    plant.run(80)
    assert (plant.status(other), plant.alarms()) == ("COMPLETED", ["device_fault"])
    vehicle.is_obstructed = False
    vehicle.go_on()
    plant.run(30)
    assert (plant.where("boxA"), plant.alarms(), plant.floor.violations) == ("B", [], [])


def test_a_silent_vehicle_keeps_its_ground_until_a_person_says_where_it_is(open_fleet):
    plant = open_fleet(drawn(TRACK, "p3", "A"))
    assert plant.refusal("/devices/V2/locate", {"location": None}) == (409, "device_online")
    towed = plant.vehicles["V2"]
    towed.tell("connection", {"connectionState": "OFFLINE"})
    towed.is_on = False
    plant.run(1)
    plant.restart()
    task, _vehicle = set_out(plant, 60)
    assert sorted(plant.alarms()) == ["device_offline", "traffic_blocked"]
    towed.stand_at(20j)
    plant.post("/devices/V2/locate", {"location": None})
    plant.finish()
    assert (plant.status(task), plant.alarms()) == ("COMPLETED", ["device_offline"])


def test_a_vehicle_whose_states_cannot_be_read_has_an_alarm_that_names_the_field(plant):
    master = plant.floor.master
    pilot = master.pilots["V1"]
    plant.vehicles["V1"].is_on = False
    with pytest.raises(Malformed):
        master.hear(pilot.own.identity, 2, "state", {"safetyState": {}}, plant.floor.now)
    plant.run(60)
    assert (master.malformed, "state: batteryState: missing" in message_of(plant, "vehicle_unreadable")) == (1, True)


def test_a_vehicle_that_tells_its_position_only_at_nodes_is_not_stalled_on_a_long_path(open_fleet):
    site = drawn(TRACK, "p", "A")
    for place in site["locations"]:
        place["x"] *= 50
    plant = open_fleet(site)
    plant.radio.garble = lambda state: state["agvPosition"].update(x=plant.floor.layout[state["lastNodeId"]].x)
    plant.move("boxA", "B")
    plant.finish()
    assert (plant.where("boxA"), plant.events("alarm.raised")) == ("B", [])


def test_a_stop_that_reaches_the_vehicle_after_the_resume_is_ended_too(plant):
    task, vehicle = set_out(plant, 1)
    plant.radio.copies = lambda is_to_vehicle, message: not is_to_vehicle
    plant.post("/site/pause", {"stop": True})
    plant.run(1)
    late = next(message for _code, message in plant.radio.to_vehicles if "startPause" in str(message))
    plant.post("/site/resume")
    plant.run(6)
    plant.radio.copies = lambda is_to_vehicle, message: 1
    vehicle.receive("instantActions", late)
    plant.finish()
    assert (plant.status(task), plant.radio.instant_actions()) == ("COMPLETED", ["startPause", "stopPause"])
