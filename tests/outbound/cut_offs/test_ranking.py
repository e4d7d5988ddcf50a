import pytest
from django.db import connection

from outbound.orders.services import urgency
from tests.outbound.cut_offs.support import dated, later, one_slot, picked
from tests.outbound.stations.support import order, visits
from tests.support.sites import hall, lot


def test_an_order_at_risk_goes_first_within_its_priority_only(open_plant):
    plant = open_plant(one_slot())
    plant.post("/orders", [dated("OLD", "P"), dated("SPARE", "Q", 86_400)])
    plant.post("/orders", [dated("TIGHT", "R", 330), dated("HIGH", "S", priority=1)])
    plant.finish()
    assert picked(plant) == ["HIGH", "TIGHT", "OLD", "SPARE"]


def test_an_order_that_comes_to_be_at_risk_takes_the_slot_of_one_that_has_not_begun(open_plant):
    plant = open_plant(one_slot())
    plant.post("/site/pause")
    plant.post("/orders", [dated("OLD", "P"), dated("TRUCK", "Q", 900)])
    plant.run(10)
    assert plant.get("/orders/OLD")["slot"] == 1
    plant.run(600, step_s=30)
    plant.post("/site/resume")
    plant.finish()
    assert picked(plant) == ["TRUCK", "OLD"]


@pytest.mark.parametrize("due_in", [lambda n: 86_400 + 600 * n, lambda n: -1000 + 10 * n], ids=["spare", "late"])
def test_orders_with_time_to_spare_or_none_left_are_batched(open_plant, due_in):
    plant = open_plant(one_slot("PQ", slots=2))
    plant.post("/orders", [dated(f"SO-{n}", "PQ"[n % 2], due_in(n)) for n in range(10)])
    plant.finish()
    assert (len(picked(plant)), len(visits(plant))) == (10, 2)


def test_late_orders_go_behind_those_at_risk_and_before_the_rest(open_plant):
    plant = open_plant(one_slot())
    plant.post("/orders", [dated("OLD", "P"), dated("LATE", "Q", -60), dated("TIGHT", "R", 200)])
    plant.finish()
    assert picked(plant) == ["TIGHT", "LATE", "OLD"]


@pytest.mark.parametrize("policy", ["matching", "weighted"])
@pytest.mark.parametrize("change", [{"priority": 5}, {"due_at": 200}], ids=["priority", "due time"])
@pytest.mark.parametrize("end_point", [None, "OUT"])
def test_a_change_reaches_the_trip_that_waits_for_a_vehicle(open_plant, policy, change, end_point):
    plant = open_plant(hall([], [], [lot("P", 1)], policy=policy))
    plant.post("/site/pause")
    plant.move("C1", "B1"), plant.move("C2", "B2")
    plant.order("SO-1", end_point=end_point, P=1)
    plant.run(2)
    plant.ok("PATCH", "/orders/SO-1", {"due_at": later(change["due_at"])} if "due_at" in change else change)
    plant.run(2)
    plant.post("/site/resume")
    plant.run(1)
    assert [command["container_code"] for command in plant.commands("MOVE")] == ["C3"]


def test_a_shared_trip_keeps_the_priority_of_its_most_urgent_order(open_plant):
    plant = open_plant(one_slot(slots=2))
    plant.post("/site/pause")
    plant.post("/orders", [order("A", priority=9, P=1), order("B", priority=4, P=1)])
    plant.run(2)
    for _repeat in range(2):
        plant.ok("PATCH", "/orders/A", {"priority": 0})
    assert [task["priority"] for task in plant.all("/tasks")] == [4]
    assert len(plant.events("order.rescheduled")) == 1


def test_a_short_order_that_is_hurried_takes_stock_from_one_that_it_now_outranks(open_plant):
    plant = open_plant(hall([lot("P", 1)]))
    plant.post("/site/pause")
    plant.order("FIRST", P=1), plant.order("SECOND", P=1)
    plant.run(2)
    plant.ok("PATCH", "/orders/SECOND", {"priority": 5})
    plant.post("/site/resume")
    plant.finish()
    assert picked(plant) == ["SECOND"]


def test_judging_does_the_same_work_however_many_orders_are_due(open_plant, monkeypatch):
    if connection.vendor != "sqlite":
        pytest.skip("Only SQLite counts its own steps.")
    monkeypatch.setattr(urgency, "WINDOW", 50)
    for query in (urgency._unjudged, urgency._newly_late, urgency._next_due):
        monkeypatch.setattr(query, "compiled", None)
    plant = open_plant(one_slot())
    plant.post("/site/pause")

    def steps_of_a_pass(first, last):
        plant.post("/orders", [dated(f"SO-{n}", "PQRS"[n % 4], (-9, 900, 86_400)[n % 3]) for n in range(first, last)])
        plant.run(20)
        plant.stand_still(25)
        steps = []
        connection.connection.set_progress_handler(lambda: steps.append(1), 10)
        plant.engine.run_pass()
        connection.connection.set_progress_handler(None, 0)
        return len(steps)

    few = steps_of_a_pass(0, 150)
    assert steps_of_a_pass(150, 900) < 1.2 * few
