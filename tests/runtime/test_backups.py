import gzip
import json
from datetime import datetime
from pathlib import Path

import pytest
from django.contrib.auth.models import Group, User
from django.db.migrations.loader import MigrationLoader

from dispatch.models import Command, Device
from tests.outbound.deliveries.vault import Vault
from tests.support.plant import WatchedWire
from tests.support.server import PASSWORD, eventually
from tests.support.sites import empties, hall, lot
from warehouse.models import Container
from wes_core.errors import Refusal
from wes_core.management.base import has_pending_migrations
from wes_site.runtime import backups
from wes_site.setup.site.export import export_site
from wes_site.setup.site.loading import read_site
from wes_site.simulator.staging import floor_of

RELEASED = sorted(Path(__file__).with_name("released").iterdir())
ALSO_CHANGED = {
    # Two models have been renamed since.
    "0.1.0": [("contenttypes.contenttype", "model"), ("auth.permission", "codename"), ("auth.permission", "name")],
    "0.2.0": [],
}
LISTS = ["/orders", "/tasks", "/containers", "/locations"]


def tables(file):
    rows = {}
    for line in map(json.loads, gzip.decompress(file.read_bytes()).splitlines()):
        rows.setdefault(line.get("model"), []).extend(json.dumps(row, sort_keys=True) for row in line.get("rows", []))
    return {model: sorted(found) for model, found in rows.items()}


@pytest.mark.django_db(transaction=True)
def test_a_restore_brings_back_every_row_and_starts_paused(open_plant, tmp_path):
    plant = open_plant(hall([lot("绿茶 'loose'", 5)], [], []))
    User.objects.create_user("lead").groups.add(Group.objects.create(name="night shift"))
    plant.order("SO-1", **{"绿茶 'loose'": 2})
    plant.finish()
    waiting = plant.move("C2", "B2")
    backups.back_up(before := tmp_path / "before")
    plant.move("C3", "B3")

    backups.restore(before, replace=True)
    backups.back_up(after := tmp_path / "after")
    was, now = tables(before), tables(after)
    assert {model for model in was if was[model] != now[model]} == {"core.site", "events.event"}
    assert set(was["events.event"]) < set(now["events.event"])
    plant.restart()
    plant.run(30)
    assert (plant.get("/site/state")["paused"], plant.status(waiting)) == (True, "POOLED")
    plant.post("/site/resume")
    plant.finish()
    assert (plant.status(waiting), plant.where("C3")) == ("COMPLETED", "A3")


