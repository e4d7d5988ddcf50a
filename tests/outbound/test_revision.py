import pytest

from outbound.orders.serializers import OrderInput
from outbound.orders.services.revision import revise
from tests.support.sites import hall, lot
from wes_core.api.serializers import validated
from wes_core.errors import Refusal


@pytest.fixture
def plant(open_plant):
    return open_plant(hall([lot("TEA", 5)], [lot("RICE", 5)]))


def change(priority=0, end_point=None, **quantities):
    lines = [{"sku": sku, "qty": qty} for sku, qty in quantities.items()]
    body = {"order_id": "SO-1", "lines": lines, "priority": priority, "end_point": end_point}
    revise(validated(OrderInput(), body), "test")


def refusal(**contents):
    with pytest.raises(Refusal) as raised:
        change(**contents)
    return raised.value.code


@pytest.mark.parametrize(("before", "after"), [(None, None), ("OUT", None), (None, "OUT"), ("OUT", "OUT")])
def test_reserved_stock_and_a_waiting_trip_are_given_up(plant, before, after):
    plant.post("/site/pause")
    plant.order("SO-1", end_point=before, TEA=5)
    plant.run(2)
    assert plant.stock("C1", "reserved") == {"TEA": 5}

    change(priority=7, end_point=after, RICE=5)
    plant.post("/site/resume")
    plant.run_until(lambda: plant.outcome("SO-1") == ("COMPLETED", [5]))
    plant.finish()

    assert (plant.stock("C1"), plant.stock("C1", "reserved")) == ({"TEA": 5}, {"TEA": 0})
    assert {container for (container,) in plant.sent("container_code", actions=["MOVE"])} == {"C2"}
    assert plant.events("order.revised") == [{"order_id": "SO-1", "priority": 7, "units": 5, "by": "test"}]


def test_a_whole_container_still_ships_when_only_the_priority_changes(plant):
    plant.post("/site/pause")
    plant.order("SO-1", end_point="OUT", TEA=5)
    plant.run(2)
    change(priority=1, end_point="OUT", TEA=5)
    plant.post("/site/resume")

    plant.run_until(lambda: plant.outcome("SO-1") == ("COMPLETED", [5]))


def test_a_short_order_can_become_one_that_is_filled(plant):
    plant.order("SO-1", NOTHING=1)
    plant.run(1)
    change(TEA=2)

    plant.run_until(lambda: plant.outcome("SO-1") == ("COMPLETED", [2]))


def test_it_has_started_once_a_vehicle_is_sent(plant):
    plant.order("SO-1", TEA=2)
    plant.run_until(lambda: plant.commands("MOVE"))

    assert refusal(TEA=3) == "order_started"
    change(TEA=2)
    assert plant.events("order.revised") == []


def test_it_has_started_once_anything_is_picked(plant):
    plant.order("SO-1", TEA=2, NOTHING=1)
    plant.run_until(lambda: plant.outcome("SO-1") == ("SHORT", [2, 0]))
    plant.finish()

    assert refusal(TEA=1) == "order_started"


def test_a_bad_end_point_and_a_finished_order_are_refused(plant):
    plant.order("SO-1", TEA=2)
    assert refusal(end_point="A1", TEA=2) == "bad_end_point"
    plant.post("/orders/SO-1/cancel")
    assert refusal(TEA=3) == "order_finished"
