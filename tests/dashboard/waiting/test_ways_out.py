"""Work that has stopped always has a button that gets it going."""

import pytest

from outbound.orders.services import holds
from tests.dashboard.test_handheld import Picker, by_hand
from tests.dashboard.waiting.support import actions, root, why
from tests.outbound.test_shipments import arrive_after
from tests.support.sites import empties, find, hall, lot
from wes_core import clock
from wes_core.events.models import Event
from wes_core.labels import EVENT_TYPES
from wes_site.simulator.floor import Fate


@pytest.mark.parametrize("end_point", [None, "ST1"])
def test_an_order_for_a_blocked_station_offers_to_lift_the_block(open_plant, desk, end_point):
    plant = open_plant(hall([lot("TEA", 5)]))
    plant.post("/blocks", {"location": "ST1", "reason": "Spill"})
    plant.order("SO-1", end_point=end_point, TEA=1)
    plant.run(2)
    chain = why(plant, "orders/SO-1")
    assert (root(chain)[0], actions(chain)) == ("block", ["lift-block"])
    desk.fix(chain, "lift-block")
    plant.run_until(lambda: plant.outcome("SO-1")[0] == "COMPLETED")


def test_orders_held_after_a_restore_say_so_and_offer_both_answers(open_plant, desk):
    plant = open_plant(hall([lot("TEA", 5)]))
    plant.post("/site/pause")
    for name in ("GONE", "DUE", "LATER"):
        plant.order(name, TEA=1)
    holds.hold_after_restore()
    plant.post("/site/resume")
    plant.run(2)
    (group,) = plant.get("/waiting")["results"]
    assert (group["cause"]["cause"], group["size"], group["needs_person"]) == ("orders_held", 3, True)
    for page in ("/admin/", "/waiting", "/alarms"):
        assert "may have shipped since the backup" in desk.text(page) and "/order/release-all/" in desk.source(page)

    desk.do(desk.offers("/orders/GONE")["mark-order-shipped"])
    desk.do(desk.offers("/orders/DUE")["release-order"])
    plant.run_until(lambda: plant.outcome("DUE")[0] == "COMPLETED")
    assert [plant.outcome(name)[0] for name in ("GONE", "LATER")] == ["COMPLETED", "OPEN"]
    assert "Reason: already shipped" in desk.text("/containers/C1")


def test_a_shipped_container_that_came_back_is_taken_back_from_its_alarm(open_plant, desk):
    plant = open_plant(hall([lot("TEA", 5)]))
    plant.order("SO-1", end_point="OUT", TEA=5)
    plant.finish()
    plant.move("C1", "B1")
    plant.finish()
    assert "/admin/dispatch/task/add/?container=C1&amp;type=20" in desk.source("/alarms")
    desk.do(desk.offers("/alarms")["take-back-containers"])
    assert plant.outcome("SO-1") == ("OPEN", [0])


def test_an_order_says_that_its_only_stock_is_on_a_delivery_cart(open_plant):
    plant = open_plant(hall([lot("TEA", 5)]) | {"lines": [{"line_no": "101", "line_type": "atm", "handcart": "C1"}]})
    plant.order("SO-1", TEA=1)
    plant.run(2)
    assert root(why(plant, "orders/SO-1")) == ("stock", "TEA", "stock_on_carts")


def test_an_order_whose_only_station_is_disabled_offers_to_enable_it(open_plant):
    site = hall([lot("TEA", 5)])
    find(site, "locations", "ST1")["enabled"] = False
    plant = open_plant(site)
    plant.order("SO-1", TEA=1)
    plant.run(2)
    assert actions(why(plant, "orders/SO-1")) == ["enable-location"]


@pytest.mark.parametrize("answer", [{"outcome": "elsewhere", "location": "A1"}, {"outcome": "done"}])
@pytest.mark.parametrize("trouble", ["fault", "silence"])
def test_after_retry_on_a_vehicle_that_stays_broken_every_page_offers_the_way_out(open_plant, desk, trouble, answer):
    plant = open_plant(empties(1, vehicles=(0, 50)))
    plant.doom(Fate.FAIL_LOADED, device_code="V1")
    task = plant.move("C1", "B1")
    plant.run_until(plant.alarms)
    plant.beats, plant.silent = ({"V1": {"fault": "axle"}}, set()) if trouble == "fault" else ({}, {"V1"})
    plant.run(15)
    plant.post(f"/tasks/{task}/retry")
    plant.run(15)
    assert (plant.status(task), plant.where("C1")) == ("POOLED", "V1")

    for page in ("/alarms", "/waiting", f"/tasks/{task}", "/containers/C1"):
        assert {"place-load", "settle-task"} & desk.offers(page).keys(), page
    for page in (f"/admin/dispatch/task/{task}/change/", "/dashboard/details?kind=device&code=V1"):
        assert "/do/settle/" in desk.source(page), page

    desk.do(desk.offers("/alarms")["place-load"], **answer)
    plant.move_by_hand("C1", answer.get("location", "B1"))
    plant.run_until(lambda: plant.status(task) == "COMPLETED")
    assert plant.where("C1") == "B1"


