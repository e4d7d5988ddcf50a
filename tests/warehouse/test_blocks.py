import pytest
from django.urls import reverse

from tests.support.sites import box, empties, find, hall, lot, place
from warehouse.services.floor import layout
from wes_site.setup.site.loading import load_site


@pytest.fixture
def site():
    """From A1 to B1 is 10 m through NEAR, or longer through FAR."""
    site = empties(1)
    site["locations"] += [place("NEAR", "waypoint", 1, 15, zone="Z"), place("FAR", "waypoint", 13, 15)]
    ways = [("PARK1", "A1"), ("A1", "NEAR"), ("NEAR", "B1"), ("A1", "FAR"), ("FAR", "B1")]
    return site | {"paths": [{"from": start, "to": end} for start, end in ways]}


@pytest.mark.parametrize("block", [{"location": "NEAR"}, {"zone": "Z"}, {"path_from": "B1", "path_to": "NEAR"}])
def test_routes_go_round_a_block_and_a_reload_does_not_lift_it(open_plant, site, block):
    plant = open_plant(site)
    assert [plant.call("POST", "/blocks", block).status_code for _ in range(2)] == [201, 200]
    load_site(site)
    assert layout().distance("A1", "B1") == 26
    plant.call("DELETE", f"/blocks/{plant.all('/blocks')[0]['id']}")
    assert layout().distance("A1", "B1") == 10


@pytest.mark.parametrize(
    ("blocks", "cause"),
    [
        ([{"location": "A1"}], "blocked"),
        ([{"location": "B1"}], "blocked"),
        ([{"location": "NEAR"}, {"location": "FAR"}], "way_blocked"),
        ([{"path_from": "PARK1", "path_to": "A1"}], "way_blocked"),
    ],
)
def test_a_task_waits_for_a_block_that_it_cannot_go_round(open_plant, site, blocks, cause):
    plant = open_plant(site)
    placed = [plant.post("/blocks", block) for block in blocks]
    task = plant.move("C1", "B1")
    plant.finish()
    assert plant.waiting(task) == ("blocked", cause)
    plant.call("DELETE", f"/blocks/{placed[0]['id']}")
    plant.finish()
    assert plant.status(task) == "COMPLETED"


@pytest.mark.parametrize(
    ("block", "code"),
    [
        ({}, "invalid"),
        ({"location": "A1", "zone": "Z"}, "invalid"),
        ({"path_from": "A1"}, "invalid"),
        ({"location": "NOWHERE"}, "unknown_location"),
        ({"zone": "NOWHERE"}, "unknown_zone"),
        ({"path_from": "A1", "path_to": "B1"}, "unknown_path"),
    ],
)
def test_a_block_must_name_one_thing_that_exists(open_plant, site, block, code):
    assert open_plant(site).refusal("/blocks", block) == (400, code)


def test_a_put_away_avoids_a_blocked_zone(open_plant):
    site = empties(2)
    find(site, "locations", "B1")["zone"] = "Z"
    site["containers"].append(box("N1", "IN"))
    plant = open_plant(site)
    plant.post("/blocks", {"zone": "Z"})
    plant.move("N1", kind="inbound")
    plant.finish()
    assert plant.where("N1") == "B2"


def test_an_order_takes_blocked_stock_only_for_what_it_cannot_get_elsewhere(open_plant):
    plant = open_plant(hall([lot("TEA", 5)], [lot("TEA", 5, day=2)]))
    plant.post("/site/pause")
    plant.order("SO-1", TEA=7)
    plant.settle()
    plant.post("/blocks", {"location": "A1"})
    plant.post("/site/resume")
    plant.finish()
    assert (plant.outcome("SO-1"), plant.stock("C1", "reserved")) == (("OPEN", [5]), {"TEA": 2})


def test_a_block_is_placed_and_lifted_in_the_admin(open_plant, site, admin_client):
    plant = open_plant(site)
    admin_client.post(reverse("admin:warehouse_block_add"), {"zone": "Z", "reason": "spill"})
    (block,) = plant.all("/blocks")
    assert (block["by"], block["reason"]) == ("user:admin", "spill")
    assert (
        admin_client.post(reverse("admin:warehouse_block_operate", args=[block["id"], "lift"]), follow=True).status_code
        == 200
    )
    assert plant.all("/blocks") == []
