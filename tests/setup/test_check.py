import pytest

from dispatch.models import Device
from tests.support.sites import device, empties, find, place, tower
from warehouse.models import Location
from warehouse.services.floor import layout_changed
from wes_core.accounts.models import Role, Token
from wes_core.accounts.tokens import issue_token
from wes_site.setup.check.findings import check_site
from wes_site.setup.site.loading import load_site

pytestmark = pytest.mark.django_db


def findings(site, stops_work=True):
    load_site(site)
    issue_token(Token(name="wcs", role=Role.DEVICE))
    return {one.code: [name for _key, name in one.names] for one in check_site() if one.stops_work == stops_work}


def linked(*pairs, one_way=()):
    return [{"from": start, "to": end, "one_way": end in one_way} for start, end in map(str.split, pairs)]


def test_sound_sites_have_nothing_that_stops_work():
    assert findings(tower([])) == {}


def test_an_empty_or_bare_site_is_told_what_it_lacks():
    assert findings({}) == {"no_locations": []}
    assert list(findings({"locations": [place("P", "parking", 0)]})) == ["no_storage", "no_outlet", "no_movers"]


def test_slots_upstairs_need_a_lift():
    assert findings(tower([], lifts=0)) == {"unreachable_slot": ["SPARE", "U1"]}


def test_a_conveyor_carries_forward_only():
    site = tower([])
    find(site, "devices", "BELT")["serves"].reverse()
    assert findings(site) == {"unreachable_outlet": ["OUT"]}


def test_paths_must_lead_there_and_back():
    paths = linked("PARK1 A1", "PARK1 ST1", "PARK1 IN", "PARK1 OUT", one_way=["ST1"])
    assert findings(empties(1) | {"paths": paths}) == {"unreachable_slot": ["B1"], "dead_end": ["ST1"]}


def test_devices_that_cannot_work_are_named():
    site = empties(1, stations=2)
    find(site, "devices", "H2")["serves"] = []
    site["devices"].append(device("LIFT", "lift", serves=["IN"]))
    load_site(site)
    Device.objects.filter(code="H1").update(serves=["ST1", "GONE"])

    assert findings({}) == {
        "station_without_handheld": ["ST2"],
        "track_without_stops": ["LIFT"],
        "missing_stop": ["H1"],
    }
    assert findings({}, stops_work=False)["handheld_without_station"] == ["H2"]


def test_rules_and_lines_that_lead_nowhere_are_named():
    site = empties(1) | {"lines": [{"line_no": "101", "line_type": "atm"}]}
    site["locations"].append(place("SHUT", "exit", 0, enabled=False))
    load_site(site | {"AutoOutboundTask": {"Enable": True, "TargetAddresses": {"SC1": "OUT", "SC2": "SHUT"}}})

    Location.objects.filter(code="OUT").update(kind="waypoint")  # As an earlier version allowed.
    layout_changed()
    assert findings({"locations": [place("OUT", "waypoint", 0)]}) == {
        "rule_without_exit": ["SC1"],
        "rule_exits_disabled": ["SC2"],
        "no_default_exit": [],
        "line_without_handcart": ["101"],
        "no_berth": [],
    }


def test_the_page_links_each_name_and_shows_it_as_text(desk, desk_with):
    site = empties(1)
    site["locations"].append(place("<b>/S_1", "station", 0))
    load_site(site)

    page = desk.client.get("/admin/set-up/check")

    assert [finding["code"] for finding in page.context["stops"]] == ["no_device_token", "station_without_handheld"]
    assert "&lt;b&gt;/S_1" in page.text
    assert desk.client.get(page.context["stops"][1]["names"][0][1]).status_code == 200
    assert desk_with("view_location").client.get("/admin/set-up/check").status_code == 403
