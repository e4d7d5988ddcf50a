"""The station page: signing on, checked scans, totes and put-backs."""

import pytest
from playwright.sync_api import expect

from tests.dashboard.test_handheld import Picker, by_hand
from tests.support.browser import log_in
from tests.support.server import eventually
from tests.support.sites import find, lot
from wes_site.dashboard.handheld import work
from wes_site.simulator.sample import sample_site
from wes_site.simulator.scenes import hand_station

TEA, RICE = "4006381333931", "96385074"
PRODUCTS = [
    {"sku": "TEA", "name": "Green <b>tea</b>", "unit": "tin", "barcodes": [TEA]},
    {"sku": "RICE", "barcodes": [RICE]},
]


def station(**settings):
    site = by_hand([lot("TEA", 20, compartment="B2"), lot("OIL", 20)], [lot("RICE", 20)])
    find(site, "locations", "ST1").update(settings)
    return site


class Scanner(Picker):
    def scan(self, code, job=None, **so_far):
        told = {"msg_id": job["msg_id"], "container": job["container_code"]} if job else {}
        answer = self.client.post(
            "/handheld/scan", {"device": "H1", "scanned": code} | told | so_far, "application/json"
        )
        return answer.json().get("code") or answer.json()["meaning"]

    def pick_into(self, tote):
        job = self.next_job()
        assert self.scan(tote, job) in ("tote", "confirmation")
        self.finish(job, job["qty"])
        self.plant.settle()

    @property
    def wall(self):
        return work.screens()[0]["H1"]["walls"][0]


@pytest.fixture
def plant(open_plant):
    plant = open_plant(station(slots=1, needs_totes=True))
    plant.silent.add("H1")
    return plant


@pytest.fixture
def picker(plant):
    return Scanner(plant)


def test_a_station_gets_no_orders_while_nobody_is_at_work(plant, picker):
    for presence in ("break", "off"):
        picker.send("presence", device="H1", presence=presence)
        plant.order(presence, end_point="ST1" if presence == "off" else None, OIL=1)
        plant.run(20, step_s=5)
    assert ([order["slot"] for order in plant.all("/orders")], plant.commands()) == ([None, None], [])
    assert plant.get("/waiting/orders/off")["chains"][0]["links"][-1]["cause"] == "no_picker"

    picker.send("presence", device="H1", presence="on")
    picker.pick_into("T1")
    assert [(one["station"], one["slot"], one["picker"]) for one in plant.events("order.picked")] == [
        ("ST1", 1, "user:person-0")
    ]
    picker.client.post("/admin/logout/")
    assert work.screens()[0]["H1"]["picker"] is None


def test_a_pick_needs_the_right_product_a_tote_and_the_right_slot(plant, picker):
    plant.post("/skus", PRODUCTS)
    plant.order("SO-1", TEA=2)
    job = picker.next_job()
    assert (job["name"], job["compartment"], job["slot"]) == ("Green <b>tea</b>", "B2", 1)

    assert [picker.scan(code, job) for code in (RICE, "TEA", "T1", "SLOT-1")] == [
        *["wrong_product"] * 3,
        "product_needed",
    ]
    assert picker.finish(job, 2) == "product_needed"
    assert picker.send("finish", msg_id=job["msg_id"], scanned="C1", qty=2, product=TEA) == "tote_needed"
    scans = (TEA, "SLOT-1", "C2", "T1", "SLOT-2", "T2", "t1", "SLOT-1")
    assert [picker.scan(code, job, product=TEA) for code in scans] == [
        *("product", "tote_needed", "not_a_tote", "tote", "wrong_slot", "wrong_product", "confirmation", "confirmation")
    ]


def test_a_full_tote_takes_part_of_a_pick_and_the_slot_is_free_once_it_is_cleared(plant, picker):
    plant.order("SO-1", OIL=5)
    plant.order("SO-2", OIL=1)
    job = picker.next_job()
    picker.scan("T1", job)
    assert picker.send("tote-full", msg_id=job["msg_id"], tote="T1", qty=5) == "bad_qty"
    for _and_again in range(2):
        picker.send("tote-full", msg_id=job["msg_id"], tote="T1", qty=3)
    picker.pick_into("T2")

    packed = [(tote["code"], tote["lines"][0]["qty"]) for tote in plant.get("/orders/SO-1")["totes"]]
    assert packed == [(one["tote"], one["qty"]) for one in plant.events("order.picked")] == [("T1", 3), ("T2", 2)]
    assert plant.events("order.completed")[0]["totes"] == plant.get("/orders/SO-1")["totes"]
    assert (picker.wall["slots"][0]["state"], plant.get("/orders/SO-2")["slot"]) == ("finished", None)

    assert picker.scan("T2") == "cleared"
    assert plant.get("/totes/T2").items() >= {"status": "READY", "order_id": "SO-1", "other_totes": ["T1"]}.items()
    assert plant.call("GET", "/totes/T9").status_code == 404
    plant.settle()
    plant.run(100, step_s=10)
    picker.pick_into("T2")
    assert plant.get("/totes/T2")["order_id"] == "SO-2"


