from datetime import datetime
from itertools import count, pairwise

import pytest
from django.db import IntegrityError, transaction
from django_q.models import OrmQ

from ordersync import jobs
from ordersync.adapters.http import Connection
from ordersync.models import OrderSource, Page, Part, Run, SetAsideOrder, Slice
from ordersync.services import consuming, intake, reading, sources
from ordersync.services import parts as part_services
from tests.ordersync.conftest import (
    START,
    minute,
    one_a_minute,
    order,
    order_ids,
    parts,
    reply,
    reread,
    slices,
    sync,
    trigger,
)
from wes_site.setup.site.loading import load_site
from wes_site.simulator.workers import run_jobs

COUNTS = ("send_count", "send_finished", "received_count")
DAY_S = 86_400


def test_slices_and_parts_tile_time_until_it_is_up_to_date(open_source, upstream):
    upstream.orders = one_a_minute(130)
    plant = open_source(parts=4, overlap_s=0)

    assert [trigger(plant), trigger(plant), slices(plant)[0]["status"]] == ["first_run", "running", "NEW"]
    plant.settle()
    assert [sync(plant), sync(plant)] == ["next_period", "up_to_date"]

    spans = [(part["from"], part["to"]) for one in slices(plant) for part in one["parts"]]
    assert spans == list(pairwise(f"{minute(at):%Y-%m-%dT%H:%M:%SZ}" for at in range(0, 121, 15)))
    assert [one["status"] for one in slices(plant)] == ["FINISHED"] * 2
    assert parts(plant, *COUNTS) == [(15, True, 15)] * 4
    assert order_ids(plant) == [one["order_id"] for one in upstream.orders[:120]]
    assert plant.get("/order-sources/oms")["behind_s"] == 3600


def test_the_database_allows_one_unfinished_slice(open_source):
    trigger(open_source())
    with pytest.raises(IntegrityError), transaction.atomic():
        Slice.objects.create(source_id="oms", start=minute(60), end=minute(120), created_at=START)


def test_a_scheduled_source_catches_up_at_once_and_then_keeps_its_interval(open_source):
    plant = open_source(every_s=600, slice_s=1800)
    plant.run(1)
    assert len(slices(plant)) == 5

    plant.run(590, step_s=59)
    assert len(slices(plant)) == 5
    plant.run(20, step_s=10)
    assert len(slices(plant)) == 6


def test_only_the_failed_part_runs_again_and_its_counts_start_anew(open_source, upstream):
    upstream.orders = one_a_minute(60)
    upstream.instead = lambda query: query["from"] == minute(30).isoformat() and "cursor" in query and reply({}, 500)
    plant = open_source(parts=2, overlap_s=0)
    trigger(plant)
    plant.run(10)
    assert parts(plant, "status", *COUNTS) == [("DONE", 30, True, 30), ("FAILED", 7, False, 7)]
    assert (slices(plant)[0]["status"], plant.alarms()) == ("RUNNING", ["order_sync_failed"])

    upstream.instead, upstream.queries = lambda query: None, []
    assert sync(plant) == "rerun"

    assert {query["from"] for query in upstream.queries} == {minute(30).isoformat()}
    assert (parts(plant, *COUNTS), plant.alarms()) == ([(30, True, 30)] * 2, [])
    assert len(plant.events("order.created")) == 60
    failed, sound = Run.objects.filter(part__start=minute(30)).order_by("attempt")
    assert (failed.send_count, failed.received_count, failed.error) == (7, 7, "The source answered HTTP 500.")
    assert (sound.send_count, sound.received_count, sound.error) == (30, 30, "")
    assert failed.started_at < failed.ended_at <= sound.started_at <= sound.ended_at


