import pytest

from polling.services import switching
from tests.polling.support import FUTURE, ONLINE, PAST, STOPPED, A, B, every, while_in_flight

RULES = every(2, "card_status", "realname", "package")
PROTECTED = every(2, "package", "protect") | {"protect_period_s": 30}
EXPIRED = {"package_expires_at": PAST}


def switches(carrier):
    return carrier.calls[A, "stop"], carrier.calls[A, "resume"]


@pytest.mark.parametrize("check", ["package", "carddata"])
def test_a_used_up_card_is_stopped_once_and_resumed_after_the_monthly_reset(open_cards, carrier, check):
    carrier.used_mb |= {A: 100, B: 99.9}
    site = open_cards([{"data_limit_mb": 100}] * 2, **every(2, "card_status", check))
    site.run(10)
    assert (site.state(A), site.state(B), site.card()["stop_reasons"]) == ((0, "rule"), (1, None), ["used_up"])
    carrier.used_mb[A] = 0
    site.run(10)
    assert (site.state(), switches(carrier), site.alarms()) == ((1, None), (1, 1), [])
    assert "Stopped: its plan is used up." in site.story()
    assert [(event["by"], event["reasons"]) for event in site.events("card.status_changed")] == [
        ("rule", ["used_up"]),
        ("rule", []),
    ]


@pytest.mark.parametrize("check", ["package", "card_status", "carddata", "realname"])
def test_a_plan_expires_while_nothing_else_changes(open_cards, check):
    site = open_cards([{"package_expires_at": "2026-01-05T08:00:10Z"}], **every(9000, check))
    site.run(9)
    assert site.state() == (1, None)
    site.run(5)
    assert (site.state(), site.card()["stop_reasons"]) == ((0, "rule"), ["expired"])


def test_a_card_that_comes_expired_is_stopped_with_an_alarm_that_closes_when_it_is_resumed(open_cards):
    site = open_cards([EXPIRED], **every(9000, "card_status"))
    site.run(3)
    (alarm,) = site.all("/alarms?open=true")
    assert (site.state(), alarm["kind"]) == ((0, "rule"), "card_stopped_by_rule")
    assert f"{A} has been stopped: its plan has expired." in alarm["message"]
    site.change(package_expires_at="2026-01-05T08:00:10Z")
    site.run(3)
    assert (site.state(), site.alarms()) == ((1, None), [])
    site.run(7)
    assert site.state() == (0, "rule")


def test_a_card_is_resumed_only_when_every_reason_is_gone(open_cards, carrier):
    carrier.unverified.add(A)
    site = open_cards([EXPIRED], requires_realname=True, **RULES)
    site.run(6)
    assert site.card()["stop_reasons"] == ["expired", "unverified"]
    site.change(package_expires_at=FUTURE)
    site.run(6)
    assert (site.state(), site.card()["stop_reasons"]) == ((0, "rule"), ["unverified"])
    carrier.unverified.clear()
    site.run(6)
    assert (site.state(), switches(carrier)) == ((1, None), (1, 1))


def test_an_unverified_name_matters_only_while_the_config_says_so(open_cards, carrier):
    carrier.unverified.add(A)
    site = open_cards(**every(2, "realname"))
    for required in (False, True, False):
        site.load({"polling": {"configs": [{"name": "all", "requires_realname": required} | every(2, "realname")]}})
        site.run(5)
        assert (site.card()["realname_verified"], site.card()["network_status"]) == (False, int(not required))


def test_a_card_that_the_carrier_stopped_raises_an_alarm_and_is_never_resumed(open_cards, carrier):
    carrier.status[A] = STOPPED
    site = open_cards(**RULES)
    site.run(5)
    for expiry in (PAST, FUTURE):
        site.change(package_expires_at=expiry)
        site.run(5)
    assert (site.state(), switches(carrier), site.alarms()) == ((0, "carrier"), (0, 0), ["card_stopped_by_carrier"])
    carrier.status[A] = ONLINE
    site.run(5)
    assert (site.state(), site.alarms()) == ((1, None), [])


def test_a_carriers_stop_that_no_check_has_seen_is_not_taken_for_ours(open_cards, carrier):
    carrier.status[A] = STOPPED
    site = open_cards([EXPIRED], **every(2, "package"))
    site.run(5)
    site.change(package_expires_at=FUTURE)
    site.run(5)
    assert (site.state(), switches(carrier)) == ((0, "carrier"), (0, 0))


