import json

import pytest

from ordersync.models import SetAsideOrder
from ordersync.services import consuming, set_aside
from outbound.orders.models import Order
from outbound.orders.services import holds, pruning
from tests.ordersync.conftest import minute, one_a_minute, order, order_ids, parts, reread, sync
from tests.support.sites import hall, lot, place
from wes_core.errors import Refusal
from wes_site.setup.site.loading import load_site


@pytest.fixture
def plant(open_source):
    paths = {"hold_path": "unpaid", "shipped_path": "shipped", "shipped_qty_path": "sent"}
    return open_source(hall([lot("TEA", 9)], [lot("RICE", 9)]), slice_s=60, **paths)


@pytest.fixture
def feed(plant, upstream):
    def feed(*rows):
        upstream.always(*rows)
        sync(plant)
        assert parts(plant, "status", "received_count") == [("DONE", len(rows))]

    return feed


def qty(plant, order_id="SO-1"):
    return plant.get(f"/orders/{order_id}")["lines"][0]["qty"]


def test_an_order_seen_again_does_nothing(plant, feed):
    feed(order("SO-1"), order("SO-1"))
    events = plant.all("/events")
    feed(order("SO-1"), order("SO-1", 5))

    assert plant.all("/events") == events


@pytest.mark.parametrize("together", [True, False])
def test_a_newer_version_updates_and_an_older_never_does(plant, feed, together):
    versions = [order("SO-1", 1, qty=1), order("SO-1", 3, qty=3), order("SO-1", 2, qty=2), order("SO-1", canceled=True)]
    for rows in [versions] if together else zip(versions):
        feed(*rows)

    assert (qty(plant), plant.outcome("SO-1")[0], plant.alarms()) == (3, "SHORT", [])


def test_many_changes_are_spread_over_transactions(plant, feed, monkeypatch):
    monkeypatch.setattr(consuming, "CHANGING_S", 0)
    feed(*one_a_minute(5))
    feed(*(order(one["order_id"], 9, qty=2) for one in one_a_minute(6)))

    assert [one["lines"][0]["qty"] for one in plant.all("/orders")] == [2] * 6


def test_a_change_to_a_started_order_raises_an_alarm_once(plant, feed):
    feed(order("SO-1", sku="TEA"))
    plant.run_until(lambda: plant.commands("MOVE"))
    feed(order("SO-1", 1, sku="TEA", qty=5))
    (alarm,) = plant.all("/alarms?open=true")
    assert (alarm["kind"], "SO-1" in alarm["message"], qty(plant)) == ("order_changed_too_late", True, 1)

    plant.post(f"/alarms/{alarm['alarm_id']}/acknowledge")
    feed(order("SO-1", 1, sku="TEA", qty=5))
    assert plant.alarms() == []


@pytest.mark.parametrize("at", [0, 1])
def test_canceled_cancels_even_a_started_order_and_needs_no_lines(plant, feed, at):
    feed(order("SO-1", sku="TEA"))
    plant.run_until(lambda: plant.commands("MOVE"))
    feed({"order_id": "SO-1", "updated_at": minute(at).isoformat(), "canceled": True})
    feed(order("SO-1", sku="TEA"))

    assert (plant.outcome("SO-1")[0], plant.alarms()) == ("CANCELED", [])
    assert plant.events("order.canceled")[0]["by"] == "source:oms"


def test_cancelling_a_completed_order_raises_an_alarm(plant, feed):
    feed(order("SO-1", sku="TEA"))
    plant.run_until(lambda: plant.outcome("SO-1")[0] == "COMPLETED")
    feed(order("SO-1", 1, sku="TEA", canceled=True))

    assert (plant.outcome("SO-1")[0], plant.alarms()) == ("COMPLETED", ["order_changed_too_late"])


@pytest.mark.parametrize(
    ("change", "alarms"),
    [({}, []), ({"canceled": True}, ["order_changed_too_late"]), ({"qty": 2}, ["order_changed_too_late"])],
)
def test_a_pruned_order_is_not_taken_again(plant, feed, change, alarms):
    feed(order("SO-1", sku="TEA"))
    plant.finish()
    pruning.prune([Order.objects.get().id], None)
    feed(order("SO-1", 1, sku="TEA", **change))

    assert (order_ids(plant), plant.alarms()) == ([], alarms)


def test_a_cancellation_that_overtakes_its_order_keeps_it_off_the_floor(plant, feed):
    feed(order("SO-1", 2, canceled=True))
    feed(order("SO-1", 1))
    assert order_ids(plant) == []

    feed(order("SO-1", 3, canceled="false"))
    assert order_ids(plant) == ["SO-1"]