def test_a_page_is_stored_before_it_is_consumed_and_a_second_worker_goes_on_from_there(open_source, upstream):
    upstream.orders = one_a_minute(5)
    plant = open_source()
    trigger(plant)
    part = part_services.take_over(Part.objects.get().pk, 1)
    with Connection() as connection:
        reading.read_page(OrderSource.objects.get(), part, connection)
    assert (parts(plant, "status", *COUNTS), order_ids(plant)) == ([("RUNNING", 5, True, 0)], [])

    run_jobs()

    assert (parts(plant, "status", *COUNTS), len(upstream.queries)) == ([("DONE", 5, True, 5)], 1)
    assert not Page.objects.exists()


def test_a_part_whose_worker_died_is_rerun_and_that_worker_can_write_no_more(open_source, upstream):
    upstream.orders = one_a_minute(10)
    plant = open_source()
    trigger(plant)
    OrmQ.objects.all().delete()
    lost = part_services.take_over(Part.objects.get().pk, 1)
    assert trigger(plant) == "running"

    plant.run(60, step_s=60)
    assert trigger(plant) == "rerun"
    with pytest.raises(part_services.Superseded), Connection() as connection:
        reading.read_page(OrderSource.objects.get(), lost, connection)
    jobs.work_on_part(lost.pk, 1)
    assert parts(plant, "status", "send_count") == [("QUEUED", 0)]
    plant.settle()

    assert parts(plant, *COUNTS) == [(10, True, 10)]
    assert list(Run.objects.order_by("attempt").values_list("error", flat=True)) == ["Its worker died.", ""]


def test_a_long_part_is_done_in_many_short_jobs(open_source, upstream, monkeypatch):
    monkeypatch.setattr(jobs, "TURN_S", 0)
    monkeypatch.setattr(consuming, "ORDERS_PER_TRANSACTION", 3)
    upstream.orders = one_a_minute(10)
    plant, received = open_source(), []
    trigger(plant)
    while run_jobs():
        received += parts(plant, "received_count")

    assert sorted(set(received)) == [0, 3, 6, 7, 10]
    assert (len(order_ids(plant)), Run.objects.count(), len(upstream.queries)) == (10, 1, 2)


def test_a_fault_of_our_own_fails_the_part_and_loses_nothing(open_source, upstream, monkeypatch):
    upstream.orders = one_a_minute(3)
    plant = open_source()
    with monkeypatch.context() as patch:
        patch.setattr(intake.Intake, "save", lambda self: 1 / 0)
        sync(plant)
    assert parts(plant, "status", "received_count") == [("FAILED", 0)]

    assert (sync(plant), len(order_ids(plant))) == ("rerun", 3)


def test_the_default_overlap_finds_a_late_row_but_none_before_the_start(open_source, upstream):
    upstream.orders = [order("SHIPPED", -1), order("ON-TIME", 58)]
    plant = open_source(parts=2)
    sync(plant)
    upstream.orders.append(order("LATE", 57))
    sync(plant)

    assert [event["order_id"] for event in plant.events("order.created")] == ["ON-TIME", "LATE"]
    assert datetime.fromisoformat(parts(plant, "from")[0]) == minute(60)


@pytest.mark.parametrize("time_format", ["iso", "%Y-%m-%dT%H:%M%z"])
def test_a_source_that_leaves_out_both_bounds_loses_no_order(open_source, upstream, time_format):
    upstream.orders = [order("BEFORE", -1 / 120), *(order(f"AT-{at}", at) for at in (0, 30, 60))]

    def exclusive(query):
        start = datetime.fromisoformat(query["from"])
        return reply({"orders": [one for one in upstream.within(query) if one["updated_at"] != start.isoformat()]})

    upstream.instead = exclusive
    plant = open_source(parts=2, time_format=time_format, updated_at_format="iso")
    sync(plant), sync(plant)

    assert order_ids(plant) == ["AT-0", "AT-30", "AT-60"]


def test_any_past_span_can_be_read_again_beside_the_tiling(open_source, upstream):
    upstream.orders = [order("KNOWN", 1)]
    plant = open_source(parts=2)
    sync(plant)
    upstream.orders += [order("VERY-LATE", 2), order("EARLY", -5)]

    reread(plant, -10, 30)

    assert (order_ids(plant), len(slices(plant))) == (["EARLY", "KNOWN", "VERY-LATE"], 1)
    assert [one["status"] for one in plant.all("/order-sources/oms/rereads")] == ["FINISHED"]
    assert (sync(plant), slices(plant)[1]["from"]) == ("next_period", slices(plant)[0]["to"])


