"""What vehicles are told, and how their work is recorded."""

import pytest

from dispatch.adapters.vda5050.incoming import Factsheet, Malformed, read_factsheet, read_state
from dispatch.models import Device
from tests.steered.floors import LOOP, TRACK, drawn
from tests.support.sites import device, find, place
from wes_core.errors import BadInput
from wes_site.setup.site.loading import load_site


@pytest.mark.parametrize("version", ["2.0.0", "2.1.0", "3.0.0"])
def test_a_carry_is_a_pick_and_a_drop_with_nothing_released_beyond_either(open_fleet, version):
    site = drawn(TRACK, "p", "A", vda_version=version)
    site["controllers"][0]["load_parameters"] = {"loadType": "EPAL"}
    plant = open_fleet(site)
    task = plant.move("boxA", "B")
    plant.finish()
    load = {"loadType": "EPAL", "loadId": "boxA"}
    assert plant.radio.actions() == [
        ("A", "pick", load | {"stationName": "A"}),
        ("B", "drop", load | {"stationName": "B"}),
    ]
    assert plant.history(task) == ["POOLED", "DISPATCHED", "EXECUTING", "COMPLETED"]
    orders = plant.radio.orders()
    assert not any(node["actions"] for order in orders for node in order["nodes"][:-1])
    to_the_drop = [order for order in orders if order["orderId"] == orders[-1]["orderId"]]
    assert [
        (order["orderUpdateId"], "".join(n["nodeId"] if n["released"] else "." for n in order["nodes"]))
        for order in to_the_drop
    ] == [
        (0, "A12..."),
        (1, "23.."),
        (2, "34."),
        (3, "4B"),
    ]
    assert ("startNodeId" in orders[0]["edges"][0], orders[0]["version"]) == (version < "3", version)
    assert ("instantActions" in plant.floor.master.pilots["V1"].contact.dialect.instant_actions("1", "x")) == (
        version == "2.0.0"
    )


@pytest.mark.parametrize(
    ("version", "speed", "turning"),
    [
        ("2.1.0", "maxSpeed", {"rotationAllowed": False}),
        ("3.0.0", "maximumSpeed", {"reachOrientationBeforeEntering": True}),
    ],
)
def test_the_layouts_rules_reach_the_vehicle(open_fleet, version, speed, turning):
    site = drawn(TRACK, "p", "A", vda_version=version)
    curve = {"degree": 2, "knots": [0, 0, 0, 1, 1, 1], "control_points": [[2, 3], [3, 2], [4, 3]]}
    rule = {
        "edge_id": "bend",
        "max_speed": 0.5,
        "orientation": 3,
        "rotation_allowed": False,
        "curve": curve,
        "actions": [{"type": "beep", "blocking": "NONE"}],
    }
    next(path for path in site["paths"] if path["from"] == "2")["vehicle_rules"] = [rule]
    find(site, "locations", "4")["vehicle_rules"] = [
        {"actions": [{"type": "openDoor"}, {"type": "wash", "requirement": "OPTIONAL"}]}
    ]
    find(site, "locations", "B").update(
        theta=1.5, vehicle_rules=[{"actions": [{"type": "drop", "parameters": {"side": "left"}}]}]
    )
    site["locations"].append(place("SHELF", "storage", 6, 0, nodes=["B"], height=2.5))
    plant = open_fleet(site)
    plant.move("boxA", "SHELF")
    plant.finish()
    drop = {"side": "left", "loadId": "boxA", "height": 2.5, "stationName": "SHELF"}
    assert (plant.radio.actions()[1:], plant.where("boxA")) == ([("4", "openDoor", {}), ("B", "drop", drop)], "SHELF")
    orders = plant.radio.orders()
    edge = next(edge for order in orders for edge in order["edges"] if edge["released"] and "trajectory" in edge)
    assert ({"edgeId": "bend", speed: 0.5, "orientation": 3} | turning).items() <= edge.items()
    assert (edge["trajectory"]["knotVector"], edge["actions"][0]["actionType"]) == ([0, 0, 0, 1, 1, 1], "beep")
    assert orders[-1]["nodes"][-1]["nodePosition"] == {"x": 6, "y": 1, "mapId": "0", "theta": 1.5}


