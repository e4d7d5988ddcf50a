import pytest
from django.contrib.auth.models import Permission, User
from django.test import Client

from outbound.deliveries.models import Line, Plan, PlannedLine
from tests.outbound.deliveries.vault import lines_out
from wes_site.setup.site.loading import load_site

ADMIN = "/admin/outbound"


def test_every_model_can_be_listed_searched_and_opened(open_vault, admin_client):
    open_vault(berths=1).bring(101, 102)
    plan, row = Plan.objects.get(), PlannedLine.objects.get(line="101")
    for model, key, search in [
        ("line", "101", "C101"),
        ("handcart", "C101", "101"),
        ("berth", "H1", "H"),
        ("waitingspot", "W1", "W1"),
        ("plan", plan.id, "CK20260105"),
        ("plannedline", row.id, "CK20260105 C101"),
    ]:
        found = admin_client.get(f"{ADMIN}/{model}/", {"q": search}).context["cl"].result_list
        assert [one.pk for one in found] == [key]
        assert admin_client.get(f"{ADMIN}/{model}/{key}/change/").status_code == 200


def test_a_berth_and_a_line_that_are_added_in_the_admin_are_used(open_vault, admin_client):
    vault = open_vault(berths=1)
    berth = {"code": "H0", "sort_no": 0, "enabled": "on", "x": 1, "y": 1, "level": 0}
    assert admin_client.post(f"{ADMIN}/berth/add/", berth).status_code == 302
    assert [one.code for one in admin_client.get(f"{ADMIN}/berth/").context["cl"].result_list] == ["H0", "H1"]
    vault.plant.post("/containers", {"code": "NEW", "location": "IN"})
    admin_client.post(f"{ADMIN}/handcart/add/", {"container": "NEW"})
    admin_client.post(f"{ADMIN}/line/add/", {"code": "77", "line_type": "branch", "handcart": "NEW", "active": "on"})
    vault.call(77)
    vault.plant.post("/delivery/linesOutQueue")
    assert vault.lines()[77]["destinationNo"] == "H0"


def test_an_edited_plan_holds_only_the_supervisors_lines(open_vault, admin_client):
    vault = open_vault(started=False)
    admin_client.post(f"{ADMIN}/plan/add/", {"date": "2026-01-05", "line_type": "branch"})
    plan = Plan.objects.get()
    assert plan.lines.count() == 9
    assert admin_client.post(f"{ADMIN}/plan/add/", {"date": "2026-01-05", "line_type": "branch"}).status_code == 200
    admin_client.post(f"{ADMIN}/plan/{plan.id}/do/lines/", {"line_nos": ["101", "102"]})
    load_site(vault.site)
    assert vault.plant.refusal("/delivery/linesOut", lines_out(101)) == (409, "not_started")

    admin_client.post(f"{ADMIN}/plan/{plan.id}/do/start/")
    assert vault.plant.refusal("/delivery/linesOut", lines_out(103)) == (409, "not_started")
    vault.bring(101)
    refused = admin_client.post(f"{ADMIN}/plan/{plan.id}/do/lines/", {"line_nos": ["102"]})
    assert "they stay in the plan: 101" in refused.text
    admin_client.post(f"{ADMIN}/plan/{plan.id}/do/lines/", {"line_nos": ["101"]})
    assert len(vault.plant.events("delivery.completed")) == 1


def test_a_withdrawal_can_be_undone(open_vault, admin_client):
    vault = open_vault()
    vault.bring(101)
    page = f"{ADMIN}/plannedline/{PlannedLine.objects.get(line='101').id}"
    admin_client.post(f"{page}/do/withdraw/")
    assert vault.lines()[101]["withdrawn"]
    admin_client.post(f"{page}/do/put-back/")
    vault.bring(101)
    assert (vault.places(101), vault.paces(101)) == (["H1"], [3])


