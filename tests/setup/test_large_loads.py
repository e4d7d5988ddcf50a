"""However large a file, the write lock is held for a bounded number of rows at a time."""

from datetime import UTC, datetime

import pytest
from django.db import transaction

from polling.models import IotCard
from tests.support.plant import Plant
from tests.support.server import eventually
from tests.support.sites import box, device, empties, lot, place
from warehouse.models import Container, Location, Path
from warehouse.services import containers, floor
from wes_core import clock
from wes_core.db import bulk, locks
from wes_core.errors import Refusal
from wes_site.setup import services
from wes_site.setup.site.loading import load_site

SIZE = 1500


def large_site():
    numbers = range(SIZE)
    return {
        "locations": [place(f"S{n}", "storage", n, 50, behind=f"S{n + 1}" if n % 2 == 0 else None) for n in numbers],
        "paths": [{"from": f"S{n - 1}", "to": f"S{n}"} for n in numbers[1:]],
        "devices": [device("NEW", "agv", location="S700")],
        "containers": [box(f"K{n}", f"S{n}", lot("TEA", 1)) for n in numbers],
        "lines": [{"line_no": "101", "line_type": "branch", "handcart": "K900"}],
        "cards": [{"iccid": f"8986{n:016}", "device_code": "NEW" if n == 0 else None} for n in numbers],
    }


def counts():
    return [model.objects.count() for model in (Location, Path, Container, IotCard)]


@pytest.fixture
def rows_per_transaction(transactional_db, monkeypatch):
    with clock.virtual(datetime(2026, 1, 5, tzinfo=UTC)) as time:
        Plant(empties(1), time)
    written, insert = [0], bulk.insert

    def counting(rows):
        written[-1] += len(rows)
        transaction.on_commit(lambda: written.append(0))
        insert(rows)

    monkeypatch.setattr(bulk, "insert", counting)
    return written


def test_a_large_file_is_stored_whole_in_short_transactions_and_loading_it_again_writes_nothing(rows_per_transaction):
    before = counts()
    load_site(large_site())
    assert [now - was for was, now in zip(before, counts(), strict=True)] == [SIZE, SIZE - 1, SIZE, SIZE]
    assert (max(rows_per_transaction) <= 2 * locks.ROWS_PER_TURN, floor.layout().distance("S0", "S1499")) == (
        True,
        1499,
    )
    written = sum(rows_per_transaction)
    load_site(large_site())
    assert sum(rows_per_transaction) == written + 1  # Its event.


def test_a_preview_of_a_large_file_tries_out_only_what_other_sections_name(rows_per_transaction):
    before = counts()
    assert [len(one.new) for one in services.preview_site(large_site())] == [SIZE, SIZE - 1, 1, SIZE, 1, SIZE]
    assert (counts(), sum(rows_per_transaction) < 20) == (before, True)


@pytest.mark.parametrize(
    ("section", "last"),
    [
        ("locations", place("Z", "storage", 0, behind="S1")),
        ("paths", {"from": "S1", "to": "NOWHERE"}),
        ("containers", box("Z", "S5")),
        ("containers", box("Z", "B1", lot("TEA", 10**9), lot("TEA", 1))),
        ("cards", {"iccid": "89869999999999999999", "device_code": "NOBODY"}),
        ("devices", device("Z", "agv", location="NOWHERE")),
    ],
)
def test_a_large_file_with_one_bad_entry_stores_nothing(open_plant, section, last):
    open_plant(empties(1))
    before, site = counts(), large_site()
    with pytest.raises(Refusal, match=f"^{section}: "):
        load_site(site | {section: [*site[section], last]})
    assert counts() == before


def test_a_load_that_is_overtaken_says_so_and_can_be_finished(rows_per_transaction, monkeypatch):
    load_containers = containers.load_containers

    def overtaken(entries):
        load_containers(entries)
        Container.objects.get_or_create(code="INTRUDER", location_id="S1400")

    monkeypatch.setattr(containers, "load_containers", overtaken)
    with pytest.raises(Refusal, match=r"part of the way.*S1400"):
        load_site(large_site())
    monkeypatch.undo()
    Container.objects.filter(code="INTRUDER").update(location="B1")
    load_site(large_site())
    assert Container.objects.filter(code__startswith="K").count() == SIZE


def test_a_process_that_writes_without_a_gap_still_lets_another_in(server):
    hog = """
from wes_core.db.locks import writing
import time
print("ready", flush=True)
while True:
    with writing():
        time.sleep(0.05)
"""
    server.start()
    server.launch("shell", "-c", hog)
    eventually(lambda: "ready" in server.log)
    for number in range(20):
        server.order(f"SO-{number}", TEA=1)
    eventually(lambda: len(server.all("/orders?status=SHORT")) == 20)
