import pytest

from tests.support.sites import device, hall, lot, place
from warehouse.models import Location
from warehouse.services import floor
from wes_core.errors import Refusal
from wes_site.setup.site.loading import load_site
from wes_site.simulator.floor import Fate


@pytest.fixture
def plant(open_plant):
    site = hall([lot("TEA", 5)], [], vehicles=(0, 1), stations=2, default_exit="DEFAULT")
    site["locations"] += [place("CH", "charger", 50), place("FEED", "transfer", 9), place("FREE", "exit", 7)]
    site["locations"] += [place(code, "exit", 10, level=1) for code in ("MIDDLE", "END", "RULED", "DEFAULT")]
    site["devices"].append(device("BELT", "conveyor", serves=["FEED", "MIDDLE", "END"]))
    plant = open_plant(site | {"AutoOutboundTask": {"Enable": False, "TargetAddresses": {"GW": "RULED"}}})
    plant.doom(Fate.STALL)
    plant.beats["V1"] = {"battery": 5}
    plant.post("/blocks", {"location": "B1"})
    plant.order("SO-1", end_point="OUT", MISSING=1)
    plant.move("C2", "B2")
    plant.run(2)
    return plant


WORK = {"CH": "CHARGE", "A1": "Container C1", "B2": "C2", "OUT": "Order SO-1"}
SETTINGS = {"ST2": "Device H2", "RULED": "Exit rule GW", "DEFAULT": "Site settings"}
PLACES = {"MIDDLE": "Device BELT", "B1": "Block B1", "PARK2": "Device V2"}


def test_a_location_is_not_deleted_while_anything_depends_on_it(plant, admin_client):
    for code, user in (WORK | SETTINGS | PLACES).items():
        assert user in admin_client.post(f"/admin/warehouse/location/{code}/delete/", {"post": "yes"}).text
        with pytest.raises(Refusal, match=user):
            floor.delete(Location.objects.filter(code=code))
    chosen = {"action": "delete_selected", "_selected_action": ["FREE", "CH"], "post": "yes"}
    assert "CHARGE" in admin_client.post("/admin/warehouse/location/", chosen).text
    assert admin_client.post("/admin/warehouse/location/FREE/delete/", {"post": "yes"}).status_code == 302
    assert {*WORK, *SETTINGS, *PLACES, "FREE"} - floor.layout().places.keys() == {"FREE"}


def test_a_location_keeps_its_kind_while_anything_relies_on_it(plant):
    for code, user in (WORK | SETTINGS).items():
        for load in (floor.load_locations, lambda entries: load_site({"locations": entries})):
            with pytest.raises(Refusal, match=f"{code} ← .*{user}"):
                load([place(code, "waypoint", 0)])
    load_site({"locations": [place("FREE", "waypoint", 0), place("MIDDLE", "transfer", 10, level=1)]})
    assert floor.layout()["FREE"].kind == "waypoint"


def test_one_file_may_change_a_kind_along_with_the_settings_that_relied_on_it(plant):
    moved = {"locations": [place("ST2", "waypoint", 0), place("FREE", "station", 0)]}
    load_site(moved | {"devices": [device("H2", "handheld", serves=["FREE"])]})
    assert [station.code for station in floor.layout().stations] == ["FREE", "ST1"]
