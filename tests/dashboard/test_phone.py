"""The shift pages in a browser, on a small screen and a bad network."""

from playwright.sync_api import expect

from tests.dashboard.test_handheld import by_hand
from tests.support.browser import log_in
from tests.support.server import eventually
from tests.support.sites import device, lot, place
from wes_site.simulator.floor import Fate


def open_site_with_an_alarm(server):
    site = by_hand(*[[lot("Nuts-Mix", 5)]] * 14)
    site["devices"].append(device("H2", "handheld", serves=["ST1"]))  # So the station is manned.
    site["locations"] += [place(f"H{n}", "berth", n, 50, sort_no=n) for n in (1, 2, 3)]
    site["lines"] = [{"line_no": "101", "line_type": "branch", "handcart": "C14"}]
    server.open(site)
    server.floor.fate_of = lambda command: Fate.FAIL_LOADED if command["action"] == "MOVE" else Fate.RUN
    server.order("SO-1", **{"Nuts-Mix": 2})
    eventually(server.alarms)
    return server.all("/tasks")[0]["task_id"]


def test_every_page_has_the_one_header_and_fits_a_phone(server, page):
    task = open_site_with_an_alarm(server)
    server.post("/delivery/start", {"lineType": "branch"})
    page.set_viewport_size({"width": 360, "height": 740})
    log_in(page, server.address, "/deliveries")
    paths = [
        "/",
        "/waiting",
        "/alarms",
        "/handheld",
        "/handheld/exits",
        "/handheld/labels",
        "/orders/SO-1",
        "/containers/C1",
    ]
    paths += [f"/tasks/{task}", f"/fix/settle-task?key={task}", "/find?q=nothing", "/cut-offs", "/forecast", "/report"]
    paths += ["/deliveries"]
    for other_language in ("简体中文", "English"):
        for path in paths:
            page.goto(server.address + path)
            expect(page.locator("body > header nav a")).to_have_count(9)
            expect(page.locator("body > header nav a").last).to_be_in_viewport(ratio=0.99)
            assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
        page.get_by_role("button", name=other_language).click()  # The board's own script must let this through.
        expect(page.get_by_role("button", name=other_language)).to_have_count(0)
    page.goto(f"{server.address}/alarms")
    assert page.locator("#open-alarms h3").first.bounding_box()["width"] > 280


def test_pages_say_when_an_answer_is_late_outdated_or_missing(server, page):
    task = open_site_with_an_alarm(server)
    page.clock.install()
    log_in(page, server.address, "/alarms")
    banner, held = page.locator("#disconnected"), []
    page.route("**/alarms", lambda route: held.append(route), times=1)
    while not held:
        page.clock.run_for(1000)
    page.clock.run_for(13_000)
    expect(banner).to_be_visible()
    held[0].continue_()
    expect(banner).to_be_hidden()
    with page.expect_request("**/alarms", timeout=20_000):  # The pause after a slow answer is capped.
        page.clock.run_for(6000)

    page.get_by_role("link", name="Settle the step").click()
    page.get_by_label("What happened").select_option("done")
    server.post(f"/tasks/{task}/settle", {"done": False, "on_device": True})
    page.get_by_role("button", name="Settle the step").click()
    expect(page.get_by_role("dialog")).to_contain_text("Nothing was done, because this has changed")

    page.goto(server.address)
    page.get_by_role("searchbox").fill("nuts-mix")
    page.get_by_role("button", name="Show more (2)").click()
    expect(page.locator("#found button")).to_have_count(14)
    page.keyboard.press("Escape")
    page.goto(f"{server.address}/#kind=device&code=V1")
    page.locator("#details").get_by_role("link", name="Pause").click()
    server.cut_power()
    page.get_by_role("dialog").get_by_role("button", name="Pause").click()
    expect(page.get_by_role("dialog")).to_contain_text("may not have been done")
    page.get_by_role("button", name="Back").click()
    page.get_by_role("button", name="Pause site").click()
    expect(page.get_by_text("the site may not have been paused")).to_be_visible()