def test_wanting_a_cancelled_order_again_raises_an_alarm(plant, feed):
    feed(order("SO-1"), order("SO-1", 1, canceled=True), order("SO-1", 2))

    assert (plant.outcome("SO-1")[0], plant.alarms()) == ("CANCELED", ["order_changed_too_late"])


def test_two_versions_with_one_time_wait_for_a_person(plant, feed):
    feed(order("SO-1"), order("SO-1", qty=2))
    assert (qty(plant), SetAsideOrder.objects.get().code) == (1, "ambiguous_version")

    set_aside.replay(SetAsideOrder.objects.get().pk)
    assert (qty(plant), plant.alarms()) == (2, [])


def test_a_prefix_keeps_two_sources_apart(plant, feed, upstream):
    load_site({"order_sources": [upstream.source(code="shop")]})
    feed(order("SO-1"))
    upstream.always(order("SO-1", 9, qty=2))
    sync(plant, "shop")
    assert (qty(plant), SetAsideOrder.objects.get().code) == (1, "id_taken")

    load_site({"order_sources": [upstream.source(code="shop", id_prefix="S-")]})
    set_aside.replay(SetAsideOrder.objects.get().pk)
    assert (qty(plant), qty(plant, "S-SO-1")) == (1, 2)


def test_changing_the_prefix_takes_no_order_twice(plant, feed, upstream):
    feed(order("SO-1"))
    load_site({"order_sources": [upstream.source(id_prefix="NEW-")]})
    feed(order("SO-1", 1, qty=2), order("SO-2"))

    assert (order_ids(plant), qty(plant)) == (["NEW-SO-2", "SO-1"], 2)


def test_an_order_that_was_pushed_is_adopted_only_if_it_is_the_same(plant, feed):
    plant.order("SO-1", NOTHING=1), plant.order("SO-2", NOTHING=7)
    feed(order("SO-1"), order("SO-1", 1, qty=2), order("SO-2", canceled=True))

    assert (qty(plant), plant.outcome("SO-2")[0], SetAsideOrder.objects.get().upstream_id) == (2, "SHORT", "SO-2")


MALFORMED = [
    (order("A", qty=-1), "qty"),
    (order("B", qty=float("nan")), "qty"),
    (order("C", sku="a\0b"), "sku"),
    (order("D", sku="\ud800"), "sku"),
    (order("E", lines=[]), "lines"),
    (order("F", lines="tea"), "lines"),
    (order("G", lines=[7]), "sku"),
    (order("H", lines=[{"sku": "TEA", "qty": 1}] * 5001), "limit"),
    (order("I", updated_at="soon"), "updated_at"),
    (order("J", end_point="NOWHERE"), "NOWHERE"),
    (order("K", canceled="perhaps"), "canceled"),
    (order("L" * 101), "order_id"),
    (order(None), "order_id"),
    (None, "order_id"),
    ("text", "order_id"),
]


def test_malformed_orders_are_set_aside_once_and_block_nothing(plant, feed, admin_client):
    for _again in range(2):
        feed(*(row for row, _cause in MALFORMED), order("SOUND"))

    assert (order_ids(plant), plant.alarms()) == (["SOUND"], ["order_set_aside"])
    for kept, (_row, cause) in zip(SetAsideOrder.objects.order_by("id"), MALFORMED, strict=True):
        assert cause in kept.reason
        assert admin_client.get(f"/admin/ordersync/setasideorder/{kept.pk}/change/").status_code == 200


def test_a_replay_works_once_the_cause_is_gone(plant, feed):
    feed(order("SO-1", end_point="DOCK"))
    key = SetAsideOrder.objects.get().pk
    with pytest.raises(Refusal, match="DOCK"):
        set_aside.replay(key)

    load_site({"locations": [place("DOCK", "exit", 9, 9)]})
    set_aside.replay(key)

    assert (order_ids(plant), plant.alarms()) == (["SO-1"], [])
    with pytest.raises(Refusal, match="no longer"):
        set_aside.replay(key)


def test_only_a_newer_sound_version_resolves_one_set_aside(plant, feed):
    feed(order("SO-1", 2, qty=-1))
    feed(order("SO-1", 1))
    assert plant.alarms() == ["order_set_aside"]

    feed(order("SO-1", 3, qty=4))
    assert (qty(plant), plant.alarms(), SetAsideOrder.objects.get().resolution) == (4, [], "SUPERSEDED")


def test_reading_again_after_mending_the_mapping_resolves_what_was_set_aside(plant, feed, upstream):
    feed(order(None, number="SO-1"))
    load_site({"order_sources": [upstream.source(order_id_path="number")]})
    reread(plant)

    assert (order_ids(plant), plant.alarms()) == (["SO-1"], [])


