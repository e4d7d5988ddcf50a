"""Each forecast is compared with what the site then does."""

from datetime import timedelta

import pytest

from dispatch.fleet import pickers
from dispatch.models import Command, SteeringRecord, Task
from outbound.orders.models import Order
from outbound.orders.services import groups
from tests.support.sites import find, hall, lot, place, tower
from warehouse.models import Stock
from wes_core import clock
from wes_core.events.models import Event
from wes_site.runtime import forecaster
from wes_site.simulator.floor import Fate
from wes_site.simulator.forecast.resuming import WORK_PER_BATCHED_EVENT


def racks(count, **options):
    return hall(*([lot(f"S{n}", 100)] for n in range(count)), **options)


def order_pairs(plant, count, skus, **more):
    lines = [[{"sku": f"S{(3 * n + k) % skus}", "qty": 1} for k in (0, 1)] for n in range(count)]
    plant.post("/orders", [{"order_id": f"SO-{n}", "lines": own} | more for n, own in enumerate(lines)])


def seconds_left(plant):
    began = clock.now()
    plant.run_until(lambda: not Task.objects.unfinished() and not Order.objects.filter(status="OPEN"), 100_000, 30)
    return (Task.objects.order_by("finished_at").last().finished_at - began).total_seconds()


def foreseen_s(forecast):
    assert forecast.status == "DONE", forecast.error
    return (forecast.finish_at - forecast.taken_at).total_seconds()


@pytest.mark.parametrize("keeps_vehicle", [False, True])
def test_it_goes_on_from_loads_on_vehicles_and_part_picked_orders(open_plant, forecast, keeps_vehicle):
    site = racks(8, vehicles=(0, 5, 9))
    find(site, "locations", "ST1").update(slots=2, keeps_vehicle=keeps_vehicle)
    plant = open_plant(site)
    order_pairs(plant, 8, 8)
    plant.run_until(
        lambda: Order.objects.filter(status="OPEN", picked_units=1) and Command.objects.open().filter(loaded=True)
    )
    plant.run(3)
    before = Event.objects.count(), len(plant.wire.sent)

    result = forecast()

    assert (Event.objects.count(), len(plant.wire.sent)) == before
    assert foreseen_s(result) == pytest.approx(seconds_left(plant), rel=0.02)
    assert (result.orders_unfinished, result.limited_by["kind"]) == (0, "vehicles")


def test_it_sees_every_lot_of_a_batch(open_plant, forecast):
    plant = open_plant(hall([lot("TEA", 3)]))
    Stock.objects.create(container_id="C1", sku="TEA", qty=2, received_at=clock.now())
    plant.floor.stock["C1"]["TEA", ""] += 2
    plant.order("SO-1", TEA=5)
    plant.run(1)

    result = forecast()

    assert (result.orders_unfinished, foreseen_s(result)) == (0, pytest.approx(seconds_left(plant), rel=0.02))


def test_it_goes_on_from_loads_in_a_lift_and_on_a_belt(open_plant, forecast):
    site = tower(*[[]] * 4)
    find(site, "devices", "LIFT1")["handling_s"] = 200
    plant = open_plant(site)
    for n in range(1, 5):
        plant.move(f"C{n}", "OUT", "outbound")
    plant.run_until(lambda: plant.floor.machines["BELT"].cargo, step_s=20)
    plant.run(5)
    result = forecast()
    assert foreseen_s(result) == pytest.approx(seconds_left(plant), abs=1)
    assert (result.limited_by["kind"], result.limited_by["code"]) == ("lift", "LIFT1")


def test_it_learns_that_devices_are_slower_than_the_site_file_says(open_plant, forecast):
    plant = open_plant(racks(20, vehicles=(0, 5), station_capacity=5))
    plant.floor.machines["H1"].handling_s = 20
    for code in ("V1", "V2"):
        plant.floor.machines[code].speed = 0.7
    order_pairs(plant, 40, 20)
    plant.run(600, step_s=30)
    result = forecast()
    assert foreseen_s(result) == pytest.approx(seconds_left(plant), rel=0.03)
    used = {one["devices"][0]: (one["speed"], one["handling_s"], one["learned_from"] > 0) for one in result.times}
    assert used == {"V1": (0.7, 0, True), "H1": (None, 20, True)}


def street():
    """Two lanes, joined at each metre, with the racks along one and the station at the end of the other."""
    site = racks(4, vehicles=(0, 2))
    site["locations"] = [place(f"N{x}-{y}", "waypoint", 2 * x, 2 * y) for x in range(8) for y in (0, 1)]
    site["paths"] = [{"from": f"N{x}-{y}", "to": f"N{x + 1}-{y}"} for x in range(7) for y in (0, 1)]
    site["paths"] += [{"from": f"N{x}-0", "to": f"N{x}-1"} for x in range(8)]
    for code, kind, x, y in [
        *((f"A{n}", "storage", n + 3, 1) for n in range(1, 5)),
        *((f"PARK{n}", "parking", n, 1) for n in range(1, 4)),
        ("ST1", "station", 0, 0),
    ]:
        site["locations"].append(place(code, kind, 2 * x, 6 * y - 2, capacity=3 if kind == "station" else 1))
        site["paths"].append({"from": code, "to": f"N{x}-{y}"})
    site["controllers"].append({"code": "broker", "protocol": "vda5050", "url": "mqtt://127.0.0.1:9"})
    for code in ("V1", "V2"):
        find(site, "devices", code).update(controller="broker", manufacturer="m", radius=0.5, handling_s=2)
    return site


