from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from polling.rules.backoff import pause_s
from polling.rules.checks import Check, Config, Configs, first_due
from polling.rules.stops import ONLINE, STOPPED, CardFacts, Party, switch_for
from polling.rules.usage import Usage, after_reading
from tests.polling.support import iccid

NOW = datetime(2026, 1, 5, tzinfo=UTC)


def test_the_five_types_and_their_fields():
    assert [check.removeprefix("polling:") for check in Check] == [
        *("card_status", "realname", "carddata", "package", "protect")
    ]
    assert Check("polling:card_status").interval_field == "card_status_check_interval"
    assert Check("polling:card_status").last_check_field == "last_card_status_check_at"


def test_the_highest_priority_wins_and_then_the_named_carrier():
    configs = Configs.of([Config("any", "", 1), Config("low", "CUCC", 0), Config("same", "CMCC", 1)])
    assert [configs.matching(carrier).name for carrier in ("cmcc", "CUCC", "")] == ["same", "any", "any"]
    assert Configs.of([Config("one", "CMCC")]).matching("CUCC") == Config()


def test_first_checks_are_spread_evenly_over_the_interval():
    tenths = [int((first_due(iccid(n), 600, 5000) - 5000) // 60) for n in range(5000)]
    assert all(400 < tenths.count(tenth) < 600 for tenth in range(10))


@pytest.mark.parametrize(
    ("before", "reading", "now", "expected"),
    [
        ((1, 20), 120, (1, 21), (120, 7, 520)),
        ((1, 20), 99, (1, 21), (99, 7, 499)),  # A correction.
        ((1, 20), 3, (1, 21), (3, 100, 503)),  # A billing month that starts on the 21st.
        ((1, 31), 90, (2, 1), (90, 100, 590)),
        ((1, 31), 101, (2, 1), (101, 7, 501)),  # The carrier has not reset yet.
        ((1, 31), 150, (2, 9), (150, 7, 550)),  # The carrier's month starts on a later day.
        ((1, 31), 99, (2, 2), (99, 7, 499)),  # A correction, as the calendar's month ends.
        ((1, 3), 150, (2, 9), (150, 100, 650)),  # The reset went unseen.
    ],
)
def test_usage_across_the_monthly_reset(before, reading, now, expected):
    times = (datetime(2026, *day, tzinfo=UTC) for day in (before, now))
    assert after_reading(Usage(100, 7, 500), reading, *times) == expected


def test_pauses_double_up_to_a_limit_and_respect_the_gateways_wish():
    assert [pause_s(failures) for failures in (1, 2, 3, 6, 10**6)] == [1, 2, 4, 30, 30]
    assert (pause_s(1, 90), pause_s(1, 1e99)) == (90, 3600)


times = st.sampled_from([None, NOW - timedelta(1), NOW + timedelta(1)])
cards = st.builds(
    CardFacts,
    network_status=st.sampled_from([STOPPED, ONLINE]),
    polling_enabled=st.booleans(),
    device_id=st.sampled_from([None, "V1"]),
    package_expires_at=times,
    realname_verified=st.none() | st.booleans(),
    stopped_by=st.sampled_from(Party),
    protected_status=st.just(STOPPED),
    protected_by=st.sampled_from([Party.RULE, Party.PERSON]),
    protected_until=times,
)
configs = st.builds(
    Config,
    intervals=st.dictionaries(st.sampled_from(Check), st.just(1)),
    requires_realname=st.booleans(),
    stops_device_cards=st.booleans(),
    protect_period_s=st.just(60),
)


@given(cards, configs)
def test_rules_resume_only_their_own_stops_and_strand_no_device(card, config):
    switch = switch_for(card, config, NOW)
    if switch == (ONLINE, Party.RULE):
        assert card.stopped_by == Party.RULE
    if switch == (STOPPED, Party.RULE):
        assert card.polling_enabled and (not card.device_id or config.stops_device_cards)
