from datetime import timedelta

from django_q.models import OrmQ
from django_q.signals import post_spawn

from polling import jobs
from polling.models import IotCard, PollingSettings
from polling.queues import queues
from polling.queues.in_redis import KEYS
from polling.rules.checks import Check
from polling.services import enrolment
from tests.polling.support import A, B, C, depths, every, iccid
from tests.polling.test_queues import needs_redis
from wes_core import clock


def test_a_card_follows_the_highest_config_that_matches_unless_it_is_switched_off(open_cards, carrier):
    configs = [
        {"name": "any"} | every(5, "card_status", "realname"),
        {"name": "mobile", "carrier": "CMCC", "priority": 1} | every(5, "carddata") | every(None, "card_status"),
    ]
    open_cards([{"carrier": "CMCC"}, {"carrier": "CUCC"}, {"polling_enabled": False}], configs=configs).run(12)
    assert set(carrier.calls) == {(A, "usage"), (B, "status"), (B, "realname")}


def test_changes_to_configs_apply_without_a_restart(open_cards, carrier):
    site = open_cards(**every(86_400, "card_status", "realname"))
    site.run(2)
    site.load({"polling": {"configs": [{"name": "all"} | every(2, "card_status", "carddata")]}})
    site.run(4)
    assert (set(carrier.calls), depths()) == ({(A, "status"), (A, "usage")}, [1, 0, 1, 0, 0])


def test_changes_to_cards_apply_without_a_restart(open_cards, carrier):
    site = open_cards([{"carrier": "CMCC"}, {}], configs=[{"name": "one", "carrier": "CMCC"} | every(2, "card_status")])
    site.run(4)
    site.change(A, polling_enabled=False)
    site.change(B, carrier="CMCC")
    site.post("/cards", {"iccid": C, "carrier": "CMCC"})
    carrier.calls.clear()
    site.run(5)
    assert (set(carrier.calls), depths()[0]) == ({(B, "status"), (C, "status")}, 2)


def test_starting_workers_load_all_cards_in_batches_spread_over_the_interval(open_cards, monkeypatch):
    site = open_cards([], **every(10**6, "card_status"))
    site.run(2)
    IotCard.objects.bulk_create(IotCard(iccid(n)) for n in range(250))
    monkeypatch.setattr(enrolment, "LOAD_BATCH", 100)
    monkeypatch.setattr(enrolment, "JOB_S", 0)
    monkeypatch.setattr(jobs, "STARTED_AT", clock.now())
    post_spawn.send("django_q", proc_name="worker")
    site.run(1)
    assert (depths()[0], site.get("/polling")["is_loading"]) == (100, True)
    site.run(2)
    halfway = clock.now() + timedelta(seconds=10**6 / 2)
    queued, due = queues().depth(Check.CARD_STATUS, halfway.timestamp())
    assert queued == 250 and 100 < due < 150
    post_spawn.send("django_q", proc_name="a worker that replaces another")
    assert not PollingSettings.objects.get().is_loading


def test_the_queues_are_rebuilt_when_redis_comes_back_empty(open_cards, carrier):
    client = needs_redis()
    site = open_cards([{}, {}], **every(3, "card_status"))
    site.run(5)
    client.flushdb()
    carrier.calls.clear()
    site.run(6)
    assert set(carrier.calls) == {(A, "status"), (B, "status")}


def test_a_queue_that_redis_evicts_is_rebuilt_with_an_alarm(open_cards, carrier):
    client = needs_redis()
    site = open_cards([{}, {}], **every(3, "card_status"))
    site.run(5)
    assert site.alarms() == []
    client.delete(*KEYS[Check.CARD_STATUS])
    queues().add(Check.CARD_STATUS, {B: clock.now().timestamp()})
    carrier.calls.clear()
    site.run(6)
    assert (set(carrier.calls), site.alarms()) == ({(A, "status"), (B, "status")}, ["card_queues_lost"])


def test_deleting_a_card_empties_its_queues_at_once(open_cards):
    site = open_cards([{}, {}], **every(9000, "card_status", "realname", "carddata", "package", "protect"))
    site.post(f"/cards/{A}/stop")
    site.run(3)
    assert (depths(), site.alarms()) == ([2, 2, 2, 2, 1], ["card_stopped_by_person"])
    site.ok("DELETE", f"/cards/{A}")
    assert (depths(), site.alarms()) == ([1, 1, 1, 1, 0], [])


def test_jobs_do_not_pile_up_while_the_workers_are_away(open_cards):
    site = open_cards(**every(1, "card_status", "realname"))
    site.run(3)
    site.plant.workers_run = False
    site.run(20)
    assert OrmQ.objects.filter(key="polling").count() == 2
