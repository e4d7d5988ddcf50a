import pytest

from outbound.orders.services import trips
from tests.support.sites import box, find, hall, lot, place
from wes_core import limits
from wes_site.simulator.floor import Fate


def picks(plant, *fields):
    return plant.sent(*fields, actions=["PICK"])


def test_the_oldest_stock_goes_first_and_a_line_spans_containers(open_plant):
    plant = open_plant(hall([lot("TEA", 10, day=9)], [lot("TEA", 10, day=2)], [lot("TEA", 10, day=5)]))
    plant.order("SO-1", TEA=13)
    plant.finish()
    assert [plant.stock(code) for code in ("C1", "C2", "C3")] == [{"TEA": 10}, {}, {"TEA": 7}]
    assert [plant.where(code) for code in ("C2", "C3")] == ["A2", "A3"]
    line = {"line_no": 1, "sku": "TEA", "qty": 13, "picked_qty": 13, "missing_qty": 0}
    line |= dict.fromkeys(["batch", "line_ref", "attributes"])
    assert plant.events("order.completed") == [
        {"order_id": "SO-1", "location": "ST1", "lines": [line], "totes": [], "attributes": None}
    ]


def test_a_named_batch_is_honoured_and_kept_from_the_line_that_takes_any(open_plant):
    plant = open_plant(hall([lot("TEA", 5, batch="X"), lot("TEA", 5, day=2, batch="Y")]))
    lines = [{"sku": "TEA", "qty": 5}, {"sku": "TEA", "qty": 4, "batch": "X"}]
    plant.post("/orders", {"order_id": "SO-1", "lines": lines})
    plant.finish()
    assert sorted(picks(plant, "batch", "qty")) == [("X", 1), ("X", 4), ("Y", 4)]
    assert plant.outcome("SO-1") == ("COMPLETED", [5, 4])


def test_one_visit_serves_every_line_even_of_an_order_that_came_meanwhile(open_plant):
    plant = open_plant(hall([lot("TEA", 20), lot("OIL", 5)]))
    plant.post("/orders", {"order_id": "SO-1", "lines": [{"sku": "TEA", "qty": 2}] * 2})
    plant.run(15)
    plant.order("SO-2", OIL=1, TEA=3)
    plant.finish()
    assert [action for (action,) in plant.sent("action")] == ["MOVE", "PICK", "PICK", "PICK", "PICK", "MOVE"]
    assert [seq_no for (seq_no,) in plant.sent("seq_no")] == [1, 2, 3, 4, 5, 6]
    (task,) = plant.all("/tasks")
    assert plant.history(task["task_id"]) == ["POOLED", "DISPATCHED", "EXECUTING", "COMPLETED"]


def test_one_visit_serves_more_lines_than_are_added_at_a_time(open_plant):
    plant = open_plant(hall([lot("TEA", 100)]))
    plant.post("/orders", {"order_id": "SO-1", "lines": [{"sku": "TEA", "qty": 1}] * 60})
    plant.finish()
    assert (len(plant.commands("MOVE")), plant.outcome("SO-1")) == (2, ("COMPLETED", [1] * 60))


def test_orders_are_spread_across_stations_and_each_keeps_to_one(open_plant):
    plant = open_plant(hall(*([lot(sku, 50)] for sku in "PQRST"), stations=2, vehicles=(0, 1)))
    for sku in "QRST":
        plant.order(f"SO-{sku}", P=1, **{sku: 1})
    plant.finish()
    stations = set(picks(plant, "order_id", "start_point"))
    assert sorted(station for _order, station in stations) == ["ST1", "ST1", "ST2", "ST2"]


def test_an_order_goes_where_a_picker_is_and_the_stock_can_get(open_plant):
    site = hall([lot("TEA", 50)], stations=3)
    find(site, "locations", "ST3")["level"] = 1
    plant = open_plant(site)
    plant.silent.add("H1")
    for n in range(3):
        plant.order(f"SO-{n}", TEA=1)
    plant.finish()
    assert picks(plant, "start_point") == [("ST2",)] * 3


def test_an_order_that_has_not_begun_leaves_a_station_that_has_no_picker(open_plant):
    plant = open_plant(hall([lot("TEA", 50)], stations=2))
    plant.post("/site/pause")
    plant.order("SO-1", TEA=1)
    plant.settle()
    first = plant.get("/orders/SO-1")["location"]
    plant.silent.add(first.replace("ST", "H"))
    plant.run(20)
    plant.post("/site/resume")
    plant.finish()
    assert plant.outcome("SO-1") == ("COMPLETED", [1])
    assert picks(plant, "start_point") != [(first,)]