def of_goods(at=0, **quantities):
    return order("SO-1", at, lines=[{"sku": sku, "qty": qty} for sku, qty in quantities.items()])


def hold_of(plant):
    return plant.get("/orders/SO-1")["hold_reason"]


def picked(plant):
    plant.run_until(lambda: plant.outcome("SO-1")[0] == "COMPLETED")
    return {line["sku"]: line["picked_qty"] for line in plant.get("/orders/SO-1")["lines"]}


@pytest.mark.parametrize("is_under_way", [False, True])
@pytest.mark.parametrize("zero", [0, "0", 0.0])
def test_a_line_edited_to_zero_is_not_picked(plant, feed, zero, is_under_way):
    feed(of_goods(TEA=1, RICE=1))
    if is_under_way:
        plant.run_until(lambda: plant.commands("MOVE"))
    feed(of_goods(1, TEA=zero, RICE=1))

    assert (picked(plant), plant.alarms()) == ({"RICE": 1}, [])


def test_an_order_with_every_line_at_zero_is_cancelled_or_never_created(plant, feed):
    feed(order("SO-1"), order("SO-1", 1, qty=0), order("SO-2", qty=0, sku=None))

    assert (order_ids(plant), plant.outcome("SO-1")[0], plant.alarms()) == (["SO-1"], "CANCELED", [])


def test_an_order_that_is_reduced_during_picking_has_the_excess_put_back(plant, feed):
    feed(of_goods(TEA=5, RICE=1))
    plant.run_until(lambda: plant.events("order.picked"))
    for _and_again in range(2):
        feed(of_goods(1, TEA=2))

    assert (plant.outcome("SO-1"), plant.alarms()) == (("COMPLETED", [2, 0]), ["put_back_due"])
    assert [(one["sku"], one["qty"]) for one in plant.all("/put-backs")] == [("TEA", 3)]


def test_a_source_says_how_a_short_order_ends_even_after_picking_began(plant, feed):
    lines = [{"sku": "TEA", "qty": 10, "line_ref": 7}]
    feed(order("SO-1", lines=lines))
    plant.finish()
    feed(order("SO-1", 1, lines=lines) | {"on_short": "ship_partial"})
    plant.run(2)

    assert [(one["line_ref"], one["picked_qty"]) for one in plant.events("order.closed")[0]["lines"]] == [("7", 9)]


@pytest.mark.parametrize("is_taken_back", [False, True])
def test_a_line_exchanged_during_picking_holds_the_order(plant, feed, is_taken_back):
    feed(of_goods(TEA=1, RICE=1))
    plant.run_until(lambda: plant.commands("PICK"))
    feed(of_goods(1, TEA=2))
    assert (hold_of(plant), plant.alarms()) == ("reduced_too_late", ["order_changed_too_late"])

    if is_taken_back:
        feed(of_goods(2, RICE=1, TEA=1))
    else:
        plant.post("/orders/SO-1/release")
    assert picked(plant) == {"TEA": 1, "RICE": 1}


def test_reordered_lines_and_a_booked_shipment_raise_no_alarm(plant, feed):
    feed(of_goods(TEA=2, RICE=1))
    picked(plant)
    feed(of_goods(1, RICE=1, TEA=2))
    feed(order("SO-1", 2, lines=[{"sku": "TEA", "qty": 2, "sent": 1}, {"sku": "RICE", "qty": 1}]))
    feed(of_goods(3, TEA=2, RICE=1) | {"shipped": True})

    assert (plant.alarms(), hold_of(plant)) == ([], None)


def test_what_was_shipped_another_way_is_not_picked(plant, feed):
    feed(order("GONE", shipped=True), order("SENT", lines=[{"sku": "TEA", "qty": 2, "sent": 2}]))
    feed(order("SO-1", lines=[{"sku": "NOTHING", "qty": 5, "sent": 2}]))
    assert (order_ids(plant), qty(plant)) == (["SO-1"], 3)

    feed(order("SO-1", 1, shipped=True))
    assert (hold_of(plant), plant.alarms()) == ("shipped_at_source", ["order_changed_too_late"])


def test_an_order_waits_while_its_source_holds_it(plant, feed):
    feed(order("SO-1", 1, unpaid=True), order("SO-1", 0))
    assert order_ids(plant) == []

    feed(of_goods(2, TEA=1), of_goods(3, TEA=1) | {"unpaid": True})
    plant.run(30)
    assert (hold_of(plant), plant.commands("MOVE"), plant.alarms()) == ("source_hold", [], [])

    feed(of_goods(4, TEA=2))
    assert picked(plant) == {"TEA": 2}


