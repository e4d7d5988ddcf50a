import pytest
from django.core.management import call_command

from tests.outbound.stations.support import order
from tests.outbound.test_picks import do
from tests.support.sites import hall, lot
from wes_site.simulator.floor import Fate


def test_a_waiting_order_shows_what_it_lacks_until_it_is_closed(open_plant, admin_client):
    plant = open_plant(hall([lot("TEA", 2)]))
    plant.order("SO-1", TEA=3)
    assert plant.refusal("/orders/SO-1/close") == (409, "order_not_short")
    plant.finish()
    assert (plant.alarms(), plant.events("order.short")[0]["lines"][0]["missing_qty"]) == (["orders_short"], 1)
    assert "1 × TEA" in admin_client.get("/admin/outbound/order/?status__exact=SHORT").text

    assert plant.post("/orders/SO-1/close")["status"] == plant.post("/orders/SO-1/close")["status"] == "CLOSED"
    plant.post("/containers/C1/adjust", {"ref": "r", "sku": "TEA", "delta": 5, "reason": "found"})
    plant.run(5)
    assert (plant.outcome("SO-1"), plant.alarms(), len(plant.events("order.closed"))) == (("CLOSED", [2]), [], 1)
    assert plant.refusal("/orders/SO-1/cancel") == (409, "order_completed")


def test_ship_partial_closes_with_what_there_was_and_raises_no_alarm(open_plant):
    plant = open_plant(hall([lot("TEA", 2)]))
    plant.post("/orders", [order("SOME", "ship_partial", TEA=3), order("NONE", "ship_partial", OIL=1)])
    plant.finish()
    assert (plant.outcome("SOME"), plant.outcome("NONE"), plant.all("/alarms")) == (
        ("CLOSED", [2]),
        ("CLOSED", [0]),
        [],
    )


def test_ship_partial_waits_for_the_count_after_a_short_pick(open_plant):
    plant = open_plant(hall([lot("TEA", 9)]))
    plant.floor.fate_of = lambda command: Fate.RUN if command["action"] == "MOVE" else Fate.STALL
    plant.post("/orders", order("SO-1", "ship_partial", TEA=3))
    plant.run_until(lambda: plant.commands("PICK"))
    do(plant, plant.commands("PICK")[0], 1)
    plant.run(10)
    plant.doom(Fate.RUN)
    do(plant, plant.commands("COUNT")[0], 8)
    plant.finish()
    assert plant.outcome("SO-1") == ("COMPLETED", [3])


@pytest.mark.parametrize("priority", [0, 5])
@pytest.mark.parametrize("end_point", [None, "OUT"])
def test_all_or_nothing_keeps_no_stock_until_it_can_be_filled(open_plant, priority, end_point):
    plant = open_plant(hall([lot("TEA", 2)], [lot("OIL", 1)], [lot("RICE", 1)]))
    plant.post("/site/pause")
    plant.post("/containers/C2/hold")
    plant.order("RIVAL", RICE=1)
    plant.settle()
    plant.post("/orders", order("GREEDY", "all_or_nothing", priority, RICE=2) | {"end_point": end_point})
    plant.post("/orders", order("SO-1", "all_or_nothing", priority, TEA=2, OIL=1) | {"end_point": end_point})
    plant.post("/site/resume")
    plant.finish()
    assert (plant.outcome("SO-1"), plant.stock("C1", "reserved")) == (("SHORT", [0, 0]), {"TEA": 0})
    assert [line["missing_qty"] for line in plant.get("/orders/SO-1")["lines"]] == [0, 1]
    assert plant.outcome("RIVAL") == ("COMPLETED", [1])

    plant.post("/containers/C2/release")
    plant.finish()
    assert plant.outcome("SO-1") == ("COMPLETED", [2, 1])


def test_all_or_nothing_gives_up_the_rest_when_it_loses_a_line_before_its_first_pick(open_plant):
    plant = open_plant(hall([lot("TEA", 2)], [lot("OIL", 1)]))
    plant.post("/orders", order("SO-1", "all_or_nothing", TEA=2, OIL=1))
    plant.run(5)
    plant.order("SO-2", TEA=2)
    plant.post("/containers/C2/hold")
    plant.finish()
    assert (plant.outcome("SO-1"), plant.outcome("SO-2")) == (("SHORT", [0, 0]), ("COMPLETED", [2]))


def test_line_numbers_and_attributes_come_back_and_an_unlisted_sku_is_flagged(open_plant):
    plant = open_plant(hall([lot("TEA", 2), lot("OIL", 1)]))
    plant.post("/skus", {"sku": "OIL"})
    line = {"sku": "TEA", "qty": 2, "line_ref": "000010", "attributes": {"gift": True}}
    body = {"order_id": "SO-1", "attributes": {"carrier": "顺丰"}, "lines": [line, {"sku": "OIL", "qty": 1}]}
    assert [one["unlisted"] for one in plant.post("/orders", body)["lines"]] == [True, False]
    assert plant.refusal("/orders", body | {"on_short": "ship_partial"}) == (409, "key_reused")
    plant.finish()

    (completed,) = plant.events("order.completed")
    assert (completed["attributes"], plant.events("order.created")[0]["unlisted_skus"]) == (body["attributes"], ["TEA"])
    assert completed["lines"][0].items() >= line.items() <= plant.events("order.picked")[0].items()


@pytest.mark.parametrize(
    "more",
    [
        {"on_short": "later"},
        *({"attributes": bad} for bad in ([1], {"a": {"b": 1}}, {"a": "\0"}, {"\ud800": 1}, {"a": "x" * 501})),
    ],
    ids=lambda more: ascii(more)[:40],
)
def test_bad_values_are_refused(open_plant, more):
    assert open_plant(hall()).refusal("/orders", order("SO-1", TEA=1) | more) == (400, "invalid")


def test_a_file_has_them_too_and_an_export_loads_again(open_plant, admin_client, tmp_path, capsys):
    plant, file = open_plant(hall()), tmp_path / "orders.csv"
    file.write_text(
        "order_id,sku,qty,on_short,line_ref,attributes,line_attributes\n"
        'SO-1,TEA,1,Ship partial,010,"{""a"": 1}",\nSO-1,OIL,1,,020,,"{""b"": ""=x""}"\n'
        "SO-2,TEA,1,never,,,\nSO-3,TEA,1,,,{,\nSO-4,TEA,1,wait,,,\nSO-4,OIL,1,ship_partial,,,\n"
    )
    call_command("import_orders", file)
    (taken,) = plant.all("/orders")
    assert (taken["on_short"], taken["attributes"]) == ("ship_partial", {"a": 1})
    assert [(one["line_ref"], one["attributes"]) for one in taken["lines"]] == [("010", None), ("020", {"b": "=x"})]

    capsys.readouterr()
    file.write_bytes(admin_client.get("/admin/set-up/export/outbound.order.csv").getvalue())
    call_command("import_orders", file)
    assert "Row" not in capsys.readouterr().err
