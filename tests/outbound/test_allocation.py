"""Orders that could stall although the stock and a picker are there."""

from collections import Counter

import pytest
from django.db import connection
from django.db.models import F

from outbound.orders.models import Allocation, OrderLine
from outbound.orders.services import allocation, supply, trips
from outbound.orders.services.proposal import Proposal
from tests.support.sites import find, hall, lot
from warehouse.models import Container, Stock
from wes_core.db.batch_statement import BatchStatement
from wes_site.setup.site.loading import load_site
from wes_site.simulator.floor import Fate


def body(order_id, qty, batch=None, **more):
    return {"order_id": order_id, "lines": [{"sku": "TEA", "qty": qty, "batch": batch}], **more}


def star(site):
    """Each location has a path of its own to PARK1."""
    return site | {
        "paths": [{"from": "PARK1", "to": one["code"]} for one in site["locations"] if one["code"] != "PARK1"]
    }


def cut(plant, end):
    return plant.post("/blocks", {"path_from": "PARK1", "path_to": end})


def lift(plant, block):
    assert plant.call("DELETE", f"/blocks/{block['id']}").status_code < 300


def two_lots(**options):
    return hall([lot("TEA", 10, batch="OLD")], [lot("TEA", 10, day=2, batch="NEW")], **options)


def sources(plant):
    return sorted((one["order_id"], one["container_code"], one["qty"]) for one in plant.events("order.picked"))


@pytest.mark.parametrize("end_point", [None, "ST1", "OUT"])
@pytest.mark.parametrize("obstacle", ["block", "level", "one way"])
def test_stock_that_no_route_reaches_is_passed_over(open_plant, obstacle, end_point):
    site = two_lots() if obstacle == "level" else star(two_lots())
    if obstacle == "level":
        find(site, "locations", "A1")["level"] = 1
    if obstacle == "one way":
        site["paths"][0] = {"from": "A1", "to": "PARK1", "one_way": True}
    plant = open_plant(site)
    if obstacle == "block":
        cut(plant, "A1")
    plant.order("SO-1", end_point=end_point, TEA=10)
    plant.finish()
    assert (sources(plant), len(plant.all("/tasks"))) == ([("SO-1", "C2", 10)], 1)


@pytest.mark.parametrize("end_point", [None, "OUT"])
@pytest.mark.parametrize("change", ["comes", "goes"])
def test_an_order_changes_its_stock_when_a_block_comes_or_goes(open_plant, change, end_point):
    plant = open_plant(star(two_lots()))
    plant.post("/site/pause")
    blocks = [cut(plant, "A2"), cut(plant, "A1")] if change == "goes" else []
    plant.order("SO-1", end_point=end_point, TEA=10)
    plant.settle()
    if change == "comes":
        cut(plant, "A1")
    plant.post("/site/resume")
    if blocks:
        plant.run(30)
        assert len(plant.all("/tasks")) == 1
        lift(plant, blocks[0])
    plant.run(10)
    plant.finish()
    assert sources(plant) == [("SO-1", "C2", 10)]


def test_stock_in_reach_that_does_not_fit_leaves_a_stuck_trip_alone(open_plant):
    plant = open_plant(star(hall([lot("TEA", 10)], [lot("TEA", 6)])))
    cut(plant, "A1")
    plant.order("SO-1", end_point="OUT", TEA=10)
    plant.run(30)
    assert [task["container_code"] for task in plant.all("/tasks")] == ["C1"]


def test_an_order_leaves_a_station_that_a_block_has_cut_off(open_plant):
    plant = open_plant(star(hall([lot("TEA", 10)], stations=2)))
    plant.post("/site/pause")
    plant.order("SO-1", TEA=1)
    plant.settle()
    cut(plant, plant.get("/orders/SO-1")["location"])
    plant.post("/site/resume")
    plant.run(10)
    plant.finish()
    assert plant.outcome("SO-1") == ("COMPLETED", [1])


