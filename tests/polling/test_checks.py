from datetime import timedelta

import pytest

from polling import cache
from polling.models import CardHistory, IotCard, Tally
from polling.queues import slots
from polling.rules.checks import Check
from polling.services import checking, switching
from tests.engine.test_clock_steps import set_clock
from tests.polling.support import ONLINE, READY, STOPPED, A, B, C, depths, every, while_in_flight
from wes_core import clock

STATUS = every(10, "card_status")


def test_a_changed_status_is_stored_cached_and_announced_once(open_cards, carrier):
    carrier.status |= {A: STOPPED, B: READY}
    site = open_cards([{}, {"network_status": 0}, {}], **STATUS)
    site.run(35)
    assert [site.card(card)["network_status"] for card in (A, B, C)] == [0, 1, 1]
    assert {card: profile.network_status for card, profile in cache.read([A, B]).items()} == {A: 0, B: 1}
    changes = site.events("card.status_changed")
    assert sorted((change["iccid"], change["network_status"]) for change in changes) == [(A, 0), (B, 1)]


def test_every_successful_check_sets_its_own_time_at_its_own_interval(open_cards, carrier):
    site = open_cards(**STATUS, **every(30, "realname"), **every(0, "carddata"), **every(-1, "package"))
    site.run(61)
    card = IotCard.objects.get()
    assert carrier.calls == {(A, "status"): 6, (A, "realname"): 2}
    assert clock.now() - card.last_card_status_check_at <= timedelta(seconds=10)
    assert card.last_realname_check_at and card.realname_verified
    assert card.last_carddata_check_at is card.last_package_check_at is card.last_protect_check_at is None


@pytest.mark.parametrize(
    "reply",
    [
        (500, {}, {}),
        (404, {}, {}),
        (302, {}, {"Location": "/cards/elsewhere/status"}),
        (200, {"CardStatus": "未知"}, {}),
        (200, {"CardStatus": ["停机"]}, {}),
        (200, ["CardStatus"], {}),
        (200, {"CardStatus": "停机", "padding": "x" * 100_000}, {}),
    ],
)
def test_a_failed_check_warns_counts_requeues_and_leaves_the_row_alone(open_cards, carrier, caplog, reply):
    carrier.replies["status"] = reply
    site = open_cards(**STATUS)
    before = site.card()
    site.run(21)
    assert site.card() == before
    assert (carrier.calls, site.queue()["failed"], site.queue()["success_rate"]) == ({(A, "status"): 2}, 2, 0)
    assert [record.levelname for record in caplog.records if A in record.message] == ["WARNING"] * 2


@pytest.mark.parametrize(
    ("name", "call", "body"),
    [
        ("realname", "realname", {"verified": "no"}),
        ("carddata", "usage", {"used_mb": -1}),
        ("carddata", "usage", {"used_mb": float("nan")}),
        ("package", "usage", {"used_mb": True}),
    ],
)
def test_senseless_readings_are_failures(open_cards, carrier, name, call, body):
    carrier.replies[call] = (200, body, {})
    site = open_cards(**every(5, name))
    before = site.card()
    site.run(6)
    assert (site.card(), site.queue(f"polling:{name}")["failed"]) == (before, 1)


def test_a_failed_check_does_not_wait_out_a_long_interval(open_cards, carrier):
    carrier.replies["status"] = (404, {}, {})
    site = open_cards(**every(86_400, "card_status"))
    site.post(f"/cards/{A}/check")
    site.run(70, step_s=5)
    assert carrier.calls[A, "status"] == 2


def test_without_a_free_slot_the_card_is_requeued_and_the_gateway_is_not_called(open_cards, carrier):
    site = open_cards(settings={"max_concurrency": 2}, **every(1, "card_status"))
    slots().take("a worker that has died", 2, 2, clock.now().timestamp())
    site.run(20)
    assert (carrier.calls, site.queue()["due"]) == ({}, 1)
    assert site.queue()["lateness_s"] > 18
    site.run(10)
    assert carrier.calls[A, "status"] and site.queue()["lateness_s"] == 0


def test_a_cached_card_is_asked_about_without_reading_it_first(open_cards, carrier, monkeypatch):
    read, stored_cards = [], checking.stored_cards
    monkeypatch.setattr(checking, "stored_cards", lambda iccids: read.append(iccids) or stored_cards(iccids))
    open_cards(**STATUS).run(31)
    assert (carrier.calls[A, "status"], read) == (3, [[A]])


