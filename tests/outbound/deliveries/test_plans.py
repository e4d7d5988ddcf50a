import pytest

from tests.outbound.deliveries.vault import lines_out, vault_site
from wes_core.errors import BadInput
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


def test_the_oldest_unfinished_plan_is_addressed_even_when_it_is_complete(open_vault):
    vault = open_vault(branch=2)
    vault.withdraw(102)
    vault.bring(101)
    vault.next_day()
    vault.start()
    assert [row["deliveryNo"] for row in vault.call(101, 102)["lineInfos"]] == ["CK20260105", "CK20260106"]
    assert vault.hand_over(101)["deliveryNo"] == "CK20260105"
    assert (vault.lines()[101]["deliveryNo"], vault.paces(101)) == ("CK20260106", [1])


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
