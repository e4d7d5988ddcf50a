import pytest

from tests.support.sites import device, find, place
from tests.support.tracks import track
from wes_site.setup.check.findings import check_site
from wes_site.setup.site.loading import load_site

pytestmark = pytest.mark.django_db
NOT_ABOUT_TRAFFIC = {"no_outlet", "offline", "unreachable_rest"}
ROOMY = {"P": (1, 2), "Q": (4, 2)}


def findings(site):
    load_site(site)
    return {one.code: [name for _key, name in one.names] for one in check_site() if one.code not in NOT_ABOUT_TRAFFIC}


@pytest.mark.parametrize(
    ("site", "found"),
    [
        (track("A"), {}),
        (track("A", "B", "P", "Q", **ROOMY), {}),
        (track("A", "B"), {"no_passing_place": ["V1", "V2"]}),
        (track("P", "P", **ROOMY), {"vehicles_too_near": ["V1", "V2"]}),
        (track("N1", "N2", radius=1.1, P=(1, 3), Q=(4, 3)), {"vehicles_too_near": ["V1", "V2"]}),
        (track("A", "N1", "N2", "B", P=(0, 2)), {"too_few_free_nodes": ["B"]}),
        (track("A", "B", P=(1, 0.7), Q=(4, 2)), {"closes_aisle": ["P"]}),
        (track("A", P=(1, 0.7)), {}),
    ],
)
def test_a_floor_on_which_vehicles_cannot_get_past_each_other_is_named(site, found):
    assert findings(site) == found


def test_a_vehicle_without_a_place_or_off_the_paths_is_named():
    site = track("A", "LOST", "B", **ROOMY)
    site["locations"].append(place("LOST", "waypoint", 0, 50))
    del find(site, "devices", "V3")["location"]

    assert findings(site) == {"vehicle_off_paths": ["V2"], "steered_without_place": ["V3"]}


def test_a_place_without_a_way_back_is_named_but_not_one_that_a_vehicle_only_leaves():
    site = track("Q", **ROOMY)
    site["paths"][-2:] = [{"from": "N1", "to": "P", "one_way": True}, {"from": "Q", "to": "N4", "one_way": True}]

    assert findings(site) == {"no_way_back": ["P"]}


def test_a_vehicle_that_traffic_control_does_not_see_is_named_if_it_shares_the_paths():
    site = track("A", **ROOMY)
    site["locations"].append(place("UP", "waypoint", 0, level=1))
    site["controllers"] = [*site["controllers"], {"code": "own", "url": "http://127.0.0.1:9/commands"}]
    site["devices"] += [device(f"AT-{at}", "agv", location=at, controller="own") for at in ("P", "UP")]

    assert findings(site) == {"no_device_token": [], "unsteered_on_steered_paths": ["AT-P"]}
