"""An ICCID is one card, in either case."""

from importlib import import_module

import pytest
from django.apps import apps

from polling.models import CardHistory, IotCard
from polling.services import cards
from tests.polling.support import PAST, A, every
from tests.polling.test_admin import CARDS, upload
from wes_core.errors import BadInput

UPPER, LOWER = "8986000000000000001F", "8986000000000000001f"
upgrade = import_module("polling.migrations.0003_capital_iccids_and_expiry_reviews")


def test_every_way_in_finds_the_same_card(open_cards, admin_client):
    site = open_cards([{"iccid": LOWER}])
    assert site.call("POST", "/cards", {"iccid": LOWER}).status_code == 200
    assert "already exists" in admin_client.post(f"{CARDS}add/", {"iccid": LOWER, "network_status": 1}).text
    assert "Known already: 1." in upload(admin_client, f"iccid\n{LOWER}\n")
    assert admin_client.get(f"{CARDS}{LOWER}/change/").status_code == 200
    site.change(LOWER, carrier="CMCC")
    assert [(card["iccid"], card["carrier"]) for card in site.all("/cards")] == [(UPPER, "CMCC")]
    site.ok("DELETE", f"/cards/{LOWER}")
    assert not IotCard.objects.exists()


def test_a_site_file_with_both_spellings_loads_as_one_card(open_cards):
    twins = [{"iccid": LOWER, "device_code": "V1", "data_limit_mb": 5}, {"iccid": UPPER, "data_limit_mb": 9}]
    site = open_cards(twins)
    assert list(IotCard.objects.values_list("iccid", "device", "data_limit_mb")) == [(UPPER, "V1", 9)]
    with pytest.raises(BadInput, match=UPPER):
        site.load({"cards": [twins[1]] * 2})


def test_the_upgrade_renames_a_card_with_its_history_and_alarm(open_cards):
    site = open_cards([])
    IotCard.objects.create(iccid=LOWER)
    cards.stop(LOWER, "user:admin")
    site.run(2)
    story = site.story(LOWER)

    upgrade.capitalize_iccids(apps, None)

    assert (site.card(LOWER)["iccid"], site.story(UPPER)) == (UPPER, story)
    assert story and not CardHistory.objects.filter(iccid=LOWER).exists()
    site.post(f"/cards/{UPPER}/resume")
    site.run(2)
    assert site.alarms() == []


def test_the_upgrade_keeps_two_cards_that_differ_only_in_case(open_cards, admin_client):
    site = open_cards([])
    IotCard.objects.bulk_create([IotCard(UPPER, data_limit_mb=1), IotCard(LOWER, data_limit_mb=2)])

    upgrade.capitalize_iccids(apps, None)

    assert [site.card(one)["data_limit_mb"] for one in (UPPER, LOWER)] == [1, 2]
    assert f"the same card as {UPPER}" in admin_client.get(CARDS).text
    site.ok("DELETE", f"/cards/{LOWER}")
    assert IotCard.objects.get().iccid == UPPER


def test_the_upgrade_has_stored_plans_expire(open_cards):
    site = open_cards([], **every(9000, "card_status"))
    IotCard.objects.create(iccid=A, package_expires_at=PAST)
    upgrade.review_at_expiry(apps, None)
    site.run(3)
    assert site.state() == (0, "rule")