def test_a_container_is_moved_between_two_levels_of_one_node(open_fleet):
    site = drawn(TRACK, "A", "A")
    site["locations"].append(place("ABOVE", "storage", 0, 0, nodes=["A"], height=2))
    plant = open_fleet(site)
    plant.move("boxA", "ABOVE")
    plant.finish()
    assert ([len(order["nodes"]) for order in plant.radio.orders()], plant.where("boxA")) == ([1, 1], "ABOVE")


def test_the_factsheets_limits_are_kept(open_fleet):
    plant = open_fleet(drawn(TRACK, "p", "A"))
    plant.floor.master.pilots["V1"].contact.factsheet = Factsheet(order_interval_s=5, most_nodes=2)
    plant.move("boxA", "B")
    plant.finish()
    assert ({len(order["nodes"]) for order in plant.radio.orders()}, plant.floor.now > 30) == ({2}, True)


def test_a_low_vehicle_charges_and_stops_charging_for_work(open_fleet):
    plant = open_fleet(drawn(TRACK, "p", "A"))
    plant.vehicles["V1"].machine.battery = 45
    plant.run(60)
    assert (plant.radio.actions(), plant.radio.instant_actions()) == ([("c", "startCharging", {})], [])
    plant.move("boxA", "B")
    plant.finish()
    assert (plant.radio.instant_actions(), plant.where("boxA")) == (["stopCharging"], "B")


def test_an_idle_vehicle_makes_way_and_is_recorded_where_it_went(open_fleet):
    plant = open_fleet(drawn(TRACK, "p3", "A"))
    plant.move("boxA", "B")
    plant.finish()
    plant.run(3)
    assert Device.objects.get(code="V2").location_id == plant.vehicles["V2"].last_node != "3"
    assert plant.legs() == [("V1", "boxA", "B")]


def test_a_paused_vehicle_is_not_moved_and_the_alarm_names_it(open_fleet):
    plant = open_fleet(drawn(TRACK, "p3", "A") | {"settings": {"step_timeout_s": 30}})
    plant.post("/devices/V2/pause")
    task = plant.move("boxA", "B")
    plant.run(200)
    [alarm] = plant.all("/alarms?open=true")
    assert (alarm["device_code"], plant.radio.orders("V2")) == ("V2", [])
    assert alarm["message"].startswith("V1 cannot get past V2 at 3,")
    plant.post("/devices/V2/resume")
    plant.finish()
    assert (plant.task(task)["retry_count"], plant.alarms()) == (0, [])


def test_a_job_goes_to_the_vehicle_that_can_get_through(open_fleet):
    plant = open_fleet(drawn("p-1-A-2-3-4-B", "1B", "A"))
    plant.move("boxA", "B")
    plant.run(100)
    assert ([leg[0] for leg in plant.legs()], plant.where("boxA"), plant.alarms()) == (["V1", "V2"], "B", [])


def test_a_block_that_comes_on_the_way_is_driven_round(open_fleet):
    plant, driven = open_fleet(drawn(LOOP, "p", "A")), []
    plant.floor.trace = lambda drive: driven.append(drive["to"])
    plant.move("boxA", "B")
    plant.run(3)
    plant.post("/blocks", {"location": "3"})
    plant.finish()
    assert "".join(driven) == "1A156784B"


@pytest.mark.parametrize("path", ["/site", "/devices/V1"])
def test_a_pause_can_stop_a_vehicle_where_it_is_for_any_time(open_fleet, path):
    plant = open_fleet(drawn(TRACK, "p", "A"))
    task = plant.move("boxA", "B")
    plant.run(8)
    plant.post(f"{path}/pause", {"stop": True})
    plant.run(1)
    stands_at = plant.vehicles["V1"].position
    plant.restart()
    plant.run(600, step_s=10)
    assert (plant.vehicles["V1"].position, plant.alarms()) == (stands_at, [])
    plant.post(f"{path}/resume")
    plant.finish()
    assert (plant.radio.instant_actions(), plant.task(task)["retry_count"]) == (["startPause", "stopPause"], 0)


def open_keeping_station(open_fleet, vehicles):
    site = drawn(LOOP.replace("q", "s"), vehicles, "AC")
    find(site, "locations", "s").update(capacity=3, keeps_vehicle=True)
    site["controllers"].append({"code": "desk", "url": "http://127.0.0.1:9"})
    site["devices"].append(device("H", "handheld", controller="desk", serves=["s"], handling_s=60))
    for rack in site["containers"]:
        rack["stock"] = [{"sku": rack["code"], "qty": 5}]
    return open_fleet(site)


