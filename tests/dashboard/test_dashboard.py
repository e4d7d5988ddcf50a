from playwright.sync_api import expect

from tests.support.browser import log_in
from tests.support.server import eventually
from tests.support.sites import empties, hall, lot
from wes_site.simulator.floor import Fate

MARKUP = "<b>SO-1</b>"


def test_a_completion_arrives_without_a_reload_while_a_vehicle_moves(server, page):
    server.open(hall([lot("TEA", 5)]), speed=15)
    addresses = []
    page.on("request", lambda request: addresses.append(request.url))
    log_in(page, server.address)
    expect(page.locator("#devices li").last).to_have_text("V1idle")
    page.evaluate("window.wasNotReloaded = true")

    def picture():
        return page.evaluate("document.getElementById('traffic').toDataURL()")

    parked = picture()
    server.order(MARKUP, TEA=2)

    expect(page.locator("#messages")).to_contain_text(f"Order {MARKUP} is complete.")
    expect(page.locator("[data-count=COMPLETED] b")).to_have_text("1")
    eventually(lambda: picture() != parked)
    assert page.evaluate("window.wasNotReloaded")
    assert all(address.startswith(server.address) for address in addresses)


def test_a_supervisor_pauses_the_site_and_follows_an_alarm_to_its_fix(server, page):
    server.open(empties(1))
    server.floor.fate_of = lambda command: Fate.FAIL_LOADED if command["action"] == "MOVE" else Fate.RUN
    log_in(page, server.address)
    page.get_by_role("button", name="Pause site").click()
    expect(page.locator("#paused")).to_be_visible()
    expect(page.locator("#paused")).to_contain_text("not an emergency stop")
    task = server.move("C1", "B1")

    server.cut_power()
    expect(page.locator("#disconnected")).to_be_visible()
    server.start()
    expect(page.locator("#disconnected")).to_be_hidden()
    assert server.waiting(task) == ("paused", "site_paused")

    page.get_by_role("button", name="Resume site").click()
    page.locator("#alarms").get_by_text("V1 stopped with C1 on board").click()
    page.get_by_role("link", name="Retry").click()
    page.get_by_role("button", name="Retry").click()
    eventually(lambda: server.status(task) == "COMPLETED")


def test_the_api_docs_page_lists_the_calls(server, page):
    page.goto(f"{server.start().address}/api/v1/docs")
    expect(page.locator("[data-path='/api/v1/orders']").first).to_be_visible()