def test_a_named_station_is_honoured(open_plant):
    plant = open_plant(hall([lot("TEA", 50)], stations=2))
    for n in range(2):
        plant.order(f"SO-{n}", end_point="ST2", TEA=1)
    plant.finish()
    assert picks(plant, "start_point") == [("ST2",)] * 2


def test_a_container_that_is_at_the_station_already_is_picked_there_and_put_away(open_plant):
    site = hall([lot("TEA", 5)])
    site["containers"][0]["location"] = "ST1"
    plant = open_plant(site)
    plant.order("SO-1", TEA=1)
    plant.finish()
    assert (plant.sent("action"), plant.where("C1")) == ([("PICK",), ("MOVE",)], "A1")


@pytest.mark.parametrize("source", ["adjustment", "arrival", "release"])
def test_a_short_order_goes_on_when_stock_appears(open_plant, source):
    plant = open_plant(hall([lot("TEA", 3)], [lot("TEA", 2, day=2)]))
    plant.post("/containers/C2/hold")
    plant.order("SO-1", TEA=5)
    plant.finish()
    assert plant.outcome("SO-1") == ("SHORT", [3])
    if source == "adjustment":
        plant.floor.stock["C1"]["TEA", ""] += 2
        plant.post("/containers/C1/adjust", {"ref": "r", "sku": "TEA", "delta": 2, "reason": "found"})
    elif source == "arrival":
        plant.floor.put("NEW", "IN", [lot("TEA", 9)])
        plant.post("/containers", box("NEW", "IN", lot("TEA", 9)))
    else:
        plant.post("/containers/C2/release")
    plant.finish()
    assert plant.outcome("SO-1") == ("COMPLETED", [5])


def test_a_short_order_gets_what_a_cancelled_one_frees(open_plant):
    plant = open_plant(hall([lot("TEA", 3)]))
    plant.order("FIRST", TEA=3)
    plant.order("SECOND", TEA=3)
    plant.run(2)
    assert plant.outcome("SECOND") == ("SHORT", [0])
    plant.post("/orders/FIRST/cancel")
    plant.finish()
    assert plant.outcome("SECOND") == ("COMPLETED", [3])


def test_an_order_is_open_until_all_there_was_is_picked(open_plant):
    plant = open_plant(hall([lot("TEA", 3)]))
    plant.order("SO-1", TEA=2, UNKNOWN=1)
    plant.settle()
    assert plant.outcome("SO-1") == ("OPEN", [0, 0])
    plant.finish()
    assert (plant.outcome("SO-1"), len(plant.events("order.short"))) == (("SHORT", [2, 0]), 1)


@pytest.mark.parametrize("end_point", [None, "OUT"])
def test_an_urgent_order_takes_stock_on_which_no_work_has_begun(open_plant, end_point):
    plant = open_plant(hall([lot("TEA", 10)]))
    plant.post("/site/pause")
    plant.order("SLOW", end_point=end_point, TEA=10)
    plant.settle()
    plant.order("URGENT", priority=1, end_point=end_point, TEA=10)
    plant.settle()
    plant.post("/site/resume")
    plant.finish()
    assert (plant.outcome("URGENT"), plant.outcome("SLOW")) == (("COMPLETED", [10]), ("SHORT", [0]))


def test_urgent_orders_that_cannot_use_the_stock_leave_it_alone(open_plant):
    plant = open_plant(hall([lot("TEA", 5), lot("OIL", 5)]))
    plant.post("/site/pause")
    plant.order("SLOW", end_point="OUT", TEA=5, OIL=5)
    plant.settle()
    plant.order("TEA", priority=1, end_point="OUT", TEA=5)
    plant.order("OIL", priority=1, end_point="OUT", OIL=5)
    plant.settle()
    plant.post("/site/resume")
    plant.finish()
    assert plant.outcome("SLOW") == ("COMPLETED", [5, 5])


def test_an_urgent_order_goes_ahead_of_a_stations_queue(open_plant):
    skus = "PQRSTU"
    plant = open_plant(hall(*([lot(sku, 5)] for sku in skus), station_capacity=1))
    plant.post("/site/pause")
    for sku in skus:
        plant.order(sku, priority=9 if sku == "U" else 0, **{sku: 1})
        plant.settle()
    plant.post("/site/resume")
    plant.finish()
    assert picks(plant, "sku") == [(sku,) for sku in "UPQRST"]