def test_a_short_order_has_its_tote_set_aside_and_goes_on_in_it(plant, picker):
    plant.order("SO-1", OIL=1, NEW=1)
    picker.pick_into("T1")
    assert picker.wall["slots"][0].items() >= {"state": "set_aside", "tote": "T1"}.items()
    assert (picker.scan("SLOT-1"), plant.get("/totes/T1")["status"]) == ("cleared", "WAITING")

    plant.order("SO-2", OIL=1)
    assert picker.scan("T1", picker.next_job()) == "tote_in_use"
    picker.pick_into("T2")
    picker.scan("T2")
    plant.post("/containers/C1/adjust", {"ref": "r", "sku": "NEW", "delta": 1, "reason": "found"})
    picker.pick_into("T1")

    assert [line["sku"] for line in plant.get("/totes/T1")["lines"]] == ["OIL", "NEW"]


def test_without_totes_the_page_says_whose_goods_to_take_out(open_plant):
    picker = Scanner(plant := open_plant(station(slots=1)))
    plant.order("SO-1", OIL=1, NEW=1)
    picker.pick_into("SLOT-1")
    assert picker.wall["departures"] == [{"slot": 1, "order_id": "SO-1", "state": "set_aside"}]


def test_a_cancelled_orders_goods_go_back_from_their_tote(plant, picker):
    plant.order("SO-1", OIL=3, NEW=1)
    picker.pick_into("T1")
    picker.scan("T1")
    plant.post("/orders/SO-1/cancel")
    assert plant.get("/totes/T1")["status"] == "PUT_BACK"

    job = picker.next_job()
    assert (job["action"], job["from_tote"], picker.scan("C1", job)) == ("PUT", "T1", "confirmation")
    assert picker.finish(job, 3) == "Put in 3 × OIL."
    plant.settle()
    assert (plant.stock("C1")["OIL"], plant.get("/totes/T1")["status"]) == (20, "EMPTY")


def test_a_batch_of_orders_is_picked_with_scans_alone(server, page):
    def scan(*codes):
        for code in codes:
            page.keyboard.type(f"{code}\n")

    def at(prompt):
        expect(page.locator("#scan label")).to_have_text(prompt, use_inner_text=True)

    def shown(field):
        return page.locator(f"#job [data-field={field}]").first.text_content()

    server.open(station(slots=2, needs_totes=True))
    with server.controller.lock:
        del server.floor.machines["H1"]
    server.post("/skus", PRODUCTS)
    orders = {"SO-1": {"TEA": 2, "RICE": 1}, "SO-2": {"TEA": 12}, "SO-3": {"RICE": 3}}
    for order_id, lines in orders.items():
        server.order(order_id, **lines)
    log_in(page, server.address, "/handheld")
    outcome, totes = page.locator("#outcome"), (f"T{n}" for n in range(1, 9))
    expect(page.get_by_text("Sign on to get work.")).to_be_visible()
    scan("CMD-SIGN-ON")

    left = {order_id: set(lines) for order_id, lines in orders.items()}
    while any(left.values()):
        expect(page.locator("#job")).to_be_visible()
        order_id, sku, slot = shown("order_id"), shown("sku"), shown("slot")
        if page.get_by_text("Scan the container").is_visible():
            scan(shown("container_code"))
        at("Scan the product")
        scan(RICE if sku == "TEA" else TEA)
        expect(outcome).to_contain_text("Wrong product")
        scan(TEA if sku == "TEA" else RICE)
        if left[order_id] == set(orders[order_id]):
            at("Put a tote into the slot, and scan it")
            scan(next(totes))
        at("Put the goods into the slot, and scan it")
        if order_id == "SO-2":
            expect(page.locator("#job h1")).to_have_text("12 × Green <b>tea</b>", use_inner_text=True)
            scan("CMD-FULL", "CMD-1", "CMD-0", "CMD-OK")
            at("Put a tote into the slot, and scan it")
            scan(next(totes))
            at("Put the goods into the slot, and scan it")
        scan(f"SLOT-{slot}")
        expect(outcome).to_contain_text("Picked")
        left[order_id].remove(sku)
        if not left[order_id]:
            expect(page.locator("#to-clear")).to_contain_text(f"{order_id} is finished")
            scan(f"SLOT-{slot}")
            expect(outcome).to_have_text(f"Slot {slot} is clear.")

    eventually(lambda: len(server.all("/orders?status=COMPLETED")) == 3)
    assert [tote["lines"][0]["qty"] for tote in server.get("/orders/SO-2")["totes"]] == [10, 2]
    assert (server.stock("C1")["TEA"], server.stock("C2"), server.alarms()) == (6, {"RICE": 16}, [])
    scan("CMD-BREAK")
    expect(page.get_by_role("heading", name="You are on a break.")).to_be_visible()


def test_the_demo_has_a_station_to_work_by_hand(open_plant):
    site = sample_site("http://127.0.0.1:9", "token", {"protocol": "http", "url": "http://127.0.0.1:9"})
    hand_station.HandStationScene().add_to(site)
    picker = Scanner(plant := open_plant(site))
    plant.silent.add(hand_station.HANDHELD)
    picker.send("presence", device=hand_station.HANDHELD, presence="on")
    plant.order("SO-1", **{"TEA-S": 1})
    plant.run_until(lambda: work.screens()[0][hand_station.HANDHELD]["job"])

    job = work.screens()[0][hand_station.HANDHELD]["job"]
    assert (job["name"], bool(job["compartment"]), picker.scan("tea-s", job)) == ("Tea, 250 g", True, "product")
