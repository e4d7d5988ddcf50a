import pytest
from django.contrib.auth.models import Group, User

from outbound.deliveries.models import Handover, PlannedLine
from outbound.deliveries.services import endings
from tests.outbound.deliveries.vault import lines_out, vault_site
from tests.support.forms import OpenForm
from tests.support.sites import lot

CHECKS = {"require_cart_scan": True, "require_seal": True, "require_crew": True}
SCANS = {"lineNo": "101", "handCartNo": "C101", "sealNo": "S-1", "crew": "G-17"}
PASSWORD = "correct horse 9"


@pytest.fixture
def staff(db):
    for name, group in {"clerk": "supervisor", "checker": "operator", "guest": "viewer"}.items():
        User.objects.create_user(name, password=PASSWORD).groups.add(Group.objects.get(name=group))


@pytest.fixture
def ready(open_vault):
    def opened(**required):
        site = vault_site(branch=2, berths=2, **required)
        site["containers"][0]["stock"] = [lot("<b>NOTES</b>", 40)]
        (vault := open_vault(site)).bring(101, 102)
        return vault

    return opened


def ask(plant, **more):
    answer = plant.call("POST", "/delivery/handover", SCANS | {"clerk": "clerk"} | more)
    assert answer.status_code == 202
    return answer.json()["handover"]["receiptNo"]


def approval(receipt, approver="checker", password=PASSWORD):
    return {"receiptNo": receipt, "approver": approver, "password": password}


def test_a_handover_needs_what_the_site_requires_and_records_it(ready):
    plant = ready(**CHECKS).plant
    faults = [{"handCartNo": ""}, {"sealNo": " "}, {"crew": None}, {"handCartNo": "C102"}, {"sealNo": "C101"}]
    assert [plant.refusal("/delivery/handover", SCANS | fault)[1] for fault in faults] == [
        *("cart_scan_required", "seal_required", "crew_required", "wrong_cart", "scanned_twice")
    ]

    first, repeat = (plant.post("/delivery/handover", SCANS)["handover"] for _twice in range(2))
    assert first == repeat == plant.get(f"/delivery/handovers/{first['receiptNo']}")
    assert (first["sealNo"], first["crew"], first["cartScanned"], first["stock"][0]["qty"]) == ("S-1", "G-17", True, 40)
    assert len(plant.events("delivery.handed_over")) == 1
    assert plant.refusal("/delivery/handover", SCANS | {"sealNo": "S-2"}) == (409, "already_handed_over")
    assert plant.refusal("/delivery/handover", SCANS | {"lineNo": "102", "handCartNo": "C102"}) == (409, "seal_used")


def test_the_cart_stays_until_a_second_person_approves(ready, staff):
    plant = (vault := ready(require_approval=True)).plant
    assert plant.refusal("/delivery/handover", SCANS) == (400, "clerk_required")
    receipt = ask(plant)
    assert (ask(plant), vault.paces(101), plant.where("C101")) == (receipt, [3], "H1")

    User.objects.filter(username="clerk").update(username="renamed")
    User.objects.create_superuser("g-17", password=PASSWORD)
    tries = [approval(receipt, name) for name in ("renamed", "g-17", "guest")] + [approval(receipt, password="x")]
    assert [plant.refusal("/delivery/approve", body)[1] for body in tries] == [
        *("same_person", "same_person", "may_not_approve", "wrong_password")
    ]

    first, repeat = (plant.post("/delivery/approve", approval(receipt)) for _twice in range(2))
    assert (first, first["clerk"], first["approvedBy"]) == (repeat, "clerk", "user:checker")
    assert (vault.paces(101), plant.where("C101")) == ([4], None)


def test_an_approvers_password_cannot_be_guessed_at_leisure(ready, staff):
    plant = ready(require_approval=True).plant
    receipt = ask(plant)
    for password in (*"abcde", PASSWORD):
        assert plant.refusal("/delivery/approve", approval(receipt, password=password)) == (409, "wrong_password")


def test_an_approval_is_of_what_was_shown(ready, staff):
    plant = (vault := ready(require_approval=True)).plant

    def refusal(receipt):
        return plant.refusal("/delivery/approve", approval(receipt))[1]

    first, corrected = ask(plant), ask(plant, sealNo="S-2")
    plant.post("/containers/C101/hold")
    assert (refusal(first), refusal(corrected)) == ("no_such_handover", "cart_held")

    plant.post("/containers/C101/release")
    vault.push("C101", "S101")
    vault.rest()
    assert (vault.paces(101), refusal(corrected)) == ([3], "no_such_handover")

    last = ask(plant)
    vault.withdraw(101)
    assert refusal(last) == "no_such_handover"


