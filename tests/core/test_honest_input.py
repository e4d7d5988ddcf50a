"""Input is honoured or refused, and never ignored."""

import pytest

from dispatch.models import Device
from tests.support.sites import box, device, empties, hall, lot
from wes_core.errors import Refusal
from wes_site.setup.site.export import export_site
from wes_site.setup.site.loading import load_site


@pytest.mark.parametrize(
    ("path", "named"),
    [
        ("/orders?colour=red", "colour"),
        ("/tasks?container=C1", "container_code"),
        ("/waiting?cause=offline", "cause"),
        ("/delivery/lines?line_type=atm", "lineType"),
        ("/webhooks?url=x", "url"),
        ("/orders?status=OPEN&status=SHORT", "one value"),
        ("/events?type=order.cancelled", "order.cancelled"),
        ("/events?type=orders.*", "orders.*"),
        ("/alarms?kind=offline", "offline"),
    ],
)
def test_a_filter_that_cannot_be_honoured_is_refused(open_plant, path, named):
    answer = open_plant(empties(1)).call("GET", path)
    assert (answer.status_code, named in answer.json()["detail"]) == (400, True)


def test_events_are_filtered_by_the_start_of_their_type(open_plant):
    plant = open_plant(hall([lot("TEA", 5)]))
    plant.order("SO-1", TEA=1)
    plant.finish()
    assert [one["type"] for one in plant.all("/events?type=order.*")] == [
        "order.created",
        "order.took_slot",
        "order.picked",
        "order.completed",
        "order.left_slot",
    ]


def test_an_id_that_ends_in_the_name_of_an_action_can_be_read_and_acted_on(open_plant):
    site = empties(1)
    site["containers"].append(box("C1/locate", "B1"))
    plant = open_plant(site)
    for order_id in ("x", "x/cancel"):
        plant.order(order_id, TEA=1)
    assert plant.post("/orders/x/cancel/cancel")["order_id"] == plant.get("/orders/x/cancel")["order_id"] == "x/cancel"
    assert (plant.get("/orders/x")["status"], plant.call("GET", "/orders/y/cancel").status_code) == ("OPEN", 405)
    assert plant.call("GET", "/containers/C1/locate", role="upstream").json()["location"] == "B1"
    assert plant.call("GET", "/containers/C1/locate", role="device").status_code == 403


@pytest.mark.parametrize(
    "entry", [device("V1", "agv", capacity=6), device("L", "lift", capacity=2), device("V1", "agv", serves=["A1"])]
)
def test_a_value_that_a_device_would_ignore_is_refused(open_plant, entry):
    open_plant(empties(1))
    with pytest.raises(Refusal, match=entry["code"]):
        load_site({"devices": [entry]})


def test_a_site_that_has_such_a_value_stored_still_loads_its_own_file(open_plant):
    open_plant(empties(1))
    Device.objects.filter(code="V1").update(capacity=6, serves=["A1"])
    load_site(export_site().sections)
    assert Device.objects.get(code="V1").capacity == 6