@pytest.fixture
def missing(open_plant):
    """The picker has said that C1 is not at the station."""
    plant = open_plant(by_hand([lot("TEA", 5)], [lot("TEA", 5, day=2)]))
    plant.order("SO-1", TEA=2)
    plant.picker = Picker(plant)
    plant.picker.send("missing", msg_id=plant.picker.next_job()["msg_id"])
    plant.settle()
    return plant


def test_a_container_that_is_not_at_the_station_is_fetched_from_where_it_is(missing, desk):
    desk.do(desk.offers("/alarms")["place-load"], outcome="elsewhere", location="B2")
    missing.move_by_hand("C1", "B2")
    job = missing.picker.next_job()
    assert (job["container_code"], missing.sent("start_point", actions=["MOVE"])[-1]) == ("C1", ("B2",))
    assert missing.alarms() == []


def test_a_container_that_is_lost_at_the_station_is_written_off_and_the_order_goes_on(missing, desk):
    desk.do(desk.offers("/alarms")["place-load"], outcome="lost")
    missing.run(5)
    assert (missing.where("C1"), missing.alarms()) == (None, ["container_lost"])
    desk.do(desk.offers("/alarms")["write-off-container"])
    missing.picker.finish(job := missing.picker.next_job(), 2)
    missing.settle()
    assert (job["container_code"], missing.outcome("SO-1"), missing.alarms()) == ("C2", ("COMPLETED", [2]), [])


def test_a_container_that_was_lost_at_the_station_goes_on_when_it_is_found(missing, desk):
    desk.do(desk.offers("/alarms")["place-load"], outcome="lost")
    missing.post("/containers/C2/hold")
    missing.run(5)
    desk.do(desk.offers("/alarms")["locate-container"], location="ST1")
    missing.picker.finish(missing.picker.next_job(), 2)
    missing.run(3)
    assert (missing.outcome("SO-1"), missing.alarms()) == (("COMPLETED", [2]), [])


def test_the_settle_dialog_names_its_step_in_plain_markup_and_the_timeline_credits_the_person(open_plant, desk):
    plant = open_plant(empties(1))
    plant.doom(Fate.FAIL_LOADED, action="MOVE")
    task = plant.move("C1", "B1")
    plant.run_until(plant.alarms)
    dialog = desk.text(address := desk.offers("/alarms")["settle-task"])
    assert "Step 1: Move C1, A1 → B1" in dialog and "expand_more" not in dialog
    desk.do(address, outcome="done")
    timeline = desk.text(f"/tasks/{task}")
    assert "A person settled step 1: it was done." in timeline and "V1 finished" not in timeline


@pytest.mark.parametrize("language", ["en", "zh-hans"])
def test_every_registered_event_reads_as_words_in_a_timeline(open_plant, desk, language):
    open_plant(empties(1))
    data = {"container_code": "C1", "alarm_id": "1", "missing_qty": 2, "request": "other"}
    for seq, kind in enumerate([*EVENT_TYPES, "brand.new_kind"], 1000):
        Event.objects.create(seq=seq, type=kind, at=clock.now(), container_code="C1", data=data)
    desk.client.cookies["django_language"] = language
    timeline = desk.text("/containers/C1")
    assert [
        name for name in [*EVENT_TYPES, "brand.new_kind", "container_code", "missing_qty"] if name in timeline
    ] == []


def test_an_order_whose_container_arrived_on_hold_offers_to_release_it(open_plant, desk):
    plant = open_plant(hall([lot("TEA", 10)]))
    arrive_after(plant, "/containers/C1/hold")
    desk.fix(why(plant, "orders/SO-1"), "release-container")
    plant.run_until(lambda: plant.outcome("SO-1")[0] == "COMPLETED")


def test_an_order_whose_container_is_kept_for_another_picker_leads_to_its_own(open_plant):
    skus = ["TEA", "OIL", "RICE", "SALT"]
    site = hall(*([lot(sku, 10)] for sku in skus), stations=2)
    find(site, "locations", "ST2")["capacity"] = 1
    plant = open_plant(site)
    plant.post("/site/pause")
    plant.post("/devices/H1/pause")
    for sku in skus:
        plant.order(sku, end_point="ST2", **{sku: 1})
    plant.order("SO-1", end_point="ST1", SALT=1)
    plant.run(2)
    assert "C4" not in [task["container_code"] for task in plant.all("/tasks")]
    assert actions(why(plant, "orders/SO-1")) == ["resume-device"]