def test_a_persons_stop_outlasts_the_rules_and_only_a_person_ends_it(open_cards, carrier):
    site = open_cards([EXPIRED], **RULES)
    site.run(5)
    site.post(f"/cards/{A}/stop")
    site.run(2)
    (alarm,) = site.all("/alarms?open=true")
    site.post(f"/alarms/{alarm['alarm_id']}/acknowledge")
    site.change(carrier="CMCC")
    assert site.alarms() == []
    site.change(package_expires_at=None)
    site.run(10)
    assert (site.state(), switches(carrier), site.alarms()) == ((0, "person"), (1, 0), ["card_stopped_by_person"])
    site.post(f"/cards/{A}/resume")
    site.run(2)
    assert (site.state(), carrier.status[A], site.alarms()) == ((1, None), ONLINE, [])


def test_a_resume_that_a_rule_would_undo_is_refused(open_cards):
    site = open_cards([EXPIRED], **RULES)
    site.run(5)
    assert site.refusal(f"/cards/{A}/resume") == (409, "stop_reason_remains")


def test_a_failed_stop_is_tried_again_and_raises_an_alarm_meanwhile(open_cards, carrier):
    carrier.replies["stop"] = (503, {}, {})
    site = open_cards([EXPIRED], **RULES)
    site.run(15)
    assert (site.state(), site.card()["wanted_status"], site.alarms()) == ((1, None), 0, ["card_switch_failed"])
    assert 3 <= carrier.calls[A, "stop"] <= 4 and "Attempt 1 to stop it failed: HTTP 503." in site.story()
    carrier.replies.clear()
    site.run(20)
    assert (site.state(), carrier.status[A], site.alarms()) == ((0, "rule"), STOPPED, ["card_stopped_by_rule"])


def test_a_failed_stop_is_dropped_when_its_reason_is_gone(open_cards, carrier):
    carrier.replies["stop"] = (409, {}, {})
    site = open_cards([EXPIRED], **RULES)
    site.run(15)
    site.change(package_expires_at=None)
    carrier.replies.clear()
    site.run(35)
    assert (site.state(), carrier.status[A], site.alarms()) == ((1, None), ONLINE, [])


@pytest.mark.parametrize(("code", "stopped_by"), [(504, "rule"), (409, "carrier")])
def test_a_stop_without_a_clear_answer_may_still_be_ours(open_cards, carrier, code, stopped_by):
    carrier.replies["stop"] = (code, {}, {})
    site = open_cards([EXPIRED], **RULES)
    site.run_until(lambda: carrier.calls[A, "stop"], step_s=1)
    carrier.status[A] = STOPPED
    site.run(10)
    assert (site.state(), switches(carrier)) == ((0, stopped_by), (1, 0))


def test_a_stop_survives_the_death_of_its_worker(open_cards, carrier, monkeypatch):
    site = open_cards(**every(2, "package"))
    site.change(**EXPIRED)
    while_in_flight(monkeypatch, lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        switching.switch_batch()
    site.run(30)
    assert (site.state(), switches(carrier)) == ((0, "rule"), (1, 0))


def test_a_resume_asked_for_during_a_stop_comes_after_it(open_cards, carrier, monkeypatch):
    site = open_cards()
    site.post(f"/cards/{A}/stop")
    while_in_flight(monkeypatch, lambda: (site.post(f"/cards/{A}/resume"), switching.switch_batch()))
    site.run(5)
    assert (site.state(), carrier.status[A], switches(carrier)) == ((1, None), ONLINE, (1, 1))


def test_no_rule_touches_a_card_whose_polling_is_off(open_cards, carrier):
    site = open_cards([{"polling_enabled": False}], **RULES)
    site.change(**EXPIRED)
    site.run(5)
    assert carrier.calls == {}


def test_protection_stops_a_drifting_card_again_until_the_period_ends(open_cards, carrier):
    site = open_cards(**PROTECTED)
    site.post(f"/cards/{A}/stop")
    for _ in range(2):
        site.run(8)
        assert (site.state(), carrier.status[A]) == ((0, "person"), STOPPED)
        carrier.status[A] = ONLINE
    site.run(20)
    assert site.card()["last_protect_check_at"] and site.queue("polling:protect")["depth"] == 0
    carrier.status[A] = ONLINE
    site.run(10)
    assert switches(carrier) == (3, 0)


def test_protection_repeats_a_resume_once_and_then_yields_to_the_carrier(open_cards, carrier):
    site = open_cards([EXPIRED], **PROTECTED)
    site.run(5)
    site.change(package_expires_at=FUTURE)
    for _ in range(2):
        site.run(6)
        assert (site.state(), site.alarms()) == ((1, None), [])
        carrier.status[A] = STOPPED
    site.run(10)
    assert (site.state(), switches(carrier), site.alarms()) == ((0, "carrier"), (1, 2), ["card_stopped_by_carrier"])


def test_protection_holds_a_persons_resume_against_the_rules_for_its_period(open_cards):
    site = open_cards([EXPIRED], **PROTECTED)
    site.run(5)
    site.post(f"/cards/{A}/resume")
    site.run(28)
    assert site.state() == (1, None)
    site.run(7)
    assert site.state() == (0, "rule")