@pytest.mark.parametrize("end_point", [None, "OUT"])
@pytest.mark.parametrize("arrival", ["together", "later", "behind a full pass"])
def test_an_order_for_any_batch_leaves_the_batch_that_another_names(open_plant, arrival, end_point):
    plant = open_plant(two_lots())
    plant.post("/orders", body("ANY", 10, priority=5, end_point=end_point))
    if arrival == "later":
        plant.post("/site/pause")
        plant.settle()
    if arrival == "behind a full pass":
        plant.post("/orders", [body(f"N{n}", 1, "NONE") for n in range(allocation.ORDERS_PER_PASS)])
    plant.post("/orders", body("NAMED", 10, "OLD", end_point=end_point))
    plant.post("/site/resume")
    plant.finish()
    assert sources(plant) == [("ANY", "C2", 10), ("NAMED", "C1", 10)]
    assert "NAMED" not in [one["order_id"] for one in plant.events("order.short")]


def test_the_oldest_batch_still_goes_first_as_far_as_nobody_names_it(open_plant):
    plant = open_plant(two_lots())
    plant.post("/orders", [body("ANY", 8), body("NAMED", 4, "OLD")])
    plant.finish()
    assert sources(plant) == [("ANY", "C1", 6), ("ANY", "C2", 2), ("NAMED", "C1", 4)]


@pytest.mark.parametrize("is_later", [False, True])
def test_an_order_goes_without_nothing_for_a_younger_one_that_names_its_batch(open_plant, is_later):
    plant = open_plant(two_lots())
    plant.post("/orders", body("ANY", 17))
    if is_later:
        plant.settle()
    plant.post("/orders", body("NAMED", 10, "OLD"))
    plant.finish()
    assert (plant.outcome("ANY"), plant.outcome("NAMED")) == (("COMPLETED", [17]), ("SHORT", [3]))


def test_an_order_that_loses_its_batch_takes_over_from_a_still_less_urgent_one(open_plant):
    plant = open_plant(two_lots())
    plant.post("/site/pause")
    for order in (body("MIDDLE", 10, priority=5), body("LOW", 10), body("HIGH", 10, "OLD", priority=9)):
        plant.post("/orders", order)
        plant.settle()
    plant.post("/site/resume")
    plant.finish()
    assert sources(plant) == [("HIGH", "C1", 10), ("MIDDLE", "C2", 10)]


def test_taking_over_writes_rows_in_step_with_the_urgent_orders(open_plant, monkeypatch):
    plant, execute, work = open_plant(hall([lot("TEA", 1)])), BatchStatement.run, Counter()
    plant.post("/site/pause")
    monkeypatch.setattr(BatchStatement, "run", lambda *given: work.update(rows=len(given[1])) or execute(*given))

    def cost(sku, plain, urgent):
        Stock.objects.create(container_id="C1", sku=sku, qty=plain, received_at=plant.began)
        for name, count, priority in (("plain", plain, 0), ("urgent", urgent, 5)):
            line = {"priority": priority, "lines": [{"sku": sku, "qty": 1}]}
            plant.post("/orders", [{"order_id": f"{sku}-{name}-{n}"} | line for n in range(count)])
            work.clear()
            with connection.execute_wrapper(lambda run, *given: work.update(statements=1) or run(*given)):
                plant.settle()
        short = OrderLine.objects.filter(sku=sku, missing_qty=F("qty")).values_list("order__order_id", flat=True)
        assert set(short) == {f"{sku}-plain-{n}" for n in range(plain - urgent, plain)}
        return work.copy()

    small, large = cost("S", 200, 50), cost("L", 1000, 250)
    assert all(large[measure] <= 6 * small[measure] for measure in ("rows", "statements")), (small, large)


def test_a_break_spreads_its_orders_over_the_other_stations(open_plant):
    plant = open_plant(hall(*([lot(f"S{n}", 1)] for n in range(24)), stations=4))
    plant.post("/site/pause")
    plant.post("/orders", [{"order_id": str(n), "lines": [{"sku": f"S{n}", "qty": 1}]} for n in range(24)])
    plant.settle()
    plant.post("/devices/H2/pause")
    plant.run(6)
    assert Counter(order["location"] for order in plant.all("/orders")) == {"ST1": 8, "ST3": 8, "ST4": 8}


