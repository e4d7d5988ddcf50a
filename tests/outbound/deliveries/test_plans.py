import pytest

from outbound.deliveries.models import Plan, PlannedLine
from outbound.deliveries.services import endings, plans
from tests.outbound.deliveries.vault import lines_out, vault_site
from wes_core.errors import BadInput, Conflict
from wes_site.setup.site.loading import load_site


def test_tomorrow_starts_clean_and_yesterday_can_be_looked_up(open_vault):
    vault = open_vault(branch=1)
    vault.bring(101)
    vault.hand_over(101)
    vault.bring_back(101)
    vault.plant.run(5)
    vault.rest()
    vault.next_day()
    assert vault.paces(101) == [1]
    assert vault.plant.refusal("/delivery/linesOut", lines_out(101)) == (409, "not_started")

    assert vault.start()["deliveryNo"] == "CK20260106"
    vault.bring(101)
    assert [vault.lines(f"?date=2026-01-0{day}")[101]["outPace"] for day in (5, 6)] == [4, 3]
    assert [one["deliveryNo"] for one in vault.plant.events("delivery.completed")] == ["CK20260105", "CK20260106"]


def test_a_plan_that_runs_past_midnight_goes_on(open_vault):
    vault = open_vault(branch=2)
    vault.bring(101)
    vault.next_day()
    vault.bring(102)
    assert [one["deliveryNo"] for one in vault.plant.events("delivery.completed")] == ["CK20260105"]
    assert [vault.hand_over(number)["deliveryNo"] for number in (101, 102)] == ["CK20260105"] * 2
    assert vault.paces(101, 102) == [4, 4]
    assert vault.plant.refusal("/delivery/linesOut", lines_out(101)) == (409, "not_started")


def test_a_cart_that_is_outbound_since_yesterday_goes_with_yesterdays_plan(open_vault):
    vault = open_vault(branch=2)
    vault.withdraw(102)
    vault.bring(101)
    vault.next_day()
    vault.start()
    assert [row["deliveryNo"] for row in vault.call(101, 102)["lineInfos"]] == ["CK20260105", "CK20260106"]
    assert vault.hand_over(101)["deliveryNo"] == "CK20260105"
    assert (vault.lines()[101]["deliveryNo"], vault.paces(101)) == ("CK20260106", [1])


def test_starting_a_plan_withdraws_the_uncalled_lines_of_the_one_before_and_says_so(open_vault):
    vault = open_vault(branch=3)
    vault.start("atm")
    vault.bring(101)
    vault.next_day()
    assert vault.start()["withdrawnLines"] == vault.start()["withdrawnLines"] == ["102", "103"]
    assert vault.plant.events("delivery.started")[-1]["withdrawnLines"] == ["102", "103"]
    yesterday = vault.lines("?date=2026-01-05")
    assert [number for number, row in yesterday.items() if row["withdrawn"]] == [102, 103]
    assert [row["deliveryNo"] for row in vault.call(102, 901)["lineInfos"]] == ["CK20260106", "CK20260105"]

    old = PlannedLine.objects.get(line="103", withdrawn=True)
    with pytest.raises(Conflict, match="CK20260106 Branch has been started"):
        endings.put_back(old.id, "test")
    with pytest.raises(Conflict, match="CK20260106 Branch has been started"):
        plans.edit(old.plan, ["101", "103"], "test")


def test_a_left_over_line_that_has_changed_its_type_does_not_take_the_call(open_vault):
    vault = open_vault(branch=2)
    vault.next_day()
    vault.site["lines"][0]["line_type"] = "atm"
    load_site(vault.site)
    assert vault.start("atm")["withdrawnLines"] == ["101"]


def test_a_left_over_line_beside_a_plan_that_is_already_started_does_not_take_the_call(open_vault):
    vault = open_vault(branch=1)
    vault.next_day()
    Plan.objects.filter(id=plans.plan_for(plans.today(), "branch").id).update(status="IN_PROGRESS")
    assert vault.call(101)["lineInfos"][0]["deliveryNo"] == "CK20260106"


def test_a_plan_whose_lines_are_all_withdrawn_is_cancelled_and_not_complete(open_vault):
    vault = open_vault(branch=2)
    vault.withdraw(101)
    vault.withdraw(102)
    assert (vault.plant.events("delivery.completed"), len(vault.plant.events("delivery.canceled"))) == ([], 1)
    assert vault.plant.refusal("/delivery/start", {"lineType": "branch"}) == (409, "plan_canceled")

    endings.put_back(PlannedLine.objects.get(line="101").id, "test")
    vault.bring(101)
    assert vault.start()["status"] == "COMPLETED"


