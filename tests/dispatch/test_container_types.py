import pytest

from outbound.deliveries import rules
from tests.support.sites import bury, empties, find, hall, lot, place


def typed(site, **types):
    """For a container its type, and for a location or device the one that it takes."""
    for section in ("containers", "locations", "devices"):
        for entry in (entry for entry in site[section] if entry["code"] in types):
            name = types[entry["code"]]
            entry |= {"type": name} if section == "containers" else {"container_types": [name]}
    return site


def test_a_place_that_does_not_take_the_type_is_refused(open_plant):
    plant = open_plant(typed(empties(2), C1="cage", B1="tote", IN="tote"))
    refused = (400, "wrong_container_type")
    for code in ("C1", "C2"):
        assert (
            plant.refusal("/tasks", {"ref": "r", "type": "move", "container_code": code, "end_point": "B1"}) == refused
        )
    assert plant.refusal("/containers", {"code": "N", "location": "IN", "type": "cage"}) == refused
    plant.post("/containers/C2/set-type", {"type": "tote"})
    plant.move("C2", "B1")
    plant.finish()
    assert plant.where("C2") == "B1"


def test_a_put_away_passes_nearer_slots_of_another_type(open_plant):
    plant = open_plant(typed(empties(2), B1="tote", B2="cage"))
    for code in ("N1", "N2"):
        plant.floor.put(code, "IN")
        plant.post("/containers", {"code": code, "location": "IN", "type": "cage", "put_away": True})
    plant.finish()
    assert (plant.where("N1"), plant.waiting(plant.all("/tasks")[1]["task_id"])[1]) == ("B2", "no_slot")


def test_a_dig_out_goes_by_the_type_of_the_container_in_front(open_plant):
    site = typed(
        bury(empties(2, vehicles=(0, 1)), A1="A2"), C1="tote", C2="cage", B1="cage", B2="tote", V1="tote", V2="cage"
    )
    plant = open_plant(site)
    plant.move("C1", "OUT", kind="outbound")
    plant.finish()
    assert plant.legs() == [("V2", "C2", "B1"), ("V1", "C1", "OUT")]


def test_a_rack_does_not_return_to_a_slot_that_is_not_for_it(open_plant):
    plant = open_plant(typed(hall([lot("TEA", 2)]), A1="tote", C1="tote"))
    plant.post("/containers/C1/set-type", {"type": "cage"})
    plant.order("SO-1", TEA=1)
    plant.finish()
    assert plant.where("C1") == "B1"


def test_a_task_says_when_no_vehicle_takes_its_container(open_plant):
    plant = open_plant(typed(empties(1), C1="cage", V1="tote"))
    task = plant.move("C1", "B1")
    plant.run(2)
    assert plant.waiting(task) == ("no_device", "no_device_for_type")
    assert plant.get("/waiting")["results"][0]["needs_person"]


def test_an_exit_rule_passes_over_an_exit_of_another_type(open_plant):
    site = empties(2) | {"AutoOutboundTask": {"TargetAddresses": {"R": ["OUT", "OUT2"]}}}
    site["locations"].append(place("OUT2", "exit", 1, 40, capacity=5))
    for slot in ("A1", "A2"):
        find(site, "locations", slot)["roadway"] = "R1"
    plant = open_plant(typed(site, C1="cage", C2="cage", OUT="tote"))
    assert [plant.task(plant.move(code, kind="outbound"))["end_point"] for code in ("C1", "C2")] == ["OUT2", "OUT2"]


@pytest.mark.parametrize(("end_point", "picked"), [(None, ("C1", "ST2")), ("ST1", ("C2", "ST1"))])
def test_an_order_and_its_rack_meet_at_a_station_that_takes_it(open_plant, end_point, picked):
    site = hall([lot("TEA", 2)], [lot("TEA", 2, day=2)], stations=2)
    plant = open_plant(typed(site, C1="cage", C2="tote", ST1="tote"))
    plant.order("SO-1", end_point=end_point, TEA=1)
    plant.finish()
    assert plant.sent("container_code", "start_point", actions=["PICK"]) == [picked]


def test_a_cart_gets_a_berth_that_takes_it():
    carts = [rules.Cart(1, "V1", refused_at=frozenset({"H1"})), rules.Cart(2, "V2")]
    assert rules.queue_pass(rules.Bay(["H1", "H2"], []), carts) == [(1, "H2"), (2, "H1")]


def test_a_site_without_types_reads_none(open_plant, monkeypatch):
    plant = open_plant(hall([lot("TEA", 2)], []))
    monkeypatch.delattr("warehouse.services.container_types._types")
    plant.order("SO-1", TEA=1)
    plant.move("C2", "B2")
    plant.finish()
    assert (plant.outcome("SO-1")[0], plant.where("C2")) == ("COMPLETED", "B2")
