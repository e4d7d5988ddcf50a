from tests.polling.support import FUTURE, ONLINE, PAST, STOPPED, A, B, every
from wes_site.simulator.floor import Fate

RULES = every(2, "card_status", "package")
IN_VEHICLE = [{"device_code": "V1"}]


def test_by_default_a_devices_card_raises_an_alarm_instead_of_being_stopped(open_cards, carrier):
    site = open_cards([{"device_code": "V1", "package_expires_at": PAST}], **RULES)
    task = site.move("C1", "B1")
    site.run_until(lambda: site.status(task) == "COMPLETED")
    (alarm,) = site.all("/alarms?open=true")
    assert (alarm["kind"], alarm["device_code"]) == ("card_stop_would_strand", "V1")
    assert "its plan has expired" in alarm["message"]
    assert (carrier.calls[A, "stop"], site.holds()) == (0, [])
    site.change(package_expires_at=FUTURE)
    assert site.alarms() == []


def test_with_the_opt_in_the_device_finishes_gets_nothing_new_and_then_loses_its_card(open_cards, carrier):
    site = open_cards(IN_VEHICLE, stops_device_cards=True, **RULES)
    first, second = site.move("C1", "B1"), site.move("C2", "B2")
    site.run(2)
    site.change(package_expires_at=PAST)
    site.run(5)
    assert site.holds() == [f"SIM card {A} will be stopped when this device has finished its work"]
    site.run_until(lambda: carrier.calls[A, "stop"], step_s=1)
    assert site.status(first) == "COMPLETED"
    site.run(5)
    assert (site.state(), site.waiting(second)) == ((0, "rule"), ("no_device", "device_held"))
    site.change(package_expires_at=FUTURE)
    site.run_until(lambda: site.status(second) == "COMPLETED")
    assert (site.state(), site.holds(), site.alarms()) == ((1, None), [], [])


def test_a_vehicle_may_set_its_load_down_before_its_card_is_stopped(open_cards, carrier):
    site = open_cards(IN_VEHICLE, **RULES)
    site.plant.floor.fate_of = lambda command: Fate.FAIL_LOADED if command["action"] == "MOVE" else Fate.RUN
    task, other = site.move("C1", "B1"), site.move("C2", "B2")
    site.run(1)
    site.post(f"/cards/{A}/stop")
    site.run_until(lambda: "load_on_device" in site.alarms())
    site.run(10)
    assert (site.where("C1"), carrier.calls[A, "stop"]) == ("V1", 0)
    site.post(f"/tasks/{task}/retry")
    site.run_until(lambda: carrier.calls[A, "stop"], step_s=1)
    assert (site.where("C1"), site.where("C2"), site.status(other)) == ("B1", "A2", "POOLED")


def test_the_hold_ends_when_its_reason_goes_before_the_stop(open_cards, carrier):
    site = open_cards(IN_VEHICLE, stops_device_cards=True, **RULES)
    site.move("C1", "B1")
    site.run(1)
    for expiry, holds in ((PAST, 1), (FUTURE, 0)):
        site.change(package_expires_at=expiry)
        site.run(2)
        assert len(site.holds()) == holds
    site.run(40, step_s=5)
    assert carrier.calls[A, "stop"] == 0


def test_the_hold_ends_when_the_card_is_taken_out_or_deleted(open_cards):
    site = open_cards([{"device_code": "V1"}, {"device_code": "H1"}], **RULES)
    for card in (A, B):
        site.post(f"/cards/{card}/stop")
    site.run(4)
    assert site.holds("V1") == [f"SIM card {A} is stopped (a person stopped it)"] and site.holds("H1")
    site.change(A, device_code=None)
    site.ok("DELETE", f"/cards/{B}")
    site.run(1)
    assert site.holds("V1") == site.holds("H1") == []


def test_a_card_taken_out_of_a_busy_device_is_stopped_at_once(open_cards):
    site = open_cards(IN_VEHICLE)
    site.move("C1", "B1")
    site.run(1)
    site.post(f"/cards/{A}/stop")
    site.run(2)
    site.change(device_code=None)
    site.run(2)
    assert (site.state(), site.holds()) == ((0, "person"), [])


def test_an_offline_devices_page_and_alarm_name_its_stopped_card(open_cards, carrier, admin_client):
    carrier.status[A] = STOPPED
    site = open_cards(IN_VEHICLE, **RULES)
    site.run(5)
    assert site.holds() == []  # It still reports, so it has another way to the network.
    site.plant.silent.add("V1")
    site.run(15)
    cause = f"SIM card {A} is stopped (the carrier stopped it)"
    assert f"V1 is offline. The cause: {cause}" in [alarm["message"] for alarm in site.all("/alarms?open=true")]
    assert cause in admin_client.get("/admin/dispatch/device/V1/change/").text
    carrier.status[A] = ONLINE
    site.plant.silent.clear()
    site.run(5)
    assert (site.holds(), site.alarms()) == ([], [])