@pytest.mark.django_db(transaction=True)
def test_a_refused_restore_changes_nothing(open_plant, tmp_path):
    plant = open_plant(empties(1))
    backups.back_up(good := tmp_path / "good")
    task = plant.move("C1", "B1")
    packed = good.read_bytes()
    lines = gzip.decompress(packed).splitlines(keepends=True)

    def refusal(content, replace=True):
        (tmp_path / "given").write_bytes(content)
        with pytest.raises(Refusal) as caught:
            backups.restore(tmp_path / "given", replace)
        return caught.value.code

    damaged = [b"", b"{}", packed[:-4], packed[: len(packed) // 2], gzip.compress(b"".join(lines[:-1]))]
    assert set(map(refusal, [*damaged, gzip.compress(b"[1]"), gzip.compress(b"\xff")])) == {"bad_backup"}
    assert refusal(gzip.compress(b"".join(lines).replace(b"dispatch.0", b"dispatch.9", 1))) == "other_version"
    released = RELEASED[0].read_bytes().splitlines(keepends=True)
    assert refusal(gzip.compress(b"".join(released[:-1]))) == "bad_backup"  # By then it had migrated back.
    orphans = [line for line in released if b'"model": "warehouse.location"' not in line]
    assert (refusal(gzip.compress(b"".join(orphans))), has_pending_migrations()) == ("bad_backup", False)
    assert refusal(packed, replace=False) == "not_empty"
    with pytest.raises(Refusal, match="exists"):
        backups.back_up(good)
    assert (plant.status(task), plant.get("/site/state")["paused"]) == ("POOLED", False)


def test_an_embedded_site_moves_to_postgresql(blank_cluster, server):
    server.open(hall([lot("TEA", 5)], []))
    server.order("SO-1", TEA=2)
    eventually(lambda: server.outcome("SO-1")[0] == "COMPLETED" and server.where("C1") == "A1")
    eventually(lambda: {task["status"] for task in server.all("/tasks")} == {"COMPLETED"})
    server.post("/site/pause")
    waiting = server.move("C2", "B2")
    eventually(lambda: server.waiting(waiting))
    before, events = [server.all(path) for path in LISTS], server.all("/events?after=0")
    file = server.manage("backup", server.folder).stdout.strip()
    assert "Another serve" in server.manage("restore", file, "--replace", check=False).stderr
    server.cut_power()

    server.env |= {"DATABASE_URL": blank_cluster.postgres.url, "REDIS_URL": blank_cluster.redis.url}
    assert "paused" in server.manage("restore", file).stdout
    server.start()
    assert ([server.all(path) for path in LISTS], server.all("/events?after=0")[: len(events)]) == (before, events)
    assert server.log_in("admin", PASSWORD).status_code == 302
    server.post("/site/resume")
    server.order("SO-2", TEA=3)
    eventually(lambda: (server.status(waiting), server.outcome("SO-2")[0]) == ("COMPLETED", "COMPLETED"))
    assert server.floor.violations == []


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("released", RELEASED, ids=lambda file: file.stem)
def test_the_data_of_a_released_version_restores_and_migrates_whole(released, tmp_path, monkeypatch):
    monkeypatch.setattr(backups, "hold_after_restore", lambda: None)  # It would hide what migrations change.
    (given := tmp_path / "given").write_bytes(gzip.compress(released.read_bytes()))
    backups.restore(given, replace=True)
    assert not has_pending_migrations()
    backups.back_up(after := tmp_path / "after")
    was, now = records(given), records(after)
    changed = {
        (model, column)
        for model, rows in was.items()
        for key, row in rows.items()
        for column, value in row.items()
        if now[model][key][column] != value
    }
    assert changed == {("core.site", "paused"), ("core.readygroup", "given"), *ALSO_CHANGED[released.stem]}
    assert {"outbound.order", "dispatch.command", "warehouse.stock"} <= was.keys()


def floor_as_recorded():
    """With each device in the middle of its command, as it was when the backup was taken."""
    floor = floor_of(read_site(export_site().sections) | {"containers": []})
    for device in Device.objects.all():
        floor.machines[device.code].at = device.location_id or device.home_id
    for container in Container.objects.filter(left_at=None):
        floor.put(container.code, container.location_id, container.stock.values("sku", "batch", "qty"))
        if container.device_code:
            floor.machines[container.device_code].cargo.append(container.code)
    for command in Command.objects.filter(outcome=""):
        floor.accept(command.message | ({"start_point": None} if command.loaded else {}))
    return floor


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("is_upgrade", [False, True], ids=["restored", "upgraded"])
def test_a_site_of_release_0_2_carries_on_from_mid_shift(open_plant, tmp_path, monkeypatch, is_upgrade):
    if is_upgrade:  # No order is held, so every allocation and pick goes on as it was stored.
        monkeypatch.setattr(backups, "hold_after_restore", lambda: None)
    (given := tmp_path / "given").write_bytes(gzip.compress(RELEASED[1].read_bytes()))
    taken_at = datetime.fromisoformat(backups.restore(given, replace=True))
    plant = open_plant({})
    plant.began = taken_at
    plant.floor = floor_as_recorded()
    plant.wire = WatchedWire(plant.floor)
    plant.stand_still(0)
    plant.restart()
    assert [plant.outcome(order)[1] for order in ("SO-1", "SO-2")] == [[0, 1, 3], [0, 0, 4]]

    plant.post("/held-orders/release")
    plant.post("/site/resume")
    assert plant.post("/delivery/return", {"lineNo": "101"})["handedOverBy"] == "token:supervisor"
    plant.floor.put("K101", "IN")
    (vault := Vault(plant, None)).call(104)
    for number in (102, 103, 104):
        vault.rest()
        vault.hand_over(number)
    vault.rest()

    assert [plant.outcome(order) for order in ("SO-1", "SO-2")] == [("COMPLETED", [2, 1, 3]), ("COMPLETED", [1, 2, 4])]
    assert [plant.stock(f"C{n}") for n in (1, 2, 3, 4)] == [{"绿茶": 2}, {"COCOA/L1": 3}, {"OIL": 8}, {}]
    assert (vault.paces(101, 102, 103, 104), len(plant.events("delivery.completed"))) == ([4] * 4, 1)
    assert ({task["status"] for task in plant.all("/tasks")} - {"CANCELED"}, plant.alarms()) == ({"COMPLETED"}, [])


def records(file):
    """By model and by key, which is each model's first column."""
    found = {}
    for line in map(json.loads, gzip.decompress(file.read_bytes()).splitlines()):
        for row in line.get("rows", []):
            found.setdefault(line["model"], {})[row[0]] = dict(zip(line["columns"], row, strict=True))
    return found


def test_every_migration_can_be_undone_inside_the_transaction_of_a_restore():
    migrations = MigrationLoader(None).graph.nodes.values()
    assert [one for one in migrations if not (one.atomic and all(step.reversible for step in one.operations))] == []


@pytest.mark.django_db(transaction=True)
def test_no_event_number_is_given_out_twice_and_a_reader_is_told_of_what_was_lost(open_plant, tmp_path):
    def read_on(after):
        answer = plant.call("GET", f"/events?after={after}").json()
        return answer.get("code") or answer["results"][0]["type"]

    plant = open_plant(empties(2))
    backups.back_up(file := tmp_path / "backup")
    backed_up, lost = plant.all("/events")[-1]["seq"], []
    for _restore in range(2):
        plant.move("C1", "B1")
        lost.append(plant.all("/events")[-1]["seq"])
        plant.stand_still(1)
        backups.restore(file, replace=True)
    plant.move("C2", "B2")
    last = plant.all("/events")[-1]["seq"]
    assert [read_on(after) for after in (backed_up, *lost, last + 1)] == ["site.restored", *["cursor_unknown"] * 3]
    assert (plant.events("site.restored")[0]["follows"], max(lost) < last < 2**53) == (backed_up, True)
