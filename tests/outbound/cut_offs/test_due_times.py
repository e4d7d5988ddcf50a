from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest
from django.core.management import call_command

from outbound.orders.due_times import DueOrder, Pace, Urgency, moved_cut_off, next_cut_off, pace_of, urgencies
from outbound.orders.models import Order
from outbound.orders.services import orders
from tests.outbound.cut_offs.support import dated, later, one_slot
from wes_core import clock, idempotency
from wes_site.setup.site.export import export_site

BERLIN = ZoneInfo("Europe/Berlin")


def utc(text):
    return datetime.fromisoformat(f"2026-{text}Z")


@pytest.mark.parametrize(
    ("cut_off", "after", "due"),
    [
        ("14:00", "01-05 12:59", "01-05 13:00"),
        ("14:00", "01-05 13:00", "01-06 13:00"),
        ("00:00", "01-05 23:30", "01-06 23:00"),
        ("14:00", "03-28 13:30", "03-29 12:00"),
        ("14:00", "10-24 12:30", "10-25 13:00"),
        ("02:30", "03-28 12:00", "03-29 01:30"),
        ("02:30", "10-24 12:00", "10-25 00:30"),
        ("02:30", "10-25 01:10", "10-26 01:30"),
    ],
)
def test_the_next_cut_off_is_by_the_clock_on_the_wall(cut_off, after, due):
    assert next_cut_off(time.fromisoformat(cut_off), utc(after), BERLIN) == utc(due)


@pytest.mark.parametrize(
    ("hour", "came", "was_due", "now", "due"),
    [
        (15, "01-04 14:30", "01-05 14:00", "01-05 10:00", "01-05 15:00"),
        (15, "01-05 09:00", "01-05 14:00", "01-05 14:10", "01-05 15:00"),
        (15, "01-05 14:05", "01-06 14:00", "01-05 14:10", "01-05 15:00"),
        (12, "01-05 09:00", "01-05 14:00", "01-05 13:00", "01-05 12:00"),
        (12, "01-05 12:30", "01-05 14:00", "01-05 13:00", "01-06 12:00"),
    ],
)
def test_an_edited_cut_off_leaves_each_order_with_the_truck_that_it_was_in_time_for(hour, came, was_due, now, due):
    assert moved_cut_off(time(hour), utc(was_due), utc(came), utc(now), UTC) == utc(due)


def bands(*sizes_and_times, best_s=10, **more):
    due = [(left_s, n) for size, left_s in sizes_and_times for n in range(size)]
    judged = urgencies([DueOrder(key, left_s, 1) for key, (left_s, _) in enumerate(due)], Pace(10, best_s), **more)
    return [judged[key] for key, (_, n) in enumerate(due) if not n]


def test_risk_counts_all_the_work_that_is_due_before():
    assert bands((100, 3600), (100, 86_400)) == [Urgency.NONE, Urgency.NONE]
    assert bands((100, 3600), (250, 7200), (5, 86_400)) == [Urgency.AT_RISK_FIRST, Urgency.AT_RISK_NEXT, Urgency.NONE]
    assert bands((100, 3600), more_follow=True) == [Urgency.AT_RISK_FIRST]


def test_what_cannot_be_done_in_time_goes_behind_what_can():
    assert bands((300, 600), (100, 1500)) == [Urgency.OUT_OF_REACH, Urgency.AT_RISK_FIRST]
    assert bands((300, 600), (100, 1500), best_s=0) == [Urgency.AT_RISK_FIRST, Urgency.AT_RISK_NEXT]


def test_a_night_without_work_does_not_slow_the_pace():
    times = [utc("01-05 08:00") - timedelta(seconds=4 * n + 50_000 * (n > 300)) for n in range(600)]
    usual_s, best_s = pace_of([(at, True) for at in times])
    assert (round(usual_s), best_s) == (5, 4)


