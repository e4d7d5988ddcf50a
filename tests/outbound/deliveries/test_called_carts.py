"""A called cart belongs to its line, and what happens to it all the same is noticed."""

import pytest

from tests.outbound.deliveries.vault import vault_site
from tests.support.sites import box, device, find, lot, place
from warehouse.services.containers import open_inventory
from wes_site.setup.site.loading import load_site


def task(cart, kind="move", end_point="OUT"):
    return {"ref": f"{kind}-{cart}", "type": kind, "container_code": cart, "end_point": end_point}


@pytest.mark.parametrize(("kind", "end_point"), [("move", "S101"), ("outbound", "OUT"), ("inbound", None)])
def test_no_other_task_takes_a_cart_from_its_berth_the_lane_or_the_queue(open_vault, kind, end_point):
    vault = open_vault(berths=1, spots=1)
    vault.bring(101, 102, 103)
    for number in (101, 102, 103):
        problem = vault.plant.call("POST", "/tasks", [task("C104"), task(f"C{number}", kind, end_point)]).json()
        assert (problem["status"], problem["code"]) == (409, "cart_called")
        assert f"called for line {number}" in problem["detail"]
    assert vault.tasks(104) == []


def test_a_cart_takes_other_tasks_again_once_its_line_has_ended(open_vault):
    vault = open_vault(berths=1, spots=0)
    vault.bring(101, 102)
    vault.withdraw(102)
    vault.hand_over(101)
    vault.bring_back(101)
    assert vault.plant.call("POST", "/tasks", [task("C101"), task("C102")]).status_code == 201


def test_a_cart_that_is_held_at_its_berth_raises_an_alarm(open_vault):
    vault = open_vault()
    vault.bring(101)
    vault.plant.post("/containers/C101/hold")
    vault.rest()
    assert (vault.plant.alarms(), vault.paces(101)) == (["delivery_cart_held"], [3])
    vault.plant.post("/containers/C101/release")
    vault.rest()
    assert (vault.plant.alarms(), vault.hand_over(101)["outPace"]) == ([], 4)


def test_a_cart_that_is_corrected_away_from_its_berth_is_brought_back_under_an_alarm(open_vault):
    vault = open_vault(berths=1)
    vault.bring(101, 102)
    vault.push("C101", "S101")
    vault.plant.run(1)
    assert (vault.plant.alarms(), vault.paces(101)) == (["delivery_cart_displaced"], [2])
    vault.rest()
    assert (vault.places(101, 102), vault.paces(101), vault.plant.alarms()) == (["H1", "W1"], [3], [])


def test_a_cart_that_is_corrected_to_a_free_berth_is_ready_there(open_vault):
    vault = open_vault(berths=2)
    vault.bring(101)
    vault.push("C101", "H2")
    vault.bring(102)
    assert (vault.lines()[101]["berthNo"], vault.places(101, 102), vault.plant.alarms()) == ("H2", ["H2", "H1"], [])


def test_carts_that_stand_the_other_way_round_swap_their_berths(open_vault):
    vault = open_vault(berths=2)
    vault.bring(101, 102)
    for cart, to in (("C101", "IN"), ("C102", "H1"), ("C101", "H2")):
        vault.push(cart, to)
    vault.rest()
    assert [vault.hand_over(number)["berthNo"] for number in (101, 102)] == ["H2", "H1"]
    assert vault.plant.events("alarm.raised") == []


def test_a_cart_that_is_lost_at_its_berth_raises_an_alarm_and_may_have_left_with_its_crew(open_vault):
    vault = open_vault(berths=1)
    vault.bring(101, 102)
    with open_inventory(["C101"]) as inventory:
        inventory.move("C101")
    vault.plant.run(1)
    assert (vault.plant.alarms(), vault.route(102)) == (["delivery_cart_missing"], ["W1"])
    vault.hand_over(101)
    vault.rest()
    assert (vault.places(102), vault.plant.alarms()) == (["H1"], [])


def test_a_cart_whose_berth_is_filled_before_it_sets_out_gets_another(open_vault):
    site = vault_site(berths=2)
    site["containers"].append(box("CRATE", "IN"))
    vault = open_vault(site)
    vault.plant.post("/site/pause")
    vault.bring(101)
    vault.push("CRATE", "H1")
    vault.plant.run(1)
    vault.plant.post("/site/resume")
    vault.rest()
    assert (vault.places(101), vault.paces(101)) == (["H2"], [3])


def test_a_cart_that_already_stands_at_the_only_berth_is_ready_when_it_is_called(open_vault):
    site = vault_site(berths=1, spots=0)
    find(site, "containers", "C101")["location"] = "H1"
    vault = open_vault(site)
    vault.bring(101)
    assert (vault.paces(101), vault.tasks(101)) == ([3], [])


def test_orders_give_up_a_container_that_becomes_a_cart_and_get_one_that_stops_being_one(open_vault):
    site = vault_site(branch=2)
    site["locations"].append(place("ST", "station", 0, 9))
    site["devices"].append(device("PDA", "handheld", serves=["ST"]))
    for cart in ("C101", "C102"):
        find(site, "containers", cart)["stock"] = [lot("NOTES", 1)]
    del site["lines"][1]
    vault = open_vault(site)
    vault.plant.post("/site/pause")
    vault.plant.order("O1", NOTES=2)

    def reserved():
        vault.plant.run(1)
        return [vault.plant.stock(cart, "reserved")["NOTES"] for cart in ("C101", "C102")]

    assert reserved() == [0, 1]
    vault.call(101)
    site["lines"][0]["handcart"] = "C102"
    load_site(site)
    assert reserved() == [0, 0]
    vault.withdraw(101)
    assert reserved() == [1, 0]
