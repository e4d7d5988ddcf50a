import base64
import logging

import pytest

from polling.models import PollingSettings
from polling.services.setup import change_settings
from tests.polling.support import STOPPED, A, B, every
from wes_core.errors import BadInput

STATUS = every(1, "card_status")


def test_a_slow_answer_is_given_up(open_cards, carrier, caplog):
    carrier.seconds, carrier.status[A] = 0.5, STOPPED
    site = open_cards(settings={"timeout_s": 0.1}, **STATUS)
    site.run_until(lambda: site.queue()["failed"], step_s=1)
    assert (site.card()["last_card_status_check_at"], site.state()) == (None, (1, None))
    assert "no answer within 0.1 s" in caplog.text


def test_a_429_ends_the_batch_and_all_calls_wait_as_long_as_it_asks(open_cards, carrier):
    carrier.replies["*"] = (429, {}, {"Retry-After": "20"})
    site = open_cards([{}] * 10, settings={"max_concurrency": 1}, **STATUS)
    site.run(5)
    site.post(f"/cards/{A}/stop")
    carrier.replies.clear()
    site.run(15)
    assert carrier.calls.total() == 1 and site.get("/polling")["backing_off_until"]
    site.run(5)
    assert all(card["last_card_status_check_at"] for card in site.all("/cards"))
    assert (site.state(), site.get("/polling")["backing_off_until"]) == ((0, "person"), None)


@pytest.mark.parametrize("code", [500, 503, 401])
def test_a_dead_gateway_is_tried_ever_more_rarely_and_raises_one_alarm(open_cards, carrier, code):
    carrier.replies["*"] = (code, {}, {})
    site = open_cards([{}] * 20, settings={"max_concurrency": 1}, **STATUS)
    site.run(40)
    assert (carrier.calls.total(), site.alarms()) == (6 * 5, ["card_gateway_down"])
    carrier.replies.clear()
    site.run(25)
    assert site.alarms() == [] and site.queue()["succeeded"] >= 20


def test_a_gateway_that_refuses_connections_is_backed_off_from(open_cards, carrier):
    site = open_cards(**STATUS)
    carrier.server.shutdown()
    carrier.server.server_close()
    site.run(20)
    assert (site.queue()["failed"], site.alarms()) == (5, ["card_gateway_down"])


def test_a_500_for_a_lone_card_is_not_taken_for_a_dead_gateway(open_cards, carrier):
    carrier.replies[A, "status"] = (500, {}, {})
    site = open_cards(**STATUS)
    site.run(11)
    assert (site.queue()["failed"], site.alarms()) == (10, [])


@pytest.mark.parametrize("cards", [1, 8])
@pytest.mark.parametrize(
    ("call", "reply"),
    [
        ("*", (404, {}, {})),
        ("*", (301, {}, {"Location": "/v2"})),
        ("*", (200, "Please log in", {})),
        ("*", (403, {}, {})),
        ("usage", (404, {}, {})),
    ],
)
def test_a_gateway_that_answers_no_card_properly_raises_one_alarm(open_cards, carrier, cards, call, reply):
    carrier.replies[call] = reply
    site = open_cards([{}] * cards, **every(20, "card_status", "carddata"))
    site.run(80, step_s=5)
    assert site.alarms() == ["card_gateway_down"]
    carrier.replies.clear()
    site.run(60, step_s=5)
    assert site.alarms() == []


def test_cards_that_the_carrier_does_not_know_are_not_blamed_on_the_gateway(open_cards, carrier):
    carrier.replies |= {(card, "status"): (404, {}, {}) for card in (A, B)}
    site = open_cards([{}] * 3, **every(86_400, "card_status"))
    for card in (A, B):
        site.post(f"/cards/{card}/check")
    site.run(600, step_s=60)
    assert (site.queue()["failed"] > 10, site.events("alarm.raised")) == (True, [])