def test_a_plan_of_which_nothing_was_called_is_cancelled_by_the_next(open_vault):
    vault = open_vault(branch=2)
    vault.next_day()
    vault.start()
    assert [one["deliveryNo"] for one in vault.plant.events("delivery.canceled")] == ["CK20260105"]
    assert vault.plant.events("delivery.completed") == []


def test_cancelling_a_plan_returns_its_carts_from_wherever_they_are(open_vault):
    vault = open_vault(branch=6, berths=2, spots=2)
    vault.bring(101, 102, 103, 104, 105)
    vault.hand_over(101)
    vault.plant.run_until(lambda: vault.places(103) == [None], step_s=1)
    cancel = {"lineType": "branch", "deliveryNo": "CK20260105"}
    assert vault.plant.refusal("/delivery/cancel", cancel, "upstream")[0] == 403
    assert [vault.plant.post("/delivery/cancel", cancel)["status"] for _ in range(2)] == ["CANCELED"] * 2
    vault.rest()
    assert [place[0] for place in vault.places(102, 103, 104, 105)] == ["S"] * 4
    assert (vault.paces(101, 102, 106), vault.plant.alarms()) == ([4, 1, 1], [])
    assert (vault.plant.events("delivery.completed"), len(vault.plant.events("delivery.canceled"))) == ([], 1)
    assert vault.plant.refusal("/delivery/cancel", {"lineType": "atm"}) == (409, "not_started")


def test_an_action_that_names_its_plan_never_reaches_the_next(open_vault):
    vault = open_vault(branch=3)
    vault.bring(101, 102)
    vault.next_day()
    old = {"deliveryNo": "CK20260105"}
    assert vault.plant.refusal("/delivery/start", old | {"lineType": "branch"}) == (409, "not_today")
    vault.start()
    for _ in range(2):
        assert vault.plant.post("/delivery/withdraw", old | {"lineNo": "101"})["deliveryNo"] == "CK20260105"
        assert vault.plant.post("/delivery/handover", old | {"lineNo": "102"})["outPace"] == 4
    assert vault.plant.refusal("/delivery/linesOut", old | lines_out(103)) == (409, "not_started")
    assert [(row["outPace"], row["withdrawn"]) for row in vault.lines("?lineType=branch").values()] == [(1, False)] * 3
    for number in ("20260105", "CK20261305", "CK2026"):
        assert vault.plant.refusal("/delivery/withdraw", {"lineNo": "101", "deliveryNo": number})[0] == 400


def test_a_withdrawal_is_refused_if_the_line_has_moved_on_since_it_was_shown(open_vault):
    vault = open_vault()
    vault.bring(101)
    assert vault.plant.refusal("/delivery/withdraw", {"lineNo": "101", "outPace": 1}) == (409, "line_changed")
    for _ in range(2):
        assert vault.plant.post("/delivery/withdraw", {"lineNo": "101", "outPace": 3})["withdrawn"]


def test_loading_the_site_again_leaves_progress_alone(open_vault):
    vault = open_vault(branch=5, berths=2)
    vault.bring(101, 102, 103)
    vault.hand_over(101)
    vault.withdraw(104)
    before = vault.lines()
    load_site(vault.site)
    assert vault.lines() == before


def test_a_plan_follows_the_active_lines_but_keeps_those_that_were_called(open_vault):
    site = vault_site(branch=3)
    site["lines"][2]["active"] = False
    vault = open_vault(site)
    assert vault.plant.refusal("/delivery/linesOut", lines_out(103)) == (409, "not_started")
    vault.bring(101)
    for line, active in zip(site["lines"], (False, False, True), strict=False):
        line["active"] = active
    load_site(site)
    assert list(vault.lines("?date=2026-01-05")) == [101, 103]
    vault.bring(103)
    assert len(vault.plant.events("delivery.completed")) == 1


def test_lines_may_swap_carts_and_a_called_line_keeps_its_own(open_vault):
    vault = open_vault()
    vault.bring(101)
    first, second = vault.site["lines"][:2]
    first["handcart"], second["handcart"] = "C102", "C101"
    load_site(vault.site)
    assert vault.plant.refusal("/delivery/linesOut", lines_out(102)) == (409, "cart_in_use")
    assert vault.hand_over(101)["handCartNo"] == "C101"


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"handcart": "C555"}, "C555"),
        ({"handcart": "C102"}, "C102"),
        ({"line_no": "102"}, "102 stands twice"),
        ({"line_no": "555"}, "C101"),
        ({"line_type": "tram"}, "tram"),
    ],
)
def test_a_bad_line_in_the_site_file_is_named(open_vault, change, named):
    site = open_vault().site
    site["lines"][0] |= change
    with pytest.raises(BadInput, match=named):
        load_site(site)
