from playwright.sync_api import expect

from tests.outbound.deliveries.vault import vault_site
from tests.support.browser import log_in
from tests.support.server import PASSWORD


def test_a_delivery_is_run_from_the_board(server, page):
    site = vault_site(branch=5, berths=2, spots=1)
    site["lines"][0]["name"] = "<i>Harbour</i>"
    log_in(page, server.open(site).address, "/deliveries")

    def expect_lines(**at):
        for place, number in at.items():
            expect(page.locator(f"[data-place={place}]:is(.ready, .standing) b")).to_have_text(number)

    def hand_over(cart):
        with server.controller.lock:
            server.floor.take_away(cart)
        page.keyboard.type(f"{cart}\n")
        expect(page.locator("#handover")).to_be_hidden()

    page.get_by_role("button", name="Start today's Branch delivery").click()
    for number in ("102", "101", "103", "104"):
        page.get_by_role("checkbox", name=number).check()
    page.locator(".plan [data-line='105']").get_by_role("button", name="Withdraw").click()
    page.get_by_role("button", name="Confirm the withdrawal").click()
    expect(page.locator(".plan [data-line='105']")).to_contain_text("Withdrawn")  # The ticks outlive this refresh.
    expect(page.locator(".call-order")).to_have_text("In this order: 102, 101, 103, 104")
    expect(page.locator(".turn:visible")).to_have_text(["2", "1", "3", "4"])
    page.get_by_role("button", name="Call the ticked lines").click()
    expect_lines(H1="102", H2="101", W1="103")
    expect(page.locator("#queue b")).to_have_text(["104"])
    expect(page.locator("[data-place=H2]")).to_contain_text("<i>Harbour</i>")

    page.locator("[data-place=H2]").get_by_role("button", name="Hand over").click()
    page.keyboard.type("C102\n")
    expect(page.locator("#handover")).to_contain_text("C102 is not the cart of line 101")
    hand_over("C101")
    expect_lines(H2="103", W1="104")
    expect(page.get_by_role("status").filter(has_text="complete")).to_have_count(0)

    page.locator("[data-place=H1]").get_by_role("button", name="Hand over").click()
    hand_over("C102")
    expect_lines(H1="104")
    expect(page.get_by_role("status").filter(has_text="complete")).to_have_count(0)
    for berth, cart in (("H1", "C104"), ("H2", "C103")):
        page.locator(f"[data-place={berth}]").get_by_role("button", name="Hand over").click()
        hand_over(cart)
    number = server.events("delivery.called")[0]["deliveryNo"]
    expect(page.get_by_text(f"Delivery {number} Branch is complete.")).to_be_visible()
    assert server.all("/delivery/lines")[0]["handedOverBy"] == "user:admin"
    assert server.floor.violations == []

    server.cut_power()
    expect(page.get_by_text("Connection lost")).to_be_visible()


def test_a_cart_is_handed_over_by_two_people_comes_back_and_goes_out_again(server, page):
    required = {f"require_{name}": True for name in ("cart_scan", "seal", "crew", "approval")}
    server.open(vault_site(branch=1, berths=1, spots=1, **required))
    server.manage("createsuperuser", "--no-input", "--username=checker", "--email=", DJANGO_SUPERUSER_PASSWORD=PASSWORD)
    server.post("/delivery/start", {"lineType": "branch"})
    server.post("/delivery/linesOut", {"lineInfos": ["101"]})
    log_in(page, server.address, "/deliveries")

    page.get_by_role("button", name="Hand over").click()
    page.keyboard.type("C101\nS-1\nG-17\n")
    page.get_by_role("button", name="Approve").click()
    expect(page.locator("#approve dd")).to_have_text(["C101", "S-1", "G-17", "admin"])
    page.keyboard.type(f"admin\n{PASSWORD}\n")
    expect(page.locator("#approve")).to_contain_text("A second person must approve")
    with server.controller.lock:
        server.floor.take_away("C101", is_reported=False)
    page.keyboard.type(f"checker\n{PASSWORD}\n")
    with page.expect_popup() as opened:
        page.get_by_role("link", name="Handover receipt").click()
    expect(opened.value.locator("figcaption")).to_have_text(server.all("/delivery/handovers")[0]["receiptNo"])

    with server.controller.lock:
        server.floor.put("C101", "IN")
    page.get_by_role("button", name="Record the return").click()
    page.keyboard.type("C101\nG-17\n")
    page.get_by_role("button", name="Send out again").click()
    page.get_by_role("button", name="Add the trip").click()
    page.get_by_role("checkbox", name="101").check()
    page.get_by_role("button", name="Call the ticked lines").click()
    expect(page.locator("[data-place=H1].ready")).to_have_attribute("data-trip", "2")
    assert server.floor.violations == []