@pytest.mark.parametrize("break_at", ["before the trip", "on the way", "during the pick"])
def test_a_container_does_not_wait_for_a_picker_on_a_break_while_another_needs_it(open_plant, break_at):
    plant = open_plant(hall([lot("TEA", 10)], stations=2))
    plant.doom(Fate.STALL, device_code="H1")
    plant.order("FIRST", priority=5, end_point="ST1", TEA=1)
    plant.order("SECOND", end_point="ST2", TEA=1)
    if break_at != "before the trip":
        plant.run_until(lambda: plant.commands("MOVE" if break_at == "on the way" else "PICK"))
    plant.post("/devices/H1/pause")
    plant.run(300, step_s=5)
    assert (plant.outcome("FIRST"), plant.outcome("SECOND"), plant.alarms()) == (("OPEN", [0]), ("COMPLETED", [1]), [])
    plant.doom(Fate.RUN)
    plant.post("/devices/H1/resume")
    plant.finish()
    assert plant.outcome("FIRST") == ("COMPLETED", [1])


def test_an_order_whose_pick_was_not_sent_before_the_break_changes_station(open_plant):
    plant = open_plant(hall([lot("TEA", 10)], stations=2))
    for picker in ("H1", "H2"):
        plant.post(f"/devices/{picker}/pause")
    plant.order("SO-1", TEA=1)
    plant.run(100, step_s=5)
    plant.post("/devices/H1/resume" if plant.where("C1") == "ST2" else "/devices/H2/resume")
    plant.run(200, step_s=5)
    assert plant.outcome("SO-1") == ("COMPLETED", [1])


def test_orders_take_nothing_from_the_cart_of_a_line_while_it_is_one(open_plant):
    plant = open_plant(hall([lot("TEA", 10)], [lot("OIL", 10)], []))

    def give_the_line(cart):
        load_site({"lines": [{"line_no": "101", "line_type": "branch", "handcart": cart}]})

    plant.post("/site/pause")
    plant.order("PICKED", TEA=1)
    plant.settle()
    give_the_line("C1")
    plant.post("/site/resume")
    plant.finish()
    assert (plant.outcome("PICKED"), plant.commands()) == (("SHORT", [0]), [])
    give_the_line("C2")
    plant.order("SHIPPED", end_point="OUT", OIL=10)
    plant.finish()
    assert (plant.outcome("PICKED"), plant.outcome("SHIPPED")) == (("COMPLETED", [1]), ("SHORT", [0]))


def test_a_full_pass_of_failing_orders_does_not_starve_a_healthy_one(open_plant, monkeypatch):
    plant, serve = open_plant(hall([lot("TEA", 10)])), Proposal._serve
    plant.restart(strict=False)
    monkeypatch.setattr(Proposal, "_serve", lambda self, order: 1 / 0 if order.priority else serve(self, order))
    plant.post("/orders", [body(f"BAD-{n}", 1, priority=1) for n in range(allocation.ORDERS_PER_PASS)])
    plant.order("HEALTHY", TEA=1)
    plant.run(10)
    assert [one.order.order_id for one in Allocation.objects.all()] == ["HEALTHY"]
    assert (set(plant.alarms()), len(plant.commands("MOVE"))) == ({"engine_fault"}, 1)


@pytest.mark.parametrize("phase", ["review", "send for"])
def test_a_failing_container_does_not_starve_the_one_behind_it(open_plant, monkeypatch, phase):
    plant = open_plant(hall([lot("TEA", 1)], [lot("OIL", 1)], station_capacity=1))
    plant.restart(strict=False)
    module, name = (supply, "Inventory") if phase == "review" else (trips.tasks, "create")
    healthy = getattr(module, name)
    monkeypatch.setattr(supply, "to_review", lambda set_aside, read=supply.to_review: read(set_aside)[:1])
    monkeypatch.setattr(module, name, lambda items, *more: 1 / 0 if "'C1'" in repr(items) else healthy(items, *more))
    plant.order("FIRST", TEA=1)
    plant.order("SECOND", OIL=1)
    plant.run(10)
    if phase == "review":
        assert [one.code for one in Container.objects.filter(review_due=True)] == ["C1"]
    else:
        assert plant.sent("container_code") == [("C2",)]
