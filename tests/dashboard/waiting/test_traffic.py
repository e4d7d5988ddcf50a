"""What people see of steered vehicles, and what they can do about them."""

import json
import re
from datetime import timedelta

import pytest

from dispatch.adapters.vda5050.setup import Identity
from dispatch.fleet import steering
from dispatch.models import Controller, Device, UnknownVehicle
from tests.dashboard.waiting.support import actions, root, why
from tests.support.forms import OpenForm
from tests.support.tracks import track
from warehouse.site import current_site
from wes_core import clock
from wes_site.dashboard.floor.snapshot import SnapshotReader

DEVICES = "/admin/dispatch/device/"


@pytest.fixture
def plant(open_plant):
    """V2 stands on the only track between A and B."""
    plant = open_plant(track("P", "N3", P=(0, 2), Q=(4, 2)))
    plant.run(3)
    return plant


def held_up(plant, **state):
    vars(other := plant.floor.vehicles["V2"]).update(state)
    other.tell_state()
    plant.run(15)
    task = plant.move("C1", "B")
    plant.run(60)
    return task


def unknown(seconds_ago=0, **more):
    heard_at = clock.now() - timedelta(seconds=seconds_ago)
    about = {"manufacturer": "other", "serial_number": "<b>7", "vda_version": "3.0.0", "position": [8.2, 1.9, "0", 0]}
    return UnknownVehicle.objects.create(controller_id="wcs", heard_at=heard_at, **about | more)


def test_a_task_under_way_leads_through_traffic_to_the_vehicle_that_needs_a_person(plant, desk):
    task = held_up(plant, is_emergency_stopped=True)

    chain = why(plant, f"tasks/{task}")

    assert "V1 waits for V2, which is under an emergency stop." in [link["text"] for link in chain["links"]]
    assert (root(chain), chain["needs_person"]) == (("device", "V2", "faulted"), True)
    assert plant.get("/devices/V1")["traffic"]["waits_for"] == ["V2"]
    assert "V2 at N3" in desk.text(f"{DEVICES}V1/change/")
    assert "under an emergency stop" in desk.text("/dashboard/details?kind=device&code=V2")
    assert 'berthline_waiting_vehicles{state="blocked"} 1.0' in metrics(plant)


def metrics(plant):
    return plant.client.get("/metrics", headers={"Authorization": f"Bearer {plant.tokens['supervisor']}"}).text


def test_the_alarm_of_blocked_traffic_offers_what_clears_it(plant, desk):
    OpenForm(desk.client, f"{DEVICES}V2/do/stop/").send()
    held_up(plant)

    desk.do(desk.offers("/alarms")["resume-device"])
    plant.run_until(lambda: plant.where("C1") == "B")


def test_a_silent_vehicle_is_said_to_be_off_the_floor_and_its_ground_is_free(plant, desk):
    plant.floor.vehicles["V2"].is_on = False
    plant.floor.vehicles["V2"].tell("connection", {"connectionState": "CONNECTIONBROKEN"})
    chain = why(plant, f"tasks/{held_up(plant)}")
    assert actions(chain)[0] == "locate-vehicle"
    address = desk.offers("/alarms")["locate-vehicle"]

    assert "Either name its location" in desk.attempt(address, location="Q", is_off_the_floor="on").text
    desk.do(address, is_off_the_floor="on")

    plant.run_until(lambda: plant.where("C1") == "B")


def test_vehicles_that_block_each_other_end_the_chain_without_a_circle(open_plant, desk):
    plant = open_plant(track("A", "B"))
    plant.run(3)
    task = plant.move("C1", "B")
    plant.run(40)

    chain = why(plant, f"tasks/{task}")

    assert (root(chain), actions(chain)) == (("vehicle", "V1", "traffic_blocked"), ["open", "cancel-task"])


def test_an_unknown_vehicle_in_the_way_can_be_set_up_or_forgotten(plant, desk):
    row = unknown(60, position=[6, 0, "0", 0])
    vehicle = plant.floor.vehicles["V2"]
    vehicle.tell_state()
    state = plant.floor.said[-1][2]
    state = state | {"agvPosition": state["agvPosition"] | {"x": 10}, "lastNodeId": ""}
    plant.floor.master._greeted.add(identity := Identity("wcs", "other", "<b>7"))  # The floor cannot answer for it.
    plant.floor.master.hear(identity, 2, "state", state, plant.floor.now)

    chain = why(plant, f"tasks/{held_up(plant)}")

    assert (root(chain)[:2], actions(chain)) == (("unknown_vehicle", str(row)), ["open", "forget-vehicle"])
    desk.fix(chain, "forget-vehicle", is_gone="on")
    assert not UnknownVehicle.objects.exists()


