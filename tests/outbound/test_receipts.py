import pytest

from tests.support.sites import find, hall, lot
from wes_site.simulator.floor import Fate


def receive(plant, ref="ASN-1", end_point=None, **line):
    return plant.post("/receipts", {"ref": ref, "end_point": end_point, "lines": [{"sku": "TEA", "qty": 5} | line]})


def outcome(plant, ref="ASN-1"):
    receipt = plant.get(f"/receipts/{ref}")
    return receipt["status"], [line["put_qty"] for line in receipt["lines"]]


def work_off(plant):
    for _trip in range(3):
        plant.run(2)
        plant.finish()


def at_the_put(plant, **line):
    plant.doom(Fate.STALL, action="PUT")
    receive(plant, **line)
    plant.run_until(lambda: plant.commands("PUT"))
    plant.doom(Fate.RUN)
    return plant.commands("PUT")[0]


def put(plant, command, qty, **more):
    plant.floor.machines["H1"].commands.pop(command["msg_id"], None)
    plant.floor.stock[command["container_code"]]["TEA", ""] += qty
    assert plant.report(command, "finished", qty=qty, **more) == []
    work_off(plant)


def test_new_goods_join_their_sku_as_a_lot_of_their_own_and_serve_a_short_order(open_plant):
    plant = open_plant(hall([], [lot("TEA", 2)]))
    plant.post("/orders", {"order_id": "SO-1", "on_short": "all_or_nothing", "lines": [{"sku": "TEA", "qty": 3}]})
    for _and_again in range(2):
        receive(plant)
    assert plant.refusal("/receipts", {"ref": "ASN-1", "lines": [{"sku": "TEA", "qty": 6}]}) == (409, "key_reused")
    plant.run_until(lambda: plant.events("stock.received"))
    assert len({row["received_at"] for row in plant.get("/containers/C2")["stock"]}) == 2
    work_off(plant)

    (left,), (received,) = plant.get("/containers/C2")["stock"], plant.events("stock.received")
    assert (left["qty"], left["received_at"][:16]) == (4, received["received_at"][:16])
    assert (outcome(plant), plant.outcome("SO-1")) == (("COMPLETED", [5]), ("COMPLETED", [3]))


@pytest.mark.parametrize(
    ("line", "chosen"),
    [
        ({}, "C3"),
        ({"container_code": "C1"}, "C1"),
        ({"sku": "RICE"}, "C2"),
        ({"expires_at": "2099-01-01T00:00:00Z"}, "C2"),
        ({"expires_at": "2099-01-01T00:00:00Z", "batch": "B"}, "C3"),
    ],
)
def test_the_container_is_the_one_named_or_holds_the_sku_or_is_empty(open_plant, line, chosen):
    plant = open_plant(hall([lot("OIL", 1)], [], [lot("TEA", 1)]))
    receive(plant, **line)
    work_off(plant)
    assert plant.sent("container_code", "qty", actions=["PUT"]) == [(chosen, 5)]


@pytest.mark.parametrize(
    ("expires_at", "has_empty", "chosen"),
    [
        (None, True, "C2"),
        ("2098-01-01T00:00:00Z", True, "C2"),
        ("2099-01-01T00:00:00Z", True, "C1"),
        (None, False, "C1"),
    ],
)
def test_two_expiries_of_a_batch_share_a_container_only_for_want_of_another(open_plant, expires_at, has_empty, chosen):
    plant = open_plant(hall([lot("TEA", 1, expires_at="2099-01-01T00:00:00Z")], [] if has_empty else [lot("OIL", 1)]))
    receive(plant, expires_at=expires_at)
    work_off(plant)
    assert plant.sent("container_code", "qty", actions=["PUT"]) == [(chosen, 5)]


def test_an_urgent_order_does_not_take_the_rack_away_before_the_put(open_plant):
    plant = open_plant(hall([lot("TEA", 2)], stations=2))
    plant.post("/devices/V1/pause")
    receive(plant, end_point="ST1")
    plant.run(2)
    plant.order("SO-1", priority=9, end_point="ST2", TEA=1)
    plant.run(10)
    plant.post("/devices/V1/resume")
    work_off(plant)
    assert plant.sent("action", "start_point", actions=["PUT", "PICK"]) == [("PUT", "ST1"), ("PICK", "ST2")]


def test_a_named_rack_that_orders_keep_busy_gets_its_turn(open_plant):
    plant = open_plant(hall([lot("TEA", 20)], stations=2))
    plant.order("SO-1", end_point="ST1", TEA=1)
    plant.run(1)
    plant.order("SO-2", end_point="ST2", TEA=1)
    receive(plant, container_code="C1")
    work_off(plant)
    assert plant.sent("action", actions=["PUT", "PICK"]) == [("PICK",), ("PUT",), ("PICK",)]


