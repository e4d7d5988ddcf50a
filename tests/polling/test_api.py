import pytest

from polling.models import IotCard, PollingConfig
from tests.polling.support import FUTURE, A, B, C, every
from wes_core.errors import BadInput


def test_creating_is_repeatable_and_all_or_nothing(open_cards):
    site = open_cards([])
    body = {"iccid": A, "device_code": "V1", "data_limit_mb": 5, "package_expires_at": FUTURE}
    assert [site.call("POST", "/cards", body).status_code for _ in range(2)] == [201, 200]
    assert site.refusal("/cards", [{"iccid": B}, body | {"carrier": "other"}]) == (409, "key_reused")
    assert site.refusal("/cards", [{"iccid": B}, {"iccid": C, "device_code": "V9"}]) == (400, "unknown_device")
    assert [card.items() >= body.items() for card in site.all("/cards")] == [True]


@pytest.mark.parametrize(
    "body",
    [
        {"iccid": int(A)},
        {"iccid": "8.986E+19"},
        {"iccid": f"{A[:12]}/stop"},
        {"iccid": A, "network_status": 2},
        {"iccid": A, "data_limit_mb": 0},
        {"iccid": A, "package_expires_at": "soon"},
        {"iccid": A, "used_mb": 1},
    ],
)
def test_a_bad_card_is_refused(open_cards, body):
    assert open_cards([]).refusal("/cards", body) == (400, "invalid")


def test_a_change_touches_only_what_it_names_and_lists_filter(open_cards):
    site = open_cards([{"carrier": "CMCC", "device_code": "V1", "data_limit_mb": 5}, {"network_status": 0}])
    assert site.change(data_limit_mb=None).items() >= {"carrier": "CMCC", "data_limit_mb": None}.items()
    assert site.call("PATCH", f"/cards/{A}", {"network_status": 0}).status_code == 400
    for query, card in {"carrier=CMCC": A, "device_code=V1": A, "network_status=0": B, "stopped_by=unknown": B}.items():
        assert [found["iccid"] for found in site.all(f"/cards?{query}")] == [card]


def test_only_supervisors_stop_and_resume_and_devices_see_nothing(open_cards):
    site = open_cards(**every(5, "card_status"))
    assert site.call("GET", f"/cards/{A}", None, "device").status_code == 403
    statuses = [
        site.call("POST", f"/cards/{A}/{what}", {}, "upstream").status_code for what in ("check", "stop", "resume")
    ]
    assert statuses == [202, 403, 403]


def test_check_now_runs_each_check_that_is_on(open_cards, carrier):
    site = open_cards([{}, {"polling_enabled": False}], **every(10**7, "card_status", "realname"))
    site.run(2)
    site.post(f"/cards/{A}/check")
    site.run(2)
    assert carrier.calls == {(A, "status"): 1, (A, "realname"): 1}
    assert site.refusal(f"/cards/{B}/check") == (409, "not_polled")
    site.load({"polling": {"gateway_url": ""}})
    assert site.refusal(f"/cards/{A}/check") == site.refusal(f"/cards/{A}/stop") == (409, "no_gateway")


def test_loading_the_site_file_again_updates_configuration_only(open_cards, carrier):
    site = open_cards([{"data_limit_mb": 5}, {}], **every(5, "card_status"))
    site.post(f"/cards/{A}/stop")
    site.change(B, polling_enabled=False)
    site.run(2)
    site.load(carrier.site([{"carrier": "CMCC", "network_status": 1}, {}], priority=3))
    assert (site.state(), site.card()["carrier"], site.card()["data_limit_mb"]) == ((0, "person"), "CMCC", None)
    assert not site.card(B)["polling_enabled"]
    assert list(PollingConfig.objects.values_list("priority", "card_status_check_interval")) == [(3, None)]


@pytest.mark.parametrize(
    ("section", "named"),
    [
        ({"cards": [{"iccid": B}, {"iccid": B}]}, B),
        ({"cards": [{"iccid": B}, {"iccid": C, "device_code": "V9"}]}, "V9"),
        ({"polling": {"max_concurrency": 0}}, "max_concurrency = 0"),
        ({"polling": {"configs": [{"name": "x"}, {"name": "x"}]}}, "x stands twice"),
        ({"polling": {"configs": [{"name": "x", "card_status_check_interval": 0.5}]}}, "interval = 0.5"),
    ],
)
def test_a_bad_section_names_the_value_and_loads_nothing(open_cards, section, named):
    with pytest.raises(BadInput, match=named):
        open_cards().load(section)
    assert (IotCard.objects.count(), PollingConfig.objects.count()) == (1, 1)
