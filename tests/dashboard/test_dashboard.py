from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.dashboard.relay import Relay
from tests.support.browser import log_in
from tests.support.server import eventually
from tests.support.sites import empties, hall, lot, tower
from wes_site.simulator.floor import Fate

MARKUP = "<b>SO-1</b>"


def on_screen(page, x, y):
    """Where a point of the floor is in the window."""
    script = """async ([x, y]) => {
        const { camera } = (await import("/static/dashboard/dashboard.js")).map;
        await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
        const { left, top } = camera.surface.getBoundingClientRect();
        return [left + camera.px(x), top + camera.py(y)];
    }"""
    return page.evaluate(script, [x, y])


def colour_at(page, x, y):
    script = """([x, y]) => {
        const canvas = document.getElementById("ground"), { left, top } = canvas.getBoundingClientRect();
        return [...canvas.getContext("2d").getImageData(x - left, y - top, 1, 1).data];
    }"""
    return page.evaluate(script, on_screen(page, x, y))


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
    expect(page.locator("#done b")).to_have_text("1")
    expect(page.locator("[data-chart=backlog] b")).to_have_text("0")
    for name in ("throughput", "taskTime", "fleetUse"):
        assert int(page.locator(f"[data-chart={name}] b").inner_text().replace(",", "")) > 0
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
    expect(page.locator("#alarms")).to_contain_text("V1 stopped with C1 on board")
    page.locator("#devices").get_by_role("button", name="V1").click()
    page.locator("#details").get_by_role("link", name="Retry", exact=True).click()
    page.get_by_role("dialog").get_by_role("button", name="Retry").click()
    eventually(lambda: server.status(task) == "COMPLETED")
    expect(page.locator("#alarms")).to_be_empty()


def test_a_page_whose_network_goes_dead_says_so_and_catches_up_by_itself(server, page):
    server.open(empties(2))
    with closing(Relay(server.port)) as relay:
        log_in(page, relay.address)
        expect(page.locator("#done b")).to_have_text("0")
        page.wait_for_load_state("networkidle")
        page.evaluate("window.wasNotReloaded = true")
        full, free = colour_at(page, 1, 10), colour_at(page, 1, 20)
        assert full != free

        relay.is_dead = True
        task = server.move("C1", "B1", ref="MISSED")
        eventually(lambda: server.status(task) == "COMPLETED")
        expect(page.locator("#disconnected")).to_be_visible()
        expect(page.locator("#messages")).to_be_empty()
        relay.is_dead = False

        expect(page.locator("#disconnected")).to_be_hidden()
        expect(page.locator("#messages a")).to_have_text(["Task MISSED is complete: C1."])
        expect(page.locator("#done b")).to_have_text("1")
        assert (colour_at(page, 1, 10), colour_at(page, 1, 20)) == (free, full)
        assert page.evaluate("window.wasNotReloaded")


def test_a_supervisor_pans_zooms_searches_and_clicks(server, page):
    server.open(tower([lot("TEA", 5)]))
    log_in(page, server.address)
    title = page.locator("#details h3")
    expect(page.get_by_role("button", name="Level 0")).to_have_attribute("aria-pressed", "true")

    x, y = on_screen(page, -10, 10)
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 50, y + 30, steps=3)
    page.mouse.up()
    assert on_screen(page, -10, 10) == pytest.approx([x + 50, y + 30], abs=1)
    expect(title).to_be_hidden()
    ten_metres = on_screen(page, 0, 10)[0] - x - 50
    page.mouse.wheel(0, -300)
    eventually(lambda: on_screen(page, 0, 10)[0] == pytest.approx(x + 50 + 2 * ten_metres, abs=2))
    page.mouse.click(x + 50, y + 30)
    expect(title).to_have_text("ST1 Picking station")

    page.get_by_role("button", name="Whole level").click()
    page.mouse.click(*on_screen(page, 0, 0))
    expect(title).to_have_text("V1 Vehicle")
    page.locator("#details").get_by_role("link", name="Pause").click()
    page.get_by_role("dialog").get_by_role("button", name="Pause").click()
    expect(page.locator("#devices li").first).to_have_text("V1paused")
    expect(page.locator("#details")).to_contain_text("Paused by admin")

    page.get_by_role("searchbox").fill("tea")
    page.keyboard.press("Enter")
    expect(title).to_have_text("C1 Container")
    expect(page.get_by_role("button", name="Level 1")).to_have_attribute("aria-pressed", "true")
    page.mouse.click(*on_screen(page, 1, 5))
    expect(title).to_have_text("U1 Storage slot")
    page.get_by_role("link", name="Block this location").click()
    page.get_by_role("button", name="Save", exact=True).click()
    eventually(lambda: server.all("/blocks"))
    page.goto(f"{server.address}/#kind=location&code=U1")
    expect(page.locator("#details")).to_contain_text("U1 was blocked by admin")

    page.get_by_role("button", name="简体中文").click()
    expect(page.locator("html")).to_have_attribute("lang", "zh-hans")
    page.get_by_role("button", name="English").click()
    page.get_by_role("button", name="Log out").click()
    expect(page.get_by_label("Password")).to_be_visible()


def test_the_api_docs_page_lists_the_calls(server, page):
    page.goto(f"{server.start().address}/api/v1/docs")
    # Of so long a list, the page draws only what is in view.
    expect(page.locator("[data-path='/api/v1/alarms']").first).to_be_visible()
