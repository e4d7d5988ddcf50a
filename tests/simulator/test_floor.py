import pytest

from tests.support.sites import find, hall, lot
from wes_site.setup.site.loading import read_site
from wes_site.simulator.checker import disagreements
from wes_site.simulator.staging import floor_of

MOVE = {"action": "MOVE", "device_code": "V1", "container_code": "C1", "start_point": "A1", "end_point": "B1"}
PICK = {"action": "PICK", "device_code": "H1", "container_code": "C1", "start_point": "ST1", "sku": "TEA", "qty": 1}


@pytest.mark.parametrize(
    ("commands", "violation"),
    [
        ([MOVE | {"start_point": "A2"}], "the container is not there"),
        ([MOVE | {"end_point": "A2"}], "the destination is full"),
        ([MOVE | {"end_point": "OUT"}], "no way leads from A1 to OUT"),
        ([MOVE | {"end_point": "B2"}], "A2 is in the way"),
        ([MOVE | {"action": "DROP", "start_point": None}], "does not hold the container"),
        ([MOVE, MOVE], "still busy"),
        ([PICK], "the container is not there"),
    ],
)
def test_the_floor_notes_a_command_that_cannot_be_obeyed(commands, violation):
    site = hall([lot("TEA", 1)], [])
    find(site, "locations", "OUT")["level"] = 1
    find(site, "locations", "B2")["behind"] = "A2"
    floor = floor_of(read_site(site))
    for number, command in enumerate(commands):
        floor.accept(command | {"msg_id": str(number)})
    floor.advance(1000)
    (noted,) = floor.violations
    assert violation in noted


def test_records_that_differ_from_the_floor_are_noted(open_plant):
    plant = open_plant(hall([lot("TEA", 1)]))
    plant.post("/containers/C1/locate", {"location": "B1"})
    plant.post("/containers/C1/adjust", {"ref": "r", "sku": "TEA", "delta": 1, "reason": "a guess"})
    assert list(disagreements(plant.floor)) == [
        "C1 is at A1, but is recorded at B1",
        "C1 holds 1 of TEA, but 2 are recorded",
    ]