def test_a_plan_is_cancelled_and_reopened(open_vault, admin_client):
    vault = open_vault(branch=2)
    vault.bring(101, 102)
    page = f"{ADMIN}/plan/{Plan.objects.get().id}"
    assert "Cancel the plan" in admin_client.get(f"{page}/change/").text
    admin_client.post(f"{page}/do/cancel/")
    vault.rest()
    assert (Plan.objects.get().status, set(vault.places(101, 102))) == ("CANCELED", {"S101", "S102"})
    refused = admin_client.post(f"{page}/do/lines/", {"line_nos": ["101"]})
    assert (refused.status_code, PlannedLine.objects.count()) == (200, 2)

    admin_client.post(f"{page}/do/reopen/")
    vault.bring(101, 102)
    assert (vault.paces(101, 102), len(vault.plant.events("delivery.completed"))) == ([3, 3], 1)


def test_only_a_plan_that_has_not_started_is_deleted(open_vault, admin_client):
    open_vault()
    admin_client.post(f"{ADMIN}/plan/add/", {"date": "2026-01-06", "line_type": "branch"})
    started, new = Plan.objects.order_by("date")
    assert admin_client.post(f"{ADMIN}/plan/{started.id}/delete/", {"post": "yes"}).status_code == 403
    both = {"action": "delete_selected", "_selected_action": [started.id, new.id], "post": "yes"}
    assert (admin_client.post(f"{ADMIN}/plan/", both).status_code, Plan.objects.count()) == (200, 2)
    assert admin_client.get(f"{ADMIN}/plan/{new.id}/delete/").status_code == 200
    admin_client.post(f"{ADMIN}/plan/{new.id}/delete/", {"post": "yes"})
    assert list(Plan.objects.all()) == [started]


def test_a_line_is_deleted_from_its_plans_unless_it_was_ever_called(open_vault, admin_client):
    vault = open_vault(branch=2, atm=0)
    vault.bring(101)
    assert "101 (CK20260105 Branch)" in admin_client.post(f"{ADMIN}/line/101/delete/", {"post": "yes"}).text
    assert admin_client.post(f"{ADMIN}/line/102/delete/", {"post": "yes"}).status_code == 302
    assert ([line.code for line in Line.objects.all()], Plan.objects.get().status) == (["101"], "COMPLETED")


def test_a_plan_that_lost_its_only_line_takes_the_next_that_is_added(open_vault, admin_client):
    vault = open_vault(branch=1)
    admin_client.post(f"{ADMIN}/line/101/delete/", {"post": "yes"})
    admin_client.post(f"{ADMIN}/line/add/", {"code": "110", "line_type": "branch", "handcart": "C101", "active": "on"})
    assert (vault.call(110)["lineInfos"][0]["outPace"], vault.plant.events("delivery.completed")) == (2, [])


def test_the_settings_are_edited_in_the_admin(open_vault, admin_client):
    vault = open_vault()
    page = admin_client.get(f"{ADMIN}/deliverysettings/").url
    admin_client.post(page, {"max_outbound": 0})
    vault.call(101)
    assert vault.plant.refusal("/delivery/linesOut", lines_out(102)) == (409, "too_many_outbound")


@pytest.mark.parametrize(
    ("permissions", "statuses"),
    [([], [403, 403]), (["run_delivery"], [204, 403]), (["run_delivery", "change_plannedline"], [204, 204])],
)
def test_the_boards_buttons_need_permissions(open_vault, client, permissions, statuses):
    open_vault()
    user = User.objects.create_user("crew", is_staff=True)
    user.user_permissions.set(Permission.objects.filter(codename__in=["view_task", *permissions]))
    client.force_login(user)
    assert ("Call the ticked lines" in client.get("/deliveries").text) == bool(permissions)
    posts = [("/deliveries/call", lines_out(101)), ("/deliveries/withdraw", {"lineNo": "101"})]
    assert [client.post(*post, "application/json").status_code for post in posts] == statuses


def test_the_board_needs_a_login_and_its_buttons_the_csrf_token(admin_user):
    client = Client(enforce_csrf_checks=True)
    assert [client.get(path).status_code for path in ("/deliveries", "/deliveries/state")] == [302, 302]
    client.force_login(admin_user)
    assert "This site has no berths" in client.get("/deliveries").text
    assert client.post("/deliveries/start", {"lineType": "atm"}, "application/json").status_code == 403
