import csv
import io
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from openpyxl import load_workbook

from dispatch.fleet import pickers
from dispatch.models import ArchivedTask, Task
from tests.support.sites import find, hall, lot
from wes_core import clock
from wes_core.events.models import Alarm, Event
from wes_site.reports import services
from wes_site.reports.models import Quarter
from wes_site.reports.report import Report

DAY = {"first_day": "2026-01-05", "last_day": "2026-01-05"}
STATION = "=ST1"


def order(plant, name, due_s, *skus):
    due_at = (clock.now() + timedelta(seconds=due_s)).isoformat()
    plant.post("/orders", {"order_id": name, "due_at": due_at, "lines": [{"sku": sku, "qty": 1} for sku in skus]})


@pytest.fixture
def plant(open_plant):
    """Two visits, 22 s and 12 s from the vehicle, with three picks of 2 s. It begins 30 s before an hour ends."""
    site = hall([lot("TEA", 9), lot("RICE", 9)], [lot("SALT", 9)])
    find(site, "locations", "ST1")["code"] = STATION
    find(site, "devices", "H1")["serves"] = [STATION]
    plant = open_plant(site)
    plant.stand_still(3570)
    order(plant, "early", 1000, "TEA", "RICE")
    plant.run(24)
    order(plant, "late", 5, "SALT")
    plant.settle()
    plant.finish()
    plant.silent.add("V1")
    plant.run(20)
    plant.silent.clear()
    plant.run(2)
    return plant


def day():
    start = datetime(2026, 1, 5, tzinfo=UTC)
    return Report(start, start + timedelta(days=1), UTC)


def test_the_figures_are_those_of_the_floor(plant):
    [first, _second, third] = [second for second, command in plant.wire.sent if command["action"] == "PICK"]
    waited_s = third - first - 4
    report = day()
    assert report.total == {
        "orders_shipped": 2,
        "lines_shipped": 3,
        "orders_late": 1,
        "on_time_share": 0.5,
        "order_time_mean_s": (26 + third + 2 - 3594) / 2,
        "order_time_p50_s": pytest.approx(min(26, third + 2 - 3594), abs=1),
        "order_time_p99_s": pytest.approx(max(26, third + 2 - 3594), abs=1),
        "picks": 3,
        "visits": 2,
        "station_hours": round((6 + waited_s) / 3600, 2),
        "lines_per_station_hour": round(3 * 3600 / (6 + waited_s), 1),
        "picker_wait_s": waited_s,
        "picker_wait_share": round(waited_s / (6 + waited_s), 3),
        "lines_per_visit": 1.5,
        "fleet_use": pytest.approx((plant.floor.empty_m + plant.floor.loaded_m) / (plant.floor.now - 2700), abs=0.001),
        "alarms": 1,
    }
    assert [one["picks"] for one in report.periods.values()][-2:] == [2, 1]
    assert report.alarms == {"device_offline": 1}


def test_they_are_the_same_from_archived_tasks_and_once_the_records_are_gone(plant):
    plant.workers_run = False
    plant.stand_still(3600)
    live = day()
    plant.stand_still(8 * 86_400)
    plant.run(1)
    assert (Task.objects.count(), Quarter.objects.count(), day().total) == (0, 0, live.total)

    plant.workers_run = True
    plant.run(61, step_s=61)
    for model in (ArchivedTask, Alarm, Event):
        model.objects.all().delete()

    with CaptureQueriesContext(connection) as queries:
        stored = day()
    assert (stored.total, stored.stations, len(queries)) == (live.total, live.stations, 2)


def test_sums_that_were_stored_while_the_clock_was_ahead_hide_nothing(plant):
    Quarter.objects.create(start=clock.now() + timedelta(days=300), sums={})
    assert day().total["picks"] == 3
    plant.stand_still(3600)
    services.store_quarters()
    assert (day().total["picks"], Quarter.objects.filter(start__gt=clock.now()).count()) == (3, 0)


@pytest.mark.parametrize("has_break", [False, True])
def test_a_picker_does_not_wait_for_an_order_that_has_not_come_nor_during_a_break(open_plant, has_break):
    plant = open_plant(hall([lot("TEA", 9)]))
    plant.order("first", TEA=1)
    plant.run(300, step_s=30)
    plant.order("second", TEA=1)
    plant.run(5)
    if has_break:
        pickers.sign_on("H1", "user:picker")
    plant.finish()
    assert day().total["picker_wait_s"] == 11 - 5 * has_break


@pytest.mark.parametrize(("date", "hours"), [("2025-03-30", 23), ("2025-10-26", 25)])
def test_a_day_has_the_hours_that_the_clocks_gave_it(open_plant, admin_client, date, hours):
    open_plant(hall() | {"timezone": "Europe/Berlin"})
    report = admin_client.get("/report", {"first_day": date, "last_day": date}).context["report"]
    assert (len(report.periods), report.start.astimezone(ZoneInfo("Europe/Berlin")).hour) == (hours, 0)


def test_a_night_shift_and_a_year_are_spans_too(plant, admin_client):
    night = {"first_day": "2026-01-04", "from_time": "22:00", "last_day": "2026-01-05", "until_time": "09:00"}
    assert admin_client.get("/report", night).context["report"].total["picks"] == 2
    year = admin_client.get("/report", {"first_day": "2025-02-01", "last_day": "2026-12-31"}).context["report"]
    assert (len(year.periods), year.periods["2026-01"]["picks"]) == (12, 3)
    assert admin_client.get("/report", {"first_day": "2027-01-01", "last_day": "2027-01-01"}).status_code == 200


@pytest.mark.parametrize(
    "wrong", [{"first_day": "x"}, {"last_day": "2026-01-04"}, {"first_day": "0001-01-01"}, {"last_day": "9999-12-31"}]
)
def test_a_span_that_cannot_be_is_refused(open_plant, admin_client, wrong):
    answer = admin_client.get("/report", DAY | wrong)
    assert (answer.status_code, "errorlist" in answer.text) == (400, True)


def test_the_export_has_the_pages_figures_and_no_formula(plant, admin_client):
    assert "50.0%" in admin_client.get("/report").text
    text = admin_client.get("/report", DAY | {"export": "csv"}).content.decode("utf-8-sig")
    rows = {(row["section"], row["name"]): row for row in csv.DictReader(io.StringIO(text))}
    assert (rows["total", ""]["on_time_share"], rows["station", f"'{STATION}"]["picks"]) == ("0.5", "3")
    assert rows["alarm", "device_offline"]["alarms"] == "1"
    sheet = load_workbook(io.BytesIO(admin_client.get("/report", DAY | {"export": "xlsx"}).content)).active
    assert (sheet.max_row, "f" in {cell.data_type for row in sheet for cell in row}) == (len(rows) + 1, False)