def test_an_order_never_created_does_not_take_over_one_that_was_pushed(plant, feed):
    feed(order("SO-1", unpaid=True))
    plant.order("SO-1", NOTHING=7)
    feed(order("SO-1", 1, unpaid=True), order("SO-1", 2))

    assert (qty(plant), hold_of(plant), SetAsideOrder.objects.get().code) == (7, None, "id_taken")


@pytest.mark.parametrize("newer_first", [False, True])
@pytest.mark.parametrize(("ending", "units"), [("dismissed", 1), ("corrected", 2), ("superseded", 3)])
def test_the_older_version_waits_while_a_newer_is_set_aside(plant, feed, newer_first, ending, units):
    versions = [of_goods(TEA=1), of_goods(1, TEA=1.5)]
    for version in reversed(versions) if newer_first else versions:
        feed(version)
    plant.run(30)
    assert (hold_of(plant), plant.commands("PICK"), plant.alarms()) == ("newer_version", [], ["order_set_aside"])
    assert "newer version" in json.dumps(plant.get("/waiting/orders/SO-1"))

    key = SetAsideOrder.objects.get().pk
    if ending == "dismissed":
        set_aside.dismiss(key)
    elif ending == "corrected":
        set_aside.replay(key, json.dumps(of_goods(1, TEA=2)))
    else:
        feed(of_goods(2, TEA=3))
    assert picked(plant) == {"TEA": units}


def test_an_older_version_that_is_set_aside_holds_nothing(plant, feed):
    feed(order("SO-1", 5), order("SO-1", 1, qty=-1))
    assert hold_of(plant) is None


def test_a_restore_and_a_source_do_not_lift_each_others_holds(plant, feed):
    feed(order("SO-1"), order("SO-1", 1, unpaid=True), order("SO-2"), order("SO-2", 1, unpaid=True))
    holds.hold_after_restore()
    feed(order("SO-2", 2))
    assert [one["hold_reason"] for one in plant.all("/orders")] == ["restore"] * 2

    plant.post("/held-orders/release")
    assert ([one["hold_reason"] for one in plant.all("/orders")], plant.alarms()) == (["source_hold", None], [])


@pytest.mark.parametrize("slice_s", [3600, 7200])
@pytest.mark.parametrize("change", [{"canceled": True}, {"lines": [{"sku": "NOTHING", "qty": 2}]}])
def test_a_change_in_the_repeated_hour_is_not_taken_as_older(open_source, upstream, change, slice_s):
    """In Berlin, the second 02:10 of that night is later than the first 02:50."""
    times = {"start_at": "2025-10-26T00:00:00Z", "timezone": "Europe/Berlin"}
    plant = open_source(slice_s=slice_s, **times)
    for version in (
        order("SO-1", updated_at="2025-10-26 02:50"),
        order("SO-1", updated_at="2025-10-26 02:10") | change,
    ):
        upstream.always(version)
        sync(plant)

    if "canceled" in change:
        assert plant.outcome("SO-1")[0] == "CANCELED"
    else:  # One slice that holds both rounds of the hour cannot tell them apart.
        assert (qty(plant), hold_of(plant)) == ((2, None) if slice_s == 3600 else (1, "newer_version"))


def test_a_started_order_follows_its_sources_times_and_keeps_what_was_changed_here(plant, feed):
    feed(order("SO-1", sku="TEA") | {"due_at": "2030-01-05T14:00:00Z", "group": "DHL"})
    plant.run_until(lambda: plant.commands("MOVE"))
    plant.ok("PATCH", "/orders/SO-1", {"priority": 9})
    feed(order("SO-1", 1, sku="TEA") | {"due_at": "2030-01-05T12:00:00Z", "group": "DHL"})

    found = plant.get("/orders/SO-1")
    assert (found["due_at"], found["group"], found["priority"], plant.alarms()) == (
        "2030-01-05T12:00:00Z",
        "DHL",
        9,
        [],
    )
    feed(order("SO-1", 2, sku="TEA") | {"due_at": "2030-01-05T14:00:00Z", "group": "DHL"})
    assert plant.get("/orders/SO-1")["due_at"] == "2030-01-05T14:00:00Z"


def test_a_sources_hold_comes_and_goes_beside_a_persons(plant, feed):
    feed(order("SO-1", sku="NONE"))
    plant.post("/orders/SO-1/hold")
    feed(order("SO-1", 1, sku="NONE") | {"unpaid": True})
    assert plant.get("/orders/SO-1")["holds"] == ["source_hold", "manual"]
    feed(order("SO-1", 2, sku="NONE"))
    assert plant.get("/orders/SO-1")["holds"] == ["manual"]