def test_a_stale_cache_neither_drops_a_card_nor_hides_a_change(open_cards, carrier):
    site = open_cards([{}, {}], **STATUS)
    profile = IotCard.objects.get(pk=A).profile()
    cache.write({A: profile._replace(polling_enabled=False), B: profile._replace(network_status=0, switches=9)})
    carrier.status |= {A: STOPPED, B: STOPPED}
    site.run(13)
    assert site.state(A) == site.state(B) == (0, "carrier")


@pytest.mark.parametrize(("was", "word", "order"), [(1, ONLINE, "stop"), (0, STOPPED, "resume")])
def test_an_answer_in_flight_does_not_overwrite_a_later_switch(open_cards, carrier, monkeypatch, was, word, order):
    carrier.status[A] = word
    site = open_cards([{"network_status": was}], **STATUS)
    while_in_flight(monkeypatch, lambda: (site.post(f"/cards/{A}/{order}"), switching.switch_batch()))
    site.run(25)
    assert [change["network_status"] for change in site.events("card.status_changed")] == [1 - was]


def test_an_answer_in_flight_does_not_overwrite_a_newer_answer(open_cards, carrier, monkeypatch):
    site = open_cards(**every(1000, "carddata"))

    def overtake():
        site.plant.time.time += timedelta(seconds=0.1)
        carrier.used_mb[A] = 50
        site.post(f"/cards/{A}/check")
        checking.check_batch(Check.CARDDATA)

    while_in_flight(monkeypatch, overtake)
    site.post(f"/cards/{A}/check")
    site.run(2)
    assert (site.card()["used_mb"], site.card()["total_used_mb"]) == (50, 50)


def test_a_card_deleted_while_it_is_checked_leaves_every_queue(open_cards, carrier, monkeypatch):
    carrier.status[A] = STOPPED
    site = open_cards(**every(1, "card_status"), **every(900, "realname", "carddata", "package"))
    while_in_flight(monkeypatch, lambda: site.ok("DELETE", f"/cards/{A}"))
    site.run(40)
    assert (depths(), carrier.calls, cache.read([A])) == ([0] * 5, {(A, "status"): 1}, {})
    assert (site.events("card.status_changed"), site.call("GET", f"/cards/{A}").status_code) == ([], 404)


def test_usage_is_recorded_across_the_reset(open_cards, carrier):
    site = open_cards(**every(5, "carddata"))
    for used in (40, 90.5, 2, 12):
        carrier.used_mb[A] = used
        site.run(6)
    assert [site.card()[name] for name in ("used_mb", "last_month_used_mb", "total_used_mb")] == [12, 90.5, 102.5]
    assert site.story() == ["The carrier's month ended at 90.5 MB."]


def test_detail_logging_can_be_switched_on_and_is_pruned_before_the_rest(open_cards, carrier, caplog):
    carrier.status[A] = STOPPED
    site = open_cards(**STATUS)
    site.run(11)
    assert not caplog.records
    site.load({"polling": {"detail_logging": True}})
    site.run(10)
    assert caplog.messages == [f"polling:card_status of card {A} gave 0"]
    assert site.story() == ["Stopped: the carrier stopped it.", "polling:card_status gave 0."]
    site.change(polling_enabled=False)
    site.run(2 * 86_400, step_s=86_400)
    assert (site.story(), Tally.objects.exists()) == (["Stopped: the carrier stopped it."], True)
    site.run(400 * 86_400, step_s=400 * 86_400)
    assert not CardHistory.objects.exists() and not Tally.objects.exists()


def test_checks_go_on_and_count_after_the_clock_is_set_back(open_cards, carrier):
    site = open_cards(settings={"max_concurrency": 1}, **STATUS, **every(10, "carddata"))
    site.run(11)
    slots().take("a worker that has died", 1, 1, clock.now().timestamp())
    set_clock(site.plant, -3600)
    carrier.status[A], carrier.used_mb[A] = STOPPED, 7
    site.run(13)
    assert (site.state(), site.card()["used_mb"]) == ((0, "carrier"), 7)
    assert IotCard.objects.get().last_card_status_check_at <= clock.now()