@pytest.mark.parametrize(
    ("qty", "reason", "ends", "stock"),
    [
        (3, "", ("COMPLETED", [5]), (4, 2)),
        (0, "full", ("COMPLETED", [5]), (1, 5)),
        (3, "no_more", ("CLOSED", [3]), (4, 0)),
        (0, "", ("CLOSED", [0]), (1, 0)),
        (8, "", ("COMPLETED", [8]), (9, 0)),
    ],
)
def test_a_container_may_be_full_and_more_or_fewer_may_come(open_plant, qty, reason, ends, stock):
    plant = open_plant(hall([lot("TEA", 1)], []))
    put(plant, at_the_put(plant), qty, reason=reason)
    units = tuple(sum(row["qty"] for row in plant.get(f"/containers/{code}")["stock"]) for code in ("C1", "C2"))
    assert (outcome(plant), units) == (ends, stock)


def test_without_a_container_a_person_is_asked_and_may_close_but_not_cancel(open_plant):
    plant = open_plant(hall([lot("TEA", 1)]))
    put(plant, at_the_put(plant), 2)
    assert (outcome(plant), plant.alarms()) == (("OPEN", [2]), ["receipt_stuck"])
    assert plant.refusal("/receipts/ASN-1/cancel") == (409, "receipt_begun")
    for _and_again in range(2):
        plant.post("/receipts/ASN-1/close")
    assert (outcome(plant), plant.alarms(), len(plant.events("receipt.closed"))) == (("CLOSED", [2]), [], 1)


def test_the_alarm_ends_when_an_empty_container_is_there(open_plant):
    plant = open_plant(hall([lot("OIL", 1)]))
    receive(plant)
    plant.run(5)
    assert plant.alarms() == ["receipt_stuck"]
    plant.floor.put("N1", "IN")
    plant.post("/containers", {"code": "N1", "location": "IN", "put_away": True})
    work_off(plant)
    assert (outcome(plant), plant.alarms()) == (("COMPLETED", [5]), [])


def test_a_cancel_sends_the_rack_back_and_goods_that_went_in_anyway_are_booked(open_plant):
    plant = open_plant(hall([]))
    command = at_the_put(plant)
    for _and_again in range(2):
        plant.post("/receipts/ASN-1/cancel")
    work_off(plant)
    assert (outcome(plant), plant.where("C1")) == (("CANCELED", [0]), "A1")
    put(plant, command, 2)
    assert (outcome(plant), plant.stock("C1")) == (("CLOSED", [2]), {"TEA": 2})


def test_what_cannot_be_received_is_refused(open_plant):
    site = hall([])
    find(site, "locations", "ST1")["container_types"] = ["tote"]
    plant = open_plant(site)
    for more, line, code in [
        ({"end_point": "OUT"}, {}, "bad_end_point"),
        ({}, {"container_code": "C9"}, "unknown_container"),
        ({"end_point": "ST1"}, {"container_code": "C1"}, "wrong_container_type"),
        ({}, {"qty": 0}, "invalid"),
    ]:
        assert plant.refusal("/receipts", {"ref": "R", "lines": [{"sku": "TEA", "qty": 1} | line]} | more) == (
            400,
            code,
        )
    assert plant.all("/receipts") == []


def test_a_receipt_is_typed_into_the_admin(open_plant, admin_client):
    plant = open_plant(hall([]))
    rows = {"lines-TOTAL_FORMS": 1, "lines-INITIAL_FORMS": 0, "lines-0-sku": "TEA", "lines-0-qty": 5}
    answer = admin_client.post("/admin/outbound/receipt/add/", {"ref": "ASN-1"} | rows, follow=True)
    work_off(plant)
    assert (answer.status_code, outcome(plant)) == (200, ("COMPLETED", [5]))


def test_a_container_arrives_on_hold_and_waits_in_sight_until_it_is_put_away(open_plant):
    plant = open_plant(hall([], []))
    plant.order("SO-1", TEA=1)
    for code, more in (("N1", {}), ("N2", {"put_away": True})):
        plant.floor.put(code, "IN", [lot("TEA", 5)])
        for _and_again in range(2):
            plant.post("/containers", {"code": code, "location": "IN", "stock": [lot("TEA", 5)], "held": True} | more)
    work_off(plant)
    assert (plant.outcome("SO-1")[0], plant.where("N1"), plant.where("N2")[0]) == ("SHORT", "IN", "B")
    assert [
        group["work"]["container"] for group in plant.get("/waiting")["results"] if "container" in group["work"]
    ] == [["N1"]]
