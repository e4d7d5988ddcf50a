from playwright.sync_api import expect

from tests.polling.support import A, every
from tests.support.browser import log_in
from tests.support.server import eventually
from tests.support.sites import hall, lot


def test_a_supervisor_follows_a_blocked_order_to_its_cause_and_fixes_it(server, carrier, page):
    carrier.used_mb[A] = 120
    cards = [{"device_code": "V1", "data_limit_mb": 100}]
    server.open(carrier.site(cards, stops_device_cards=True, **every(1, "carddata")) | hall([lot("TEA", 5)]))
    eventually(lambda: server.get(f"/cards/{A}")["network_status"] == 0)
    log_in(page, server.address, "/waiting")
    page.evaluate("window.wasNotReloaded = true")
    page.get_by_role("searchbox").fill("half typed")

    server.order("SO/17", TEA=2)
    expect(page.locator("#stuck h3")).to_contain_text("stopped at its data limit")
    page.locator("#stuck summary").click()
    server.order("SO/18", TEA=1)
    expect(page.get_by_role("link", name="SO/18")).to_be_visible()
    expect(page.get_by_role("searchbox")).to_have_value("half typed")
    assert page.evaluate("window.wasNotReloaded")

    page.get_by_role("link", name="SO/17").click()
    page.get_by_role("link", name="Raise limit").click()
    limit = page.get_by_label("New monthly limit")
    limit.fill("110")
    page.context.set_offline(True)
    expect(page.locator("#disconnected")).to_be_visible()
    page.context.set_offline(False)
    expect(page.locator("#disconnected")).to_be_hidden()
    expect(limit).to_have_value("110")
    limit.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("must be above what the card has used")
    limit.fill("500")
    page.get_by_role("button", name="Raise limit").click()

    expect(page.locator("#status")).to_have_text("Completed")
    expect(page.locator("#history")).to_contain_text("2 × TEA picked from C1")
    expect(page.locator("#why")).to_have_count(0)

    server.post(f"/cards/{A}/stop")
    page.goto(f"{server.address}/alarms")
    page.get_by_role("link", name="Acknowledge").click()
    expect(page.locator("#closed-alarms")).to_contain_text("admin")
    assert "Traceback" not in server.log
