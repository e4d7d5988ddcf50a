"""Receiving and counting on the station page."""

from django.utils import translation
from playwright.sync_api import expect

from tests.dashboard.test_handheld import Picker, by_hand
from tests.support.browser import log_in
from tests.support.server import eventually
from tests.support.sites import find, lot


def test_a_receipt_is_taken_to_the_station_where_its_goods_are(open_plant):
    site = by_hand([], stations=2)
    find(site, "locations", "ST2")["put_commands"] = True
    plant = open_plant(site)
    plant.post("/receipts", {"ref": "ASN-1", "lines": [{"sku": "TEA", "qty": 5}]})
    plant.run(3)
    assert plant.get("/receipts/ASN-1")["station"] == "ST2"
    picker = Picker(plant)
    assert picker.send("receive-here", device="H1", ref="ASN-1") == "The containers for ASN-1 come to ST1."
    job = picker.next_job()
    assert [picker.finish(job, qty) for qty in (4006381333931, 6, 4)] == ["bad_qty", "unlikely_qty", "Put in 4 × TEA."]
    plant.settle()
    assert (plant.get("/receipts/ASN-1")["status"], plant.stock("C1")) == ("CLOSED", {"TEA": 4})


def test_a_counter_finds_goods_in_a_container_that_is_recorded_as_empty(open_plant):
    plant = open_plant(by_hand([], [lot("TEA", 1, batch="X", expires_at="2099-01-01T00:00:00Z")]))
    picker = Picker(plant)
    plant.move("C1", kind="count")
    job = picker.next_job()
    assert (picker.finish(job, 3), picker.send("found", msg_id=job["msg_id"], product="?")) == (
        "bad_qty",
        "wrong_product",
    )
    for _and_again in range(2):
        picker.send("found", msg_id=job["msg_id"], product="TEA", batch="X")
    for qty in (0, 3, 3):
        picker.finish(picker.next_job(), qty)
    plant.run(100)
    (found,) = plant.get("/containers/C1")["stock"]
    assert (found["batch"], found["qty"], found["expires_at"][:4], picker.job) == ("X", 3, "2099", None)


def test_goods_are_received_and_counted_with_scans_alone(server, page):
    language = "zh-hans"

    def at(prompt, *codes):
        with translation.override(language):
            expect(page.locator("#scan label")).to_have_text(translation.gettext(prompt), use_inner_text=True)
        for code in codes:
            page.keyboard.type(f"{code}\n")

    def count(sku, batch, qty):
        expect(page.locator("#job h1")).to_have_text(sku, use_inner_text=True)
        at("Scan the container", "C1")
        expect(page.locator("#job [data-field=batch]")).to_have_text(batch)
        at("How many are in the container?", qty)

    site = by_hand([lot("TEA", 4, batch="OLD")], [])
    server.open(site | {"skus": [{"sku": "OIL", "barcodes": ["96385074"]}]})
    with server.controller.lock:
        del server.floor.machines["H1"]
    line = {"sku": "TEA", "qty": 10, "batch": "NEW", "expires_at": "2099-03-01T00:00:00Z"}
    server.post("/receipts", {"ref": "ASN-<1>", "lines": [line]})
    log_in(page, server.address, "/handheld/receive")
    page.context.add_cookies([{"name": "django_language", "value": language, "url": server.address}])
    page.set_viewport_size({"width": 360, "height": 800})
    page.reload()
    expect(page.locator("#receipts")).to_contain_text("0/10 × TEA NEW")
    at("Scan", "CMD-SIGN-ON")

    at("Scan the container", "C1")
    expect(page.locator("#job [data-field=expires_at]")).to_have_text("2099-03-01")
    at("Put the goods into the container, and scan it again", "CMD-FULL")
    at("How many went in before it was full?", "CMD-6", "CMD-OK")
    at("Scan the container", "C2")
    at("Put the goods into the container, and scan it again", "CMD-QTY")
    at("How many have come? Put them all in.", "5")
    expect(page.locator("#outcome.refused")).to_be_visible()
    at("How many have come? Put them all in.", "CMD-OK")
    expect(page.locator("#no-receipts")).to_be_visible()
    assert (server.stock("C1"), server.stock("C2")) == ({"TEA/OLD": 4, "TEA/NEW": 6}, {"TEA/NEW": 5})

    server.post("/counts", {"containers": ["C1"]})
    expect(page.locator("#job")).to_be_visible(timeout=30_000)
    count("TEA", "NEW", "0")
    expect(page.locator("[data-when=is_recount]")).to_be_visible()
    count("TEA", "NEW", "6")
    at("Scan the container", "C1")
    at("How many are in the container?", "CMD-FOUND")
    at("Scan the product that you have found", "96385074")
    at("Scan or type its batch. Without one, press OK.", "CMD-OK")
    at("How many are in the container?", "4")
    count("OIL", "", "2")
    count("OIL", "", "2")
    eventually(lambda: server.stock("C1") == {"TEA/OLD": 4, "TEA/NEW": 6, "OIL": 2})