def test_a_vehicle_under_its_rack_is_not_sent_aside_and_the_next_one_queues(open_fleet):
    plant = open_keeping_station(open_fleet, "p6")
    plant.order("SO-1", boxA=1, boxC=1)
    plant.run(60)
    kept, queued = sorted(plant.vehicles.values(), key=lambda one: bool(one.machine.cargo))
    assert (kept.last_node, len(queued.machine.cargo), abs(queued.position - kept.position) <= 6) == ("s", 1, True)
    plant.run(300)
    assert (plant.outcome("SO-1"), plant.events("alarm.raised")) == (("COMPLETED", [1, 1]), [])


def test_a_kept_vehicle_that_was_pushed_from_its_station_makes_way_again(open_fleet):
    plant = open_keeping_station(open_fleet, "p")
    plant.order("SO-1", boxA=1)
    plant.run(40)
    pushed = plant.vehicles["V1"]
    assert plant.floor.master.pilots["V1"].vehicle.frozen
    pushed.stand_at(8 + 3j)
    pushed.tell_state()
    plant.run(3)
    assert not plant.floor.master.pilots["V1"].vehicle.frozen


def test_both_kinds_of_vehicle_work_on_one_site(open_fleet):
    site = drawn(TRACK + "\nX-Y", "p", "AX")
    site["controllers"].append({"code": "fleet", "url": "http://127.0.0.1:9"})
    site["devices"].append(device("OWN", "agv", controller="fleet", location="Y"))
    plant = open_fleet(site)
    plant.move("boxA", "B")
    plant.move("boxX", "Y")
    plant.finish()
    assert sorted(plant.legs()) == [("OWN", "boxX", "Y"), ("V1", "boxA", "B")]
    assert plant.refusal("/devices/OWN/pause", {"stop": True}) == (409, "not_steered")


@pytest.mark.parametrize(
    ("section", "change", "words"),
    [
        ("controllers", {"url": "http://broker"}, "mqtt://host:port"),
        ("controllers", {"url": "mqtt://user:secret@broker"}, "fields of its own"),
        ("controllers", {"token": "secret"}, "user name"),
        ("controllers", {"interface": "a/b"}, "cannot hold"),
        ("controllers", {"load_parameters": ["EPAL"]}, "an object"),
        ("controllers", {"ca_certificate": "no"}, "PEM"),
        ("devices", {"radius": None}, "its radius"),
        ("devices", {"code": "V#"}, "serial number"),
        ("devices", {"serial_number": "V2"}, "both the vehicle maker/V2"),
        ("devices", {"type": "lift"}, "Only a vehicle"),
    ],
)
def test_what_could_not_be_steered_is_refused(db, section, change, words):
    site = drawn(TRACK, "pc")
    site[section][0] |= change
    with pytest.raises(BadInput) as refusal:
        load_site(site)
    assert (words in refusal.value.detail, "secret" in refusal.value.detail) == (True, False)


def test_steered_vehicles_need_paths(db):
    with pytest.raises(BadInput, match="needs paths"):
        load_site(drawn(TRACK, "p") | {"paths": []})


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"nodeStates": None}, "nodeStates: missing"),
        ({"nodeStates": [3]}, "sequenceId: it should be in an object"),
        ({"driving": "no"}, "driving: no boolean"),
        ({"agvPosition": {"x": float("nan"), "y": 0}}, "x: no usable number"),
    ],
)
def test_a_malformed_state_is_refused_by_its_field(change, cause):
    state = {"nodeStates": [], "actionStates": [], "driving": False, "operatingMode": "AUTOMATIC", "loads": None}
    state |= {"safetyState": {"eStop": "NONE"}, "batteryState": {"batteryCharge": 101, "charging": False}}
    assert read_state(state, 2).battery == 100
    with pytest.raises(Malformed, match=cause):
        read_state(state | change, 2)


def test_a_factsheet_gives_the_radius_of_the_vehicle_with_its_load():
    load = {"loadDimensions": {"length": 1.2, "width": 0.8}, "pickTime": 7}
    sheet = {
        "physicalParameters": {"length": 1, "width": 0.6, "speedMax": 2},
        "loadSpecification": {"loadSets": [load]},
    }
    assert (read_factsheet(sheet, 2)[1:4], read_factsheet({}, 3)) == ((0.73, 2, 7), Factsheet())