def test_a_container_that_cannot_be_fetched_does_not_hold_up_its_station(open_plant):
    site = hall([lot("TEA", 5)], [lot("OIL", 5)], station_capacity=1)
    find(site, "locations", "A1")["level"] = 1
    plant = open_plant(site)
    plant.order("STUCK", TEA=1)
    plant.order("FREE", OIL=1)
    plant.run(1)
    plant.finish()
    assert (plant.outcome("STUCK"), plant.outcome("FREE")) == (("OPEN", [0]), ("COMPLETED", [1]))


def test_a_short_pick_corrects_the_stock_and_takes_the_rest_elsewhere(open_plant):
    plant = open_plant(hall([lot("TEA", 10)], [lot("TEA", 10, day=2)]))
    plant.floor.stock["C1"]["TEA", ""] = 3
    plant.order("SO-1", TEA=5)
    plant.order("SO-2", TEA=5)
    plant.run(300)
    assert picks(plant, "order_id", "container_code", "qty") == [
        ("SO-1", "C1", 5),
        ("SO-1", "C2", 2),
        ("SO-2", "C2", 5),
    ]
    assert (plant.stock("C1"), plant.stock("C2")) == ({}, {"TEA": 3})
    assert [(one["delta"], one["reason"]) for one in plant.events("stock.adjusted")] == [(-7, "short_pick")]


@pytest.mark.parametrize("after_s", [0, 5, 15])
@pytest.mark.parametrize("change", ["hold", "adjust"])
def test_an_order_is_allocated_again_when_its_stock_goes(open_plant, change, after_s):
    plant = open_plant(hall([lot("TEA", 10)], [lot("TEA", 10, day=2)]))
    plant.order("SO-1", TEA=5)
    plant.run(after_s)
    if change == "hold":
        plant.post("/containers/C1/hold")
    else:
        plant.floor.stock["C1"].clear()
        plant.post("/containers/C1/adjust", {"ref": "r", "sku": "TEA", "delta": -10, "reason": "broken"})
    plant.finish()
    assert (picks(plant, "container_code"), plant.outcome("SO-1")) == ([("C2",)], ("COMPLETED", [5]))
    assert (plant.where("C1")[0] in "AB", plant.all("/alarms")) == (True, [])


def test_stock_that_is_on_its_way_out_is_not_allocated(open_plant):
    plant = open_plant(hall([lot("TEA", 10)], [lot("TEA", 10, day=2)]))
    plant.move("C1", "OUT", "outbound")
    plant.order("SO-1", TEA=15)
    plant.finish()
    assert (plant.outcome("SO-1"), plant.stock("C1", "reserved")) == (("SHORT", [10]), {"TEA": 0})


def test_when_stock_shrinks_the_least_urgent_order_loses(open_plant):
    plant = open_plant(hall([lot("TEA", 10)]))
    plant.order("SLOW", TEA=5)
    plant.order("URGENT", priority=1, TEA=5)
    plant.run(2)
    plant.floor.stock["C1"]["TEA", ""] = 7
    plant.post("/containers/C1/adjust", {"ref": "r", "sku": "TEA", "delta": -3, "reason": "broken"})
    plant.finish()
    assert (plant.outcome("URGENT"), plant.outcome("SLOW")) == (("COMPLETED", [5]), ("SHORT", [2]))


@pytest.mark.parametrize("after_s", [0, 5, 15, 23, 40])
@pytest.mark.parametrize("end_point", [None, "OUT"])
def test_cancelling_frees_what_is_not_yet_picked(open_plant, end_point, after_s):
    plant = open_plant(hall([lot("TEA", 10)]))
    plant.doom(Fate.STALL, action="PICK")
    plant.order("SO-1", end_point=end_point, TEA=10)
    plant.run(after_s)
    assert plant.post("/orders/SO-1/cancel")["status"] == plant.post("/orders/SO-1/cancel")["status"] == "CANCELED"
    plant.finish()
    assert (plant.where("C1"), plant.stock("C1", "reserved"), plant.all("/alarms")) == ("A1", {"TEA": 0}, [])
    assert (plant.outcome("SO-1"), len(plant.events("order.canceled"))) == (("CANCELED", [0]), 1)


def test_a_pick_that_beats_the_cancel_still_counts(open_plant):
    plant = open_plant(hall([lot("TEA", 10)]))
    plant.order("SO-1", TEA=4)
    plant.run_until(lambda: plant.commands("PICK"))
    plant.reports_arrive = False
    plant.run(3)
    plant.post("/orders/SO-1/cancel")
    plant.reports_arrive = True
    plant.finish()
    assert (plant.outcome("SO-1"), plant.stock("C1")) == (("CANCELED", [4]), {"TEA": 6})


