from tests.outbound.deliveries.vault import lines_out
from wes_site.simulator.floor import Fate


def test_a_handover_records_who_and_when_and_the_cart_has_left(open_vault):
    vault = open_vault()
    vault.bring(101)
    answer = vault.hand_over(101)
    assert (answer["outPace"], answer["locationNo"], answer["berthNo"]) == (4, None, "H1")
    assert answer["handedOverBy"] == "token:supervisor"
    assert answer["handedOverAt"] == vault.plant.get("/containers/C101")["left_at"] is not None

    vault.plant.run(5)
    assert vault.plant.post("/delivery/handover", {"lineNo": 101}) == answer == vault.lines()[101]
    assert vault.plant.refusal("/delivery/linesOut", lines_out(101)) == (409, "already_handed_over")
    assert vault.plant.refusal("/delivery/withdraw", {"lineNo": "101"}) == (409, "already_handed_over")


def test_a_handover_needs_the_right_cart_at_its_berth(open_vault):
    vault = open_vault(berths=2)
    vault.bring(101, 102, 103)

    def refusal(number, cart=None):
        return vault.plant.refusal("/delivery/handover", {"lineNo": number, "handCartNo": cart})

    assert refusal(103) == refusal(104) == (409, "not_at_berth")
    assert refusal(101, "C102") == (409, "wrong_cart")
    vault.plant.post("/containers/C101/hold")
    assert refusal(101) == (409, "cart_held")
    vault.plant.post("/containers/C101/release")
    vault.push("C102", "S102")
    assert refusal(102) == (409, "not_at_berth")
    assert vault.paces(101, 102) == [3, 3]
    assert refusal(101, "C101") == (200, None)


def test_the_plan_completes_once_when_the_last_line_reaches_a_berth(open_vault):
    vault = open_vault(branch=2, berths=1)
    vault.bring(101, 102)
    vault.hand_over(101)
    assert vault.plant.events("delivery.completed") == []
    vault.rest()
    completed = [{"msgType": 1, "deliveryNo": "CK20260105", "lineType": "branch"}]
    assert vault.plant.events("delivery.completed") == completed
    assert vault.start()["status"] == "COMPLETED"
    vault.hand_over(102)
    vault.rest()
    assert (vault.plant.events("delivery.completed"), vault.paces(101, 102)) == (completed, [4, 4])


def test_withdrawn_carts_return_to_storage_and_the_plan_still_completes(open_vault):
    vault = open_vault(branch=5, berths=1, spots=2)
    vault.bring(101, 102, 103, 104)
    for number in (104, 102, 101, 105, 105):  # In the queue, in the lane, at the berth, and never called.
        assert vault.withdraw(number)["withdrawn"]
    vault.rest()
    assert [place[0] for place in vault.places(101, 102, 104, 105)] == ["S"] * 4
    assert (vault.places(103), vault.tasks(104)) == (["H1"], [])
    assert len(vault.plant.events("delivery.completed")) == 1


def test_a_cart_that_is_withdrawn_on_a_vehicle_is_set_down_in_storage(open_vault):
    vault = open_vault(berths=1)
    vault.call(101, 102)
    vault.plant.run_until(lambda: vault.places(101) == [None])
    vault.withdraw(101)
    vault.rest()
    assert vault.places(101, 102) == ["S101", "H1"]


def fail_moves_of(vault, cart, fate):
    vault.plant.floor.fate_of = lambda command: fate if command.get("container_code") == cart else Fate.RUN


def test_a_failed_move_raises_an_alarm_and_nobody_passes_the_cart(open_vault):
    vault = open_vault(berths=2)
    vault.bring(101, 102, 103, 104)
    fail_moves_of(vault, "C103", Fate.FAIL)
    vault.hand_over(101)
    vault.plant.run(1)
    assert "delivery_move_failed" in vault.plant.alarms()
    vault.hand_over(102)
    vault.plant.run(30, step_s=5)
    assert vault.places(103, 104) == ["W1", "W2"]

    fail_moves_of(vault, "C103", Fate.RUN)
    vault.plant.post(f"/tasks/{vault.tasks(103)[-1]['task_id']}/retry")
    vault.rest()
    assert (vault.places(103, 104), vault.plant.alarms()) == (["H1", "H2"], [])


def test_a_cancelled_move_raises_an_alarm_and_is_made_again(open_vault):
    vault = open_vault(berths=1)
    vault.call(101, 102)
    vault.plant.run_until(lambda: vault.places(101) == [None])
    vault.plant.post(f"/tasks/{vault.tasks(101)[0]['task_id']}/cancel")
    vault.rest()
    assert vault.places(101, 102) == ["H1", "W1"]
    assert [alarm["kind"] for alarm in vault.plant.events("alarm.raised")] == ["delivery_move_failed"]
    assert vault.plant.alarms() == []


def test_withdrawing_a_line_whose_vehicle_stopped_clears_its_alarms(open_vault):
    vault = open_vault(berths=1)
    fail_moves_of(vault, "C101", Fate.FAIL_LOADED)
    vault.bring(101, 102)
    assert sorted(vault.plant.alarms()) == ["delivery_move_failed", "load_on_device"]
    vault.withdraw(101)
    vault.plant.run(6)
    vault.rest()
    assert (vault.places(101, 102), vault.plant.alarms()) == (["S101", "H1"], [])


def test_a_cart_that_is_held_after_its_call_keeps_its_place_under_an_alarm(open_vault):
    vault = open_vault()
    vault.call(101, 102)
    vault.plant.post("/containers/C101/hold")
    vault.rest()
    assert (vault.places(101, 102), vault.plant.alarms()) == (["S101", "S102"], ["delivery_cart_held"])
    vault.plant.post("/containers/C101/release")
    vault.rest()
    assert (vault.places(101, 102), vault.plant.alarms()) == (["H1", "H2"], [])


def test_a_called_cart_that_leaves_by_an_exit_raises_an_alarm(open_vault):
    vault = open_vault()
    vault.plant.move("C101", "OUT")
    vault.rest()
    vault.call(101, 102)
    vault.plant.post("/containers/C101/remove")
    vault.plant.floor.take_away("C101")
    vault.rest()
    assert vault.plant.alarms() == ["delivery_cart_missing"]
    vault.withdraw(101)
    vault.rest()
    assert (vault.places(102), vault.plant.alarms()) == (["H1"], [])


def test_carts_that_come_back_are_put_away_by_upstream_or_else_by_themselves(open_vault):
    vault = open_vault(branch=2)
    vault.bring(101, 102)
    for number in (101, 102):
        vault.hand_over(number)
        vault.bring_back(number)
    vault.plant.run(2)
    vault.plant.move("C101", "S102", "inbound")
    vault.plant.run(3)
    vault.rest()
    assert vault.places(101, 102) == ["S102", "S101"]
    assert vault.paces(101, 102) == [4, 4]