def test_a_failed_reread_holds_up_no_slice_and_the_schedule_retries_it(open_source, upstream):
    upstream.instead = lambda query: query["from"] == minute(-10).isoformat() and reply({})
    plant = open_source(every_s=5, overlap_s=0)
    reread(plant, -10, 0)
    plant.run(2)
    assert (len(slices(plant)), plant.alarms()) == (2, ["order_sync_failed"])

    upstream.instead = lambda query: None
    plant.run(6)
    assert plant.alarms() == []


def test_the_api_refuses_clearly(open_source):
    plant, path = open_source(), "/order-sources/oms/rereads"
    past = {"from": minute(0).isoformat(), "to": minute(1).isoformat()}

    assert plant.refusal(path, past, role="upstream")[0] == 403
    assert plant.refusal(path, past | {"to": minute(999).isoformat()}) == (400, "bad_span")
    assert plant.refusal(path, past | {"to": past["from"]}) == (400, "bad_span")
    assert plant.refusal(path, {"from": "soon"}) == (400, "invalid")
    assert plant.refusal("/order-sources/other/trigger") == (404, "not_found")
    assert plant.refusal("/order-sources/oms/trigger", role="device")[0] == 403
    assert plant.refusal("/order-sources/oms/trigger", role="upstream") == (200, None)


def test_disabling_stops_the_work_and_loading_the_file_does_not_enable(open_source, upstream):
    upstream.orders = one_a_minute(3)
    plant = open_source(every_s=1)
    trigger(plant)
    sources.set_enabled("oms", False, "test")
    load_site({"order_sources": [upstream.source(every_s=1)]})
    plant.run(3)
    assert (upstream.queries, plant.refusal("/order-sources/oms/trigger")) == ([], (409, "source_disabled"))

    sources.set_enabled("oms", True, "test")
    plant.run(2)
    assert len(order_ids(plant)) == 3


def test_new_settings_go_on_from_the_last_slice(open_source, upstream):
    plant = open_source()
    sync(plant)
    load_site({"order_sources": [upstream.source(start_at=minute(-500).isoformat(), slice_s=60)]})

    assert sync(plant) == "next_period"
    assert [datetime.fromisoformat(slices(plant)[1][edge]) for edge in ("from", "to")] == [minute(60), minute(61)]


def test_a_source_far_behind_has_an_alarm_until_it_catches_up(open_source):
    plant = open_source(alarm_after_s=None)
    plant.run(3)
    assert plant.alarms() == ["order_source_behind"]

    next(turn for turn in count() if sync(plant) == "up_to_date")
    plant.run(2)
    assert (plant.alarms(), len(plant.events("alarm.raised"))) == ([], 1)


def test_pruning_keeps_the_tiling_the_versions_and_what_is_still_set_aside(open_source, upstream):
    upstream.orders = [order("SO-1", 1, qty=2), order("MENDED", 2, qty=-1), order("MENDED", 61), order("BAD", qty=-1)]
    plant = open_source()
    sync(plant), sync(plant), reread(plant)
    plant.run(29 * DAY_S, step_s=29 * DAY_S)
    assert (Slice.objects.count(), SetAsideOrder.objects.count()) == (3, 2)

    plant.run(2 * DAY_S, step_s=DAY_S)
    assert (Slice.objects.get().start, Run.objects.count()) == (minute(60), 1)
    assert SetAsideOrder.objects.get().upstream_id == "BAD"

    upstream.always(order("SO-1", 0, qty=9))
    assert (sync(plant), slices(plant)[1]["from"]) == ("next_period", slices(plant)[0]["to"])
    assert plant.get("/orders/SO-1")["lines"][0]["qty"] == 2
