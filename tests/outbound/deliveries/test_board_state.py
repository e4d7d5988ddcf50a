"""What the board says. `test_board` runs it in a browser."""

import re

import pytest
from django.utils.html import strip_tags

from wes_site.simulator.floor import Fate


@pytest.fixture
def board(admin_client):
    return lambda: re.sub(r"\s+", " ", strip_tags(admin_client.get("/deliveries/state").text))


def test_it_says_complete_when_the_last_cart_has_gone_and_only_that_day(open_vault, board):
    vault = open_vault(branch=2)
    vault.bring(101, 102)
    vault.hand_over(101)
    assert vault.plant.events("delivery.completed")
    assert "is complete" not in board()
    vault.hand_over(102)
    assert "CK20260105 Branch is complete" in board()
    vault.next_day()
    assert "is complete" not in board()


def test_a_plan_that_ends_after_midnight_is_not_called_complete_all_next_day(open_vault, board):
    vault = open_vault(branch=1)
    vault.bring(101)
    vault.next_day()
    assert "CK20260105 Branch Handed over: 0 of 1" in board()
    vault.hand_over(101)
    assert "CK20260105" not in board()


def test_a_cancelled_plan_is_not_called_complete(open_vault, board):
    vault = open_vault(branch=1)
    vault.bring(101)
    vault.withdraw(101)
    assert ("Cancelled" in board(), "is complete" in board()) == (True, False)


def test_it_says_which_lines_a_start_withdraws_before_and_after(open_vault, board):
    vault = open_vault(branch=3)
    vault.bring(101)
    vault.next_day()
    assert "This withdraws the uncalled lines of the earlier plan: 102, 103." in board()
    vault.start()
    assert "Its start withdrew the uncalled lines of the earlier plan: 102, 103." in board()


def test_the_tile_of_a_withdrawn_cart_says_how_its_return_goes(open_vault, board):
    vault = open_vault(berths=1)
    vault.bring(101)
    vault.plant.doom(Fate.FAIL, container_code="C101")
    vault.withdraw(101)
    assert "H1 101 Withdrawn. Returning to storage" in board()
    vault.plant.run_until(vault.plant.alarms)
    assert "H1 101 Withdrawn. Its return failed" in board()
    assert vault.plant.all("/alarms?open=true")[0]["message"][:40] in board()


def test_a_held_cart_is_not_ready(open_vault, board):
    vault = open_vault(berths=1)
    vault.bring(101)
    vault.plant.post("/containers/C101/hold")
    vault.rest()
    assert ("H1 101 Its cart is on hold" in board(), "Ready" in board()) == (True, False)


def test_the_limit_is_told_as_it_is_applied_and_the_queue_in_its_order(open_vault, board):
    vault = open_vault(branch=15)
    assert "Outbound: 0. With 12 or fewer, a call of any size is accepted." in board()
    vault.call(*range(115, 100, -1))
    assert "Outbound: 15. The next call must wait until this is 12 or fewer." in board()
    assert "114 No. 2 in the queue" in board()
