"""Pruning finished orders and archived tasks."""

import io

import pytest
from django.core.management import call_command

from dispatch.models import ArchivedTask, ArchivedTaskOrder
from outbound.orders.models import Allocation, Order, OrderLine
from outbound.stations.models import Tote
from tests.engine.test_retention import let_pass
from tests.support.sites import hall, lot
from wes_core import clock
from wes_site.reports import services as reports
from wes_site.simulator.floor import Fate

MOVE = {"ref": "a", "type": "move", "container_code": "C2", "end_point": "B2"}
ORDER = {"order_id": "SO-1", "lines": [{"sku": "TEA", "qty": 1}]}


def sum_up_and_let_pass(plant, days):
    plant.stand_still(days * 86_400)
    while reports.unstored():
        reports.store_quarters()
    plant.run(5)


def order_ids():
    return sorted(Order.objects.values_list("order_id", flat=True))


@pytest.fixture
def worked(open_plant):
    def work(**settings):
        plant = open_plant(hall([lot("TEA", 9)], [], [lot("OIL", 2)], **settings))
        plant.post("/tasks", MOVE)
        plant.post("/orders", ORDER)
        plant.order("SO-2", NEW=1)
        plant.post("/orders/SO-2/cancel")
        plant.finish()
        return plant

    return work


def test_by_default_history_is_kept_for_ever(worked):
    sum_up_and_let_pass(worked(), 100)
    assert (order_ids(), ArchivedTask.objects.count()) == (["SO-1", "SO-2"], 2)


def test_pruned_orders_and_tasks_are_gone_and_never_taken_again(worked):
    plant = worked(keep_history_days=14)
    order = Order.objects.get(order_id="SO-1")
    order.allocations.update(tote=Tote.objects.create(code="T1", order=order, created_at=clock.now()))
    sum_up_and_let_pass(plant, 13.9)
    assert (order_ids(), ArchivedTask.objects.count()) == (["SO-1", "SO-2"], 2)

    sum_up_and_let_pass(plant, 0.2)

    models = (Order, OrderLine, Allocation, Tote, ArchivedTask, ArchivedTaskOrder)
    assert [model for model in models if model.objects.exists()] == []
    assert plant.refusal("/tasks", MOVE) == (409, "record_pruned")
    assert plant.refusal("/orders", [ORDER | {"order_id": "SO-3"}, ORDER]) == (409, "record_pruned")
    assert (order_ids(), plant.alarms()) == ([], [])
    assert plant.post("/orders", ORDER | {"order_id": "a"})["order_id"] == "a"


def test_nothing_goes_before_the_shift_report_has_it(worked):
    plant = worked(keep_history_days=14)
    plant.workers_run = False
    let_pass(plant, 15)
    assert (order_ids(), ArchivedTask.objects.count()) == (["SO-1", "SO-2"], 2)


@pytest.mark.parametrize(
    ("row", "summary"),
    [
        ("SO-1,TEA,1,0", "1 already there, 0 refused"),
        ("SO-1,TEA,2,0", "0 already there, 1 refused"),
        ("SO-1,TEA,1,1", "0 already there, 1 refused"),
    ],
)
def test_a_file_with_a_pruned_order_brings_only_the_others(worked, tmp_path, row, summary):
    sum_up_and_let_pass(worked(keep_history_days=14), 15)
    (file := tmp_path / "orders.csv").write_text(f"order_id,sku,qty,canceled\n{row}\nSO-3,TEA,1,0\n")
    call_command("import_orders", file, stdout=(out := io.StringIO()), stderr=io.StringIO())
    assert (order_ids(), f"1 imported, {summary}" in out.getvalue()) == (["SO-3"], True)


def test_an_order_stays_until_its_goods_are_put_back(worked):
    plant = worked(keep_history_days=14)
    plant.order("SO-3", TEA=1, NEW=1)
    plant.finish()
    plant.post("/orders/SO-3/cancel")
    sum_up_and_let_pass(plant, 15)
    assert order_ids() == ["SO-3"]

    plant.post(f"/put-backs/{plant.all('/put-backs')[0]['id']}/confirm")
    sum_up_and_let_pass(plant, 15)
    assert (order_ids(), plant.alarms()) == ([], [])


def test_an_order_stays_until_its_container_has_left(worked):
    plant = worked(keep_history_days=14)
    plant.post("/orders", {"order_id": "SO-3", "end_point": "OUT", "lines": [{"sku": "OIL", "qty": 2}]})
    plant.finish()
    sum_up_and_let_pass(plant, 15)
    assert (order_ids(), plant.outcome("SO-3")[0]) == (["SO-3"], "COMPLETED")

    plant.floor.take_away("C3")
    plant.run(2)
    assert order_ids() == []


def test_an_order_stays_while_a_pick_for_it_may_still_be_reported(worked):
    plant = worked(keep_history_days=14)
    plant.doom(Fate.STALL, action="PICK")
    plant.order("SO-3", TEA=1)
    plant.run_until(lambda: len(plant.commands("PICK")) == 2)
    plant.silent.add("H1")
    plant.post("/orders/SO-3/cancel")
    plant.doom(Fate.STALL, action="MOVE")
    sum_up_and_let_pass(plant, 15)
    assert order_ids() == ["SO-3"]
