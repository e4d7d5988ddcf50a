import pytest
from django.db import IntegrityError, transaction

from tests.support.sites import box, empties, hall, lot
from warehouse.models import Stock

ADJUSTMENT = {"ref": "r1", "sku": "TEA", "delta": -2, "reason": "broken"}


def test_a_container_arrives_leaves_and_comes_again(open_plant):
    plant = open_plant(empties(1))
    body = box("N1", "IN", lot("TEA", 2), lot("TEA", 3), lot("OIL", 0))
    assert plant.call("POST", "/containers", body).status_code == 201
    assert plant.get("/containers/N1")["stock"] == [
        {
            "sku": "TEA",
            "batch": None,
            "compartment": None,
            "qty": 5,
            "reserved": 0,
            "received_at": "2025-01-01T00:00:00Z",
            "expires_at": None,
            "outbound_at": None,
        }
    ]
    plant.floor.put("N1", "IN", body["stock"])
    assert plant.refusal("/containers/N1/remove") == (409, "not_at_exit")
    plant.move("N1", "OUT", "outbound")
    plant.finish()
    assert plant.call("POST", "/containers", body).status_code == 200
    assert plant.refusal("/containers", box("N1", "IN")) == (409, "key_reused")

    plant.post("/containers/N1/remove")
    plant.post("/containers/N1/remove")
    assert [event["stock"] for event in plant.events("container.removed")] == [
        [{"sku": "TEA", "batch": None, "qty": 5}]
    ]
    assert plant.refusal("/containers/N1/adjust", ADJUSTMENT) == (409, "container_gone")
    assert plant.call("POST", "/containers", box("N1", "IN", lot("OIL", 1))).status_code == 201
    assert (plant.where("N1"), plant.stock("N1")) == ("IN", {"OIL": 1})


@pytest.mark.parametrize(
    ("body", "refusal"),
    [
        (box("N1", "B1"), (400, "not_an_entry")),
        (box("N1", "NOWHERE"), (400, "unknown_location")),
        ([box(code, "IN") for code in ("N1", "N2", "N3")], (409, "location_full")),
        (box("N1", "IN", lot("TEA", 10**9), lot("TEA", 1)), (400, "invalid")),
        (box("N1", "IN", lot("TEA", 1, received_at="0001-01-01T00:00:00+14:00")), (400, "invalid")),
    ],
)
def test_a_bad_arrival_leaves_nothing(open_plant, body, refusal):
    plant = open_plant(empties(1))
    assert plant.refusal("/containers", body) == refusal
    assert plant.call("GET", "/containers/N1").status_code == 404


def test_an_arrival_cannot_take_the_place_that_a_vehicle_is_heading_for(open_plant):
    plant = open_plant(empties(1))
    plant.move("C1", "IN")
    plant.settle()
    plant.post("/containers", box("N1", "IN"))
    assert plant.refusal("/containers", box("N2", "IN")) == (409, "location_full")


def test_an_adjustment_takes_effect_once(open_plant):
    plant = open_plant(hall([lot("TEA", 5, batch="X")]))
    statuses = [plant.call("POST", "/containers/C1/adjust", ADJUSTMENT).status_code for _ in range(2)]
    assert (statuses, plant.stock("C1")) == ([201, 200], {"TEA/X": 3})
    assert plant.refusal("/containers/C1/adjust", ADJUSTMENT | {"delta": -1}) == (409, "key_reused")


@pytest.mark.parametrize(
    ("change", "refusal"),
    [
        ({}, (400, "batch_needed")),
        ({"batch": "X", "delta": -6}, (409, "insufficient_stock")),
        ({"sku": "OIL"}, (409, "insufficient_stock")),
        ({"batch": "X", "delta": 0}, (400, "invalid")),
        ({"batch": "X", "delta": 10**9}, (400, "invalid")),
    ],
)
def test_a_bad_adjustment_changes_nothing(open_plant, change, refusal):
    plant = open_plant(hall([lot("TEA", 5, batch="X"), lot("TEA", 5, batch="Y")]))
    assert plant.refusal("/containers/C1/adjust", ADJUSTMENT | change) == refusal
    assert plant.stock("C1") == {"TEA/X": 5, "TEA/Y": 5}


def test_the_database_refuses_to_reserve_more_than_there_is(open_plant):
    open_plant(hall([lot("TEA", 5)]))
    with pytest.raises(IntegrityError), transaction.atomic():
        Stock.objects.update(reserved=6)


def test_an_arrival_with_a_ref_happens_once_even_after_the_container_has_left(open_plant):
    plant = open_plant(hall())
    arrival = box("P1", "IN", lot("TEA", 5)) | {"ref": "ASN-1"}
    assert [plant.call("POST", "/containers", arrival).status_code for _ in range(2)] == [201, 200]
    assert plant.refusal("/containers", arrival | {"ref": "ASN-2"}) == (409, "container_inside")
    plant.post("/containers/P1/locate", {"location": "OUT"})
    plant.post("/containers/P1/remove")
    repeat = plant.call("POST", "/containers", [arrival, arrival])
    assert (repeat.status_code, plant.where("P1"), plant.stock("P1")) == (200, None, {})
    assert plant.refusal("/containers", arrival | {"code": "P2"}) == (409, "key_reused")
    assert plant.call("POST", "/containers", arrival | {"ref": None}).status_code == 201
    assert (plant.stock("P1"), len(plant.events("container.arrived"))) == ({"TEA": 5}, 2)
