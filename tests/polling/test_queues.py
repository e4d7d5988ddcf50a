"""Both back ends, under the same tests."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from polling.queues.base import LEASE_S
from polling.queues.in_redis import KEYS, RedisQueues, RedisSlots
from polling.queues.in_tables import TableQueues, TableSlots
from polling.rules.checks import Check
from tests.polling.support import A, B, C, iccid
from wes_core.live import redis_client

STATUS, NOW = Check.CARD_STATUS, 1_767_600_000.123456


def needs_redis():
    return redis_client() or pytest.skip("There is no Redis.")


@pytest.fixture(params=["tables", "redis"])
def back_end(request, db):
    if request.param == "tables":
        return TableQueues(), TableSlots()
    return RedisQueues(needs_redis()), RedisSlots(needs_redis())


@pytest.fixture
def queues(back_end):
    return back_end[0]


@pytest.fixture
def slots(back_end):
    return back_end[1]


def test_a_claim_takes_the_earliest_due_cards_of_its_own_type(queues):
    due = {iccid(n): NOW - 50 + n for n in range(100)}
    queues.add(STATUS, due)
    queues.add(Check.REALNAME, {A: NOW - 99})
    assert list(queues.claim(STATUS, NOW, 40).cards.items()) == list(due.items())[:40]
    assert list(queues.claim(STATUS, NOW, 40).cards) == list(due)[40:51]
    assert queues.claim(STATUS, NOW, 40).cards == {}
    assert queues.earliest() == {STATUS: NOW + 1, Check.REALNAME: NOW - 99}


def test_the_cards_of_a_dead_worker_fall_due_again_within_30_s(queues):
    queues.add(STATUS, {A: NOW})
    queues.claim(STATUS, NOW, 10)
    assert queues.claim(STATUS, NOW + LEASE_S - 1, 10).cards == {}
    assert list(queues.claim(STATUS, NOW + 30, 10).cards) == [A]


def test_requeueing_spares_cards_that_were_removed_or_moved_forward(queues):
    queues.add(STATUS, dict.fromkeys([A, B, C], NOW))
    claim = queues.claim(STATUS, NOW, 10)
    queues.remove(list(Check), [A])
    queues.add(STATUS, {B: NOW + 1})
    queues.requeue(claim, dict.fromkeys([A, B, C], NOW + 600))
    assert queues.claim(STATUS, NOW + 999, 10).cards == {B: NOW + 1, C: NOW + 600}


def test_a_worker_that_outlived_its_claim_cannot_requeue(queues):
    queues.add(STATUS, {A: NOW})
    late, current = queues.claim(STATUS, NOW, 1), queues.claim(STATUS, NOW + 30, 1)
    queues.requeue(late, {A: NOW + 31})
    assert queues.earliest() == {STATUS: current.until}


def test_adding_again_keeps_one_entry_with_the_earlier_time(queues):
    queues.add(STATUS, {A: NOW, B: NOW + 9})
    queues.add(STATUS, {A: NOW + 5, B: NOW + 2})
    assert queues.depth(STATUS, NOW + 1) == (2, 1)
    assert queues.claim(STATUS, NOW + 9, 10).cards == {A: NOW, B: NOW + 2}


def test_removal_reaches_the_named_queues(queues):
    cards = [iccid(n) for n in range(100)]
    for check in Check:
        queues.add(check, dict.fromkeys(cards, NOW))
    queues.remove([STATUS], cards[:10])
    assert [queues.depth(check, NOW).queued for check in Check] == [90, 100, 100, 100, 100]
    queues.remove(list(Check), cards)
    assert queues.earliest() == {}


def test_slots_are_limited_and_come_back_when_returned_or_within_30_s(slots):
    assert [slots.take(holder, 2, 3, NOW) for holder in "abc"] == [2, 1, 0]
    slots.give_back("a")
    assert slots.take("d", 5, 3, NOW + 10) == 2
    assert slots.take("e", 5, 1, NOW + 10) == 0
    assert slots.take("f", 5, 3, NOW + 30) == 1


@pytest.mark.django_db(transaction=True)
def test_racing_workers_share_neither_a_card_nor_a_slot(queues, slots):
    queues.add(STATUS, {iccid(n): NOW for n in range(200)})
    start = threading.Barrier(8)

    def work(number):
        start.wait()
        try:
            return slots.take(str(number), 2, 5, NOW), queues.claim(STATUS, NOW, 30).cards
        finally:
            connection.close()

    with ThreadPoolExecutor(8) as pool:
        taken, claimed = zip(*pool.map(work, range(8)), strict=True)
    assert sum(taken) == 5
    assert sorted(card for cards in claimed for card in cards) == [iccid(n) for n in range(200)]


def test_redis_spreads_a_queue_over_all_its_shards():
    client = needs_redis()
    RedisQueues(client).add(STATUS, {iccid(n): NOW for n in range(1600)})
    assert all(50 < client.zcard(key) < 150 for key in KEYS[STATUS])