def test_a_completed_order_cannot_be_cancelled(open_plant):
    plant = open_plant(hall([lot("TEA", 10)]))
    plant.order("WH/OUT/0001", TEA=4)
    plant.finish()
    assert plant.refusal("/orders/WH/OUT/0001/cancel") == (409, "order_completed")


def test_only_whole_containers_with_nothing_else_go_to_an_exit(open_plant):
    mixed, too_much = [lot("TEA", 5), lot("OIL", 1)], [lot("TEA", 30)]
    plant = open_plant(hall(mixed, too_much, [lot("TEA", 10, day=3)], [lot("TEA", 10, day=4)], [lot("TEA", 10, day=5)]))
    plant.order("SO-1", end_point="OUT", TEA=25)
    plant.finish()
    assert (plant.floor.standing["OUT"], plant.commands("PICK")) == (["C3", "C4"], [])
    assert plant.outcome("SO-1") == ("SHORT", [20])


def test_a_container_that_gains_other_goods_does_not_go_to_the_exit(open_plant):
    plant = open_plant(hall([lot("TEA", 10)], [lot("TEA", 10, day=2)]))
    plant.order("SO-1", end_point="OUT", TEA=10)
    plant.run(15)
    plant.floor.stock["C1"]["OIL", ""] = 1
    plant.post("/containers/C1/adjust", {"ref": "r", "sku": "OIL", "delta": 1, "reason": "found"})
    plant.finish()
    assert (plant.floor.standing["OUT"], plant.outcome("SO-1")) == (["C2"], ("COMPLETED", [10]))


def test_an_order_sends_again_for_a_container_whose_task_was_cancelled(open_plant):
    plant = open_plant(hall([lot("TEA", 10)]))
    plant.order("SO-1", TEA=4)
    plant.run(15)
    plant.post(f"/tasks/{plant.all('/tasks')[0]['task_id']}/cancel")
    plant.finish()
    assert plant.outcome("SO-1") == ("COMPLETED", [4])


GOOD = {"order_id": "SO-1", "lines": [{"sku": "TEA", "qty": 1}]}


@pytest.mark.parametrize(
    ("body", "refusal"),
    [
        (GOOD | {"lines": []}, (400, "invalid")),
        (GOOD | {"lines": {"sku": "TEA", "qty": 1}}, (400, "invalid")),
        (GOOD | {"lines": [None]}, (400, "invalid")),
        *((GOOD | {"lines": [{"sku": "TEA", "qty": qty}]}, (400, "invalid")) for qty in (0, 1.5, "x", True, 10**30)),
        *((GOOD | {"order_id": bad}, (400, "invalid")) for bad in ("", " ", "a\0b", "a\nb", "\ud800", "..", "x" * 101)),
        (GOOD | {"lines": [{"sku": "TEA", "qty": 1, "bacth": "X"}]}, (400, "invalid")),
        (GOOD | {"end_point": "NOWHERE"}, (400, "unknown_location")),
        (GOOD | {"end_point": "A1"}, (400, "bad_end_point")),
        (GOOD | {"lines": GOOD["lines"] * (limits.LINES_PER_ORDER + 1)}, (413, "too_many_items")),
        ([GOOD] * (limits.BATCH + 1), (413, "too_many_items")),
        ([GOOD, GOOD | {"priority": 1}], (409, "key_reused")),
        ([], (400, "invalid")),
    ],
    ids=lambda value: ascii(value)[:70],
)
def test_a_bad_order_is_refused_and_leaves_nothing(open_plant, body, refusal):
    plant = open_plant({"locations": [place("A1", "storage", 0)]})
    assert (plant.refusal("/orders", body), plant.all("/orders")) == (refusal, [])


def test_orders_behind_a_full_queue_are_not_read_and_hide_no_other(open_plant, monkeypatch):
    count = trips.ORDERS_PER_PASS + 20
    plant = open_plant(hall(*([lot(f"S{n}", 1)] for n in range(1, count + 3)), stations=2, station_capacity=2))
    plant.silent.add("V1")

    def order(n, station, priority):
        return {"order_id": str(n), "end_point": station, "priority": priority, "lines": [{"sku": f"S{n}", "qty": 1}]}

    def fetched():
        plant.settle()
        return sorted(int(task["source_order_no"]) for task in plant.all("/tasks"))

    plant.post("/orders", [order(n, "ST1", 5) for n in range(1, count + 1)])
    assert fetched() == [1, 2]
    with monkeypatch.context() as patch:
        patch.setattr(trips, "_first_to_fetch_for", None)
        plant.engine.run_pass()
    plant.post("/orders", [order(count + 1, "ST2", 0), order(count + 2, "ST1", 6)])
    assert fetched() == [1, 2, count + 1, count + 2]