def test_a_return_is_recorded_against_the_line_even_days_later(ready):
    plant = (vault := ready(**CHECKS)).plant
    assert plant.refusal("/delivery/return", SCANS) == (409, "not_handed_over")
    plant.post("/delivery/handover", SCANS)
    vault.next_day()
    vault.start()
    back = SCANS | {"sealNo": "R-1", "note": "dented", "stock": [{"sku": "COINS", "qty": 3}]}
    faults = [{"crew": ""}, {"handCartNo": "C102"}, {"location": "H1"}]
    assert [plant.refusal("/delivery/return", back | fault)[1] for fault in faults] == [
        *("crew_required", "wrong_cart", "not_an_entry")
    ]

    first, repeat = (plant.post("/delivery/return", back) for _twice in range(2))
    assert (first, first["deliveryNo"], first["returnSealNo"]) == (repeat, "CK20260105", "R-1")
    assert (plant.where("C101"), plant.stock("C101")) == ("IN", {"COINS": 3})
    assert (len(plant.events("delivery.cart_returned")), plant.all("/delivery/handovers?open=true")) == (1, [])
    assert plant.refusal("/delivery/return", back | {"crew": "G-18"}) == (409, "already_returned")


def test_a_cart_that_is_announced_as_a_container_has_returned_and_is_still_to_be_checked(ready, admin_client):
    plant = (vault := ready(require_crew=True)).plant
    plant.post("/delivery/handover", SCANS)
    plant.post("/containers", {"code": "C101", "location": "IN"})
    handover = vault.lines()[101]["handover"]
    assert (bool(handover["returnedAt"]), handover["returnedBy"]) == (True, None)
    assert "not checked yet" in admin_client.get("/deliveries/state").text

    assert plant.post("/delivery/return", SCANS)["returnCrew"] == "G-17"
    assert "not checked yet" not in admin_client.get("/deliveries/state").text
    assert len(plant.events("container.arrived")) == 4


def test_a_line_makes_a_second_trip_and_late_repeats_of_the_first_do_not_touch_it(ready):
    plant = (vault := ready()).plant
    assert plant.refusal("/delivery/nextTrip", {"lineNo": "101"}) == (409, "not_handed_over")
    vault.hand_over(101)
    assert [plant.post("/delivery/nextTrip", {"lineNo": "101"})["trip"] for _twice in range(2)] == [2, 2]
    assert plant.refusal("/delivery/linesOut", lines_out(101)) == (409, "no_cart")
    receipt = plant.post("/delivery/return", {"lineNo": "101"})["receiptNo"]
    plant.floor.put("C101", "IN")
    vault.bring(101)

    plant.post("/delivery/handover", {"lineNo": "101", "trip": 1})
    assert vault.paces(101) == [3]
    vault.hand_over(101)
    plant.post("/delivery/return", {"lineNo": "101", "receiptNo": receipt})
    assert plant.post("/delivery/nextTrip", {"lineNo": "101", "trip": 1})["outPace"] == 4
    trips = plant.all("/delivery/handovers?lineNo=101")
    assert [(one["trip"], bool(one["returnedAt"])) for one in trips] == [(1, True), (2, False)]
    assert (vault.lines("?date=2026-01-05")[101]["trip"], len(plant.events("delivery.completed"))) == (2, 1)


def test_withdrawing_a_second_trip_leaves_the_first_on_record(ready):
    plant = (vault := ready()).plant
    vault.hand_over(101)
    vault.withdraw(102)
    plant.post("/delivery/nextTrip", {"lineNo": "101"})
    assert (vault.withdraw(101)["trip"], plant.events("delivery.canceled")) == (2, [])
    endings.put_back(PlannedLine.objects.get(trip_no=2).id, "test")
    assert [*PlannedLine.objects.filter(line="101").order_by("id").values_list("trip_no", "pace")] == [(1, 4), (2, 1)]


def test_custody_is_worked_in_the_admin_and_shown_in_the_history_and_on_the_receipt(ready, staff, client, admin_client):
    vault = ready(**CHECKS, require_approval=True)
    client.force_login(User.objects.get(username="clerk"))
    line = f"/admin/outbound/plannedline/{PlannedLine.objects.get(line='101').id}/do"
    OpenForm(client, f"{line}/hand-over/").send(scanned="C101", seal_no="<b>S-1</b>", crew="G-17")
    number = Handover.objects.get().id
    record, receipt = f"/admin/outbound/handover/{number}", f"/deliveries/receipts/{number}"
    assert "A second person must approve" in OpenForm(client, f"{record}/do/approve/").send(checked="on").text
    assert client.get(receipt).status_code == 404

    OpenForm(admin_client, f"{record}/do/approve/").send(checked="on")
    OpenForm(client, f"{record}/do/return/").send(scanned="C101", crew="G-18")
    OpenForm(client, f"{line}/next-trip/").send()
    assert (vault.lines()[101]["trip"], vault.plant.where("C101")) == (2, "IN")
    for address in (receipt, "/waiting/lines/101", "/containers/C101", f"{record}/change/"):
        page = client.get(address).text
        assert all(text in page for text in ("&lt;b&gt;S-1", "G-17", "G-18", "admin")), address
    assert "&lt;b&gt;NOTES" in client.get(receipt).text
    for query in (f"q={number}", "trip__line__code=101"):
        assert receipt in client.get(f"/admin/outbound/handover/?{query}").text