def test_orders_inherit_the_cut_off_and_follow_it_unless_they_have_their_own(open_plant):
    plant, zone = open_plant(one_slot() | {"timezone": "Asia/Shanghai"}), ZoneInfo("Asia/Shanghai")
    plant.post("/site/pause")
    soon = (clock.now() + timedelta(hours=1)).replace(second=0, microsecond=0)
    plant.post("/order-groups", [{"group": "DHL", "cut_off": f"{soon.astimezone(zone):%H:%M}"}])
    own = later(86_000)
    bodies = [dated("NOW", "P"), dated("OWN", "P", due_at=own), dated("LATER", "P", release_at=later(7200))]
    plant.post("/orders", [body | {"group": "DHL"} for body in bodies])

    def due():
        return [one["due_at"] and datetime.fromisoformat(one["due_at"]) for one in plant.all("/orders")]

    assert due() == [soon, datetime.fromisoformat(own), soon + timedelta(days=1)]
    group = plant.get("/order-groups/DHL")
    assert (datetime.fromisoformat(group["due_at"]), group["counts"]["OPEN"]) == (soon, 3)
    plant.ok("PATCH", "/order-groups/DHL", {"cut_off": None})
    assert due() == [None, datetime.fromisoformat(own), None]
    plant.post("/order-groups", {"group": "DHL", "cut_off": f"{soon.astimezone(zone):%H:%M}"})
    plant.ok("PATCH", "/orders/OWN", {"due_at": None})
    assert due()[:2] == [soon, soon]
    assert plant.ok("PATCH", "/orders/OWN", {"due_at": "2030-01-05T14:00"})["due_at"] == "2030-01-05T06:00:00Z"


def test_a_repeat_is_the_same_order_whatever_has_been_changed_here(open_plant):
    plant = open_plant(one_slot())
    old = {"priority": 0, "end_point": "", "lines": [{"sku": "P", "batch": "", "qty": 1}]}
    assert orders.fingerprint(old | {"group": ""}) == idempotency.fingerprint([0, "", [("P", "", 1)]])
    plant.post("/orders", body := dated("SO-1", "P", 600, group="DHL"))
    plant.ok("PATCH", "/orders/SO-1", {"priority": 7, "group": None, "due_at": later(60)})
    assert plant.post("/orders", body)["priority"] == 7
    assert plant.refusal("/orders", body | {"due_at": later(900)}) == (409, "key_reused")


@pytest.mark.parametrize(
    "change", [{"due_at": "soon"}, {"priority": 1000}, {"due": None}, {"due_at": "0001-01-01T00:00Z"}]
)
def test_a_bad_change_is_refused_whole(open_plant, change):
    plant = open_plant(one_slot())
    plant.order("SO-1", P=1)
    assert plant.call("PATCH", "/orders/SO-1", {"group": "DHL"} | change).status_code == 400
    assert plant.all("/order-groups") == []


def test_a_file_gives_times_and_groups_and_one_column_settles_the_order_of_dates(open_plant, tmp_path, capsys):
    open_plant(one_slot() | {"timezone": "Europe/Berlin"})
    (path := tmp_path / "orders.csv").write_text(
        "order_id,sku,qty,due_at,release_at,group\n"
        "A,P,1,01/02/2026 14:00,31/01/2026 08:00,DHL\nA,Q,1,,,\n"
        "B,P,1,,,DHL\nB,Q,1,,,UPS\n"
        "C,P,1,noon,,\n"
    )
    call_command("import_orders", path)
    assert list(Order.objects.values_list("order_id", "due_at", "release_at", "group")) == [
        ("A", utc("02-01 13:00"), utc("01-31 07:00"), "DHL")
    ]
    errors = capsys.readouterr().err
    assert "Row 5, order B: Its group differs" in errors
    assert "Row 6, order C" in errors


def test_cut_offs_go_into_the_site_file_and_come_back(open_plant):
    groups = [{"group": "DHL", "cut_off": "14:00:00"}]
    plant = open_plant(one_slot() | {"order_groups": groups})
    plant.post("/orders", dated("SO-1", "P", group="WAVE-1"))
    assert export_site(["order_groups"]).sections == {"order_groups": groups}