@pytest.mark.parametrize("change", [{"gateway_url": ""}, {"configs": [{"name": "all"}]}])
def test_the_alarm_closes_when_the_failing_check_is_given_up(open_cards, carrier, change):
    carrier.replies["*"] = (404, {}, {})
    site = open_cards(**every(10, "card_status"))
    site.run_until(site.alarms, 60)
    site.load({"polling": change})
    site.run(3)
    assert site.alarms() == []


def test_the_test_button_tells_each_answer_and_changes_nothing(open_cards, carrier, admin_client):
    carrier.status[A], carrier.used_mb[A], carrier.replies["realname"] = STOPPED, 12.5, (404, {}, {})
    site, page = open_cards(), "/admin/polling/pollingsettings/1/do/test/"
    assert page in admin_client.get("/admin/polling/pollingsettings/", follow=True).text
    assert A in admin_client.get(page).text
    assert "10 to 22 digits" in admin_client.post(page, {"iccid": "../x"}).text and not carrier.calls

    told = admin_client.post(page, {"iccid": A}, follow=True).text

    assert "Card status gave Stopped." in told and "Real name failed: HTTP 404." in told and "gave 12.5 MB." in told
    assert (site.state(), site.card()["used_mb"]) == ((1, None), 0)


def test_one_bad_card_does_not_slow_the_others(open_cards, carrier):
    carrier.replies[A, "status"] = (503, {}, {})
    site = open_cards([{}] * 3, **STATUS)
    site.run(11)
    assert (site.queue()["succeeded"], site.queue()["failed"], site.alarms()) == (20, 10, [])


def test_a_token_that_the_gateway_quotes_is_neither_logged_nor_shown(open_cards, carrier, caplog):
    caplog.set_level(logging.DEBUG)
    carrier.replies["status"] = (200, {"CardStatus": f"bad {carrier.token}"}, {})
    site = open_cards(settings={"detail_logging": True}, **STATUS)
    site.run(3)
    assert "unknown status 'bad …'" in caplog.text
    assert carrier.token[:10] not in f"{caplog.text} {site.story()} {site.all('/events?after=0')}"


def test_a_login_is_taken_out_of_the_address_and_does_not_follow_to_another_host(open_cards, carrier):
    site = open_cards()

    def stored(address):
        site.load({"polling": {"gateway_url": address}})
        return PollingSettings.objects.values_list("gateway_url", "credentials").get()

    login = f"Basic {base64.b64encode(b'wes:p@ss').decode()}"
    assert stored(carrier.url.replace("//", "//wes:p%40ss@")) == (carrier.url, login)
    assert stored(f"{carrier.url}/v2") == (f"{carrier.url}/v2", login)
    assert stored(carrier.url.replace("127.0.0.1", "localhost"))[1] == ""


@pytest.mark.parametrize(
    ("address", "kept"),
    [
        ("https://gateway.example:8443/v2", "Bearer secret"),
        ("https://gateway.example:9443", ""),
        ("https://gateway.example", ""),
        ("http://gateway.example:8443", ""),
        ("", ""),
    ],
)
def test_a_token_does_not_follow_to_another_port_or_out_of_tls(db, address, kept):
    change_settings("https://gateway.example:8443", "secret")
    change_settings(address)
    assert PollingSettings.objects.get().credentials == kept


@pytest.mark.parametrize(
    "values",
    [
        {"gateway_token": "hunter2 x"},
        {"gateway_token": "hunter2\0"},
        {"gateway_token": ["hunter2"]},
        {"gateway_url": "ftp://wes:hunter2@127.0.0.1"},
        {"gateway_url": "http://127.0.0.1/?key=hunter2"},
    ],
)
def test_a_refusal_does_not_repeat_a_secret(open_cards, values):
    with pytest.raises(BadInput, match=next(iter(values))) as refusal:
        open_cards().load({"polling": values})
    assert "hunter2" not in refusal.value.detail
