"""With real worker processes."""

import re

from playwright.sync_api import expect

from tests.polling.support import A, every, iccid
from tests.support.browser import log_in
from tests.support.server import eventually


def test_workers_keep_to_the_limit_and_a_supervisor_works_a_card(server, carrier, page):
    carrier.seconds = 0.05
    site = carrier.site([{"carrier": "CMCC"}] * 40, {"max_concurrency": 3}, **every(1, "card_status", "realname"))
    server.open(site)
    eventually(lambda: all(carrier.calls[iccid(n), what] > 1 for n in range(40) for what in ("status", "realname")))
    assert carrier.peak == 3  # One job takes two slots at most, so both processes were at work.

    log_in(page, server.address, f"/admin/polling/iotcard/{A}/change/")
    for label, status in (("Check now", 1), ("Stop", 0), ("Resume", 1)):
        page.get_by_role("link", name=label, exact=True).click()
        page.get_by_role("button", name=label, exact=True).click()
        expect(page.get_by_text(f"{label}: accepted.")).to_be_visible()
        eventually(lambda status=status: server.get(f"/cards/{A}")["network_status"] == status)
        page.reload()
    expect(page.get_by_text("admin asked to stop it.")).to_be_visible()
    page.get_by_role("link", name="Show all").click()
    expect(page.get_by_text("Stopped: a person stopped it.")).to_be_visible()

    page.goto(f"{server.address}/admin/polling/tally/")
    expect(page.locator("#queues tr", has_text="polling:realname")).to_have_text(re.compile(r"\s40\s.*\s100%", re.S))
    assert carrier.token not in server.log and "Traceback" not in server.log