def test_it_goes_on_from_steered_vehicles_on_their_way(open_plant, forecast):
    plant = open_plant(street())
    order_pairs(plant, 4, 4)
    plant.run_until(lambda: plant.floor.machines["V1"].cargo, step_s=1)
    plant.run(6)
    SteeringRecord.objects.bulk_create(
        SteeringRecord(code, pilot.record()) for code, pilot in plant.floor.master.pilots.items()
    )
    plain, fewer, more = forecast(), forecast(vehicles=1), forecast(vehicles=3)
    assert foreseen_s(plain) == pytest.approx(seconds_left(plant), rel=0.1)
    assert foreseen_s(fewer) > foreseen_s(plain) > foreseen_s(more)
    assert (plain.orders_unfinished, fewer.orders_unfinished, more.orders_unfinished) == (0, 0, 0)


def test_a_paused_site_is_played_as_if_resumed_and_each_group_says_what_keeps_it(open_plant, forecast):
    site = racks(4, stations=2)
    del find(site, "devices", "H2")["controller"]
    plant = open_plant(site)
    plant.post("/site/pause")
    due_at = (clock.now() + timedelta(hours=1)).isoformat()
    for group, sku, more in [
        ("fine", "S0", {}),
        ("short", "NONE", {}),
        ("held", "S1", {}),
        ("unmanned", "S2", {"end_point": "ST2"}),
        ("later", "S3", {"release_at": (clock.now() + timedelta(hours=2)).isoformat()}),
    ]:
        plant.post(
            "/orders", {"order_id": group, "lines": [{"sku": sku, "qty": 1}], "group": group, "due_at": due_at} | more
        )
    groups.hold("held", "user:lead")
    plant.settle()

    outlooks = forecast().groups

    assert {name: (one.orders_late, bool(one.finish_at)) for name, one in outlooks.items()} == {
        "fine": (0, True),
        "later": (1, True),
        **dict.fromkeys(["short", "held", "unmanned"], (1, False)),
    }
    assert {name: one.limited_by["kind"] for name, one in outlooks.items() if one.orders_late} == {
        "short": "stock",
        "held": "hold",
        "unmanned": "no_picker",
        "later": "release",
    }
    changed = forecast(open_stations=["ST2"], hurry_groups=["held"], hold_groups=["fine"]).groups
    assert [changed[name].orders_late for name in ("unmanned", "held", "fine")] == [0, 0, 1]


def test_a_picker_comes_back_from_a_break(open_plant, forecast):
    site = racks(2)
    del find(site, "devices", "H1")["controller"]
    plant = open_plant(site)
    pickers.sign_on("H1", "user:picker", on_break=True)
    order_pairs(plant, 1, 2)
    plant.run(300, step_s=60)
    assert 600 < foreseen_s(forecast()) < 800


def test_a_vehicle_that_went_offline_keeps_its_load_and_others_do_the_rest(open_plant, forecast):
    plant = open_plant(racks(3, vehicles=(0, 5)))
    plant.doom(Fate.STALL_LOADED, container_code="C1")
    plant.order("stuck", S0=1)
    plant.run(30)
    [carrier] = [code for code, machine in plant.floor.machines.items() if machine.cargo]
    plant.silent.add(carrier)
    plant.run(15)
    plant.order("fine", S1=1)

    result = forecast()

    assert (result.out_of_service, result.orders_unfinished) == ([carrier], 1)
    assert result.groups[""].limit.startswith(f"{carrier} is out of service")
    assert forecast(with_devices=[carrier]).orders_unfinished == 0


def test_closing_a_station_sends_its_work_to_the_other(open_plant, forecast):
    site = racks(6, vehicles=(0, 1, 2, 3), stations=2)
    for n in (1, 2):
        find(site, "devices", f"H{n}")["handling_s"] = 60
    plant = open_plant(site)
    plant.post("/site/pause")
    order_pairs(plant, 12, 6)
    plant.settle()
    closed = forecast(close_stations=["ST2"])
    assert (closed.orders_unfinished, closed.limited_by["kind"], closed.limited_by["code"]) == (0, "station", "ST1")
    assert foreseen_s(closed) > 24 * 60


def test_one_that_runs_out_of_time_says_how_far_it_got(open_plant, forecast, monkeypatch):
    order_pairs(open_plant(racks(2)), 1, 2)
    monkeypatch.setattr(forecaster, "PLAY_FOR_S", 0)
    result = forecast()
    assert (result.status, result.finish_at, result.cut_short_at) == ("DONE", None, clock.now())


@pytest.mark.parametrize(("limit", "told"), [("KILL_AFTER_S", "stopped after"), ("MEMORY_MB", "")])
def test_one_that_exceeds_a_limit_fails_and_the_next_is_played(open_plant, forecast, monkeypatch, limit, told):
    order_pairs(open_plant(racks(2)), 1, 2)
    with monkeypatch.context() as patch:
        patch.setattr(forecaster, limit, 1 if limit == "MEMORY_MB" else 0)
        failed = forecast()
    assert (failed.status, failed.orders_late, told in failed.error) == ("FAILED", None, True)
    assert forecast().status == "DONE"


def test_much_work_is_played_in_batches_that_cost_no_time(open_plant, forecast):
    site = racks(10, vehicles=range(6), stations=2, station_capacity=5)
    for device in site["devices"]:
        device["handling_s"] = 4
    plant = open_plant(site)
    order_pairs(plant, WORK_PER_BATCHED_EVENT // 2 + 5, 10)
    plant.settle()
    assert foreseen_s(forecast()) == pytest.approx(seconds_left(plant), rel=0.04)