def test_an_unknown_vehicle_is_offered_and_set_up_from_what_it_has_told(plant, desk):
    row = unknown(radius=0.3001, speed=1.5)
    page = f"/admin/dispatch/unknownvehicle/{row.pk}/change/"
    assert page in desk.source("/admin/")
    assert SnapshotReader().snapshot()["unknown"] == {str(row.pk): ("other/<b>7", 8.2, 1.9, 0)}
    assert "Set it up" in desk.text(f"/dashboard/details?kind=unknown&code={row.pk}")
    assert "Set it up" in desk.text("/admin/dispatch/unknownvehicle/")

    OpenForm(desk.client, re.search(r'href="([^"]+heard=\d+)"', desk.source(page))[1]).send()

    told = Device.objects.values_list("home", "radius", "speed", "vda_version", "manufacturer").get(code="<b>7")
    assert told == ("Q", 0.301, 1.5, "3.0.0", "other")
    assert not UnknownVehicle.objects.exists()


@pytest.mark.parametrize(("seconds_ago", "is_gone", "stays"), [(5, "on", True), (60, None, True), (60, "on", False)])
def test_only_a_silent_vehicle_that_someone_has_seen_gone_is_forgotten(plant, desk, seconds_ago, is_gone, stays):
    OpenForm(desk.client, f"/admin/dispatch/unknownvehicle/{unknown(seconds_ago).pk}/do/forget/").send(is_gone=is_gone)

    assert UnknownVehicle.objects.exists() == stays


def test_a_vehicles_page_shows_its_messages_as_text(plant, desk):
    texts = {"state": (1, json.dumps({"a": "<script>\ud800"})), steering.MALFORMED: (2, "<i>{")}
    steering.show_messages({"V1": texts})
    plant.floor.master.pilots["V1"].contact.note_malformed("state: it is not JSON", False)
    plant.run(1)

    page = desk.source(f"{DEVICES}V1/change/")

    assert "{\n  &quot;a&quot;: &quot;&lt;script&gt;" in page
    assert "&lt;i&gt;{" in page
    assert "1. The last: state: it is not JSON" in page


def test_the_floor_shows_base_and_horizon_apart(open_plant):
    plant = open_plant(track("A", length=30))
    plant.run(3)
    plant.move("C1", "B")
    plant.run(10)

    shown = SnapshotReader().snapshot()

    base, horizon = shown["plans"]["V1"]["base"], shown["plans"]["V1"]["horizon"]
    assert base[0] < base[-1] == horizon[0] < horizon[-1] == (60, 0)
    assert (shown["routes"], shown["steers"]) == ({}, True)


def test_the_pause_control_stops_steered_vehicles_and_says_what_that_is_not(plant, desk):
    task = plant.move("C1", "B")
    plant.run(2)

    desk.client.post("/dashboard/pause", {"paused": "stop"})
    plant.run(2)

    assert (current_site().paused, SnapshotReader().snapshot()["stopped"]) == (True, True)
    assert "stop where they are. This is not an emergency stop" in desk.text("/admin/")
    assert actions(why(plant, f"tasks/{task}")) == ["resume-site"]


def test_the_forms_check_only_what_applies(plant, desk):
    form = OpenForm(desk.client, f"{DEVICES}V1/change/")
    assert "A VDA 5050 vehicle needs this." in form.send(radius="").text

    typed = {"code": "own", "url": "http://127.0.0.1:9/", "interface": "a/b", "load_parameters": "{"}
    OpenForm(desk.client, "/admin/dispatch/controller/add/").send(**typed)
    OpenForm(desk.client, f"{DEVICES}add/").send(code="V9", type="agv", controller="own", manufacturer="#", radius="0")

    assert Controller.objects.get(code="own").interface == "uagv"
    assert Device.objects.get(code="V9").radius is None
