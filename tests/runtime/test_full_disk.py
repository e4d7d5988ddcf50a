import os
import shutil

import pytest

from tests.support.server import eventually
from tests.support.sites import empties


def order_until_refused(server):
    """Returns the orders that were accepted, and the one that was not."""
    accepted = []
    while True:
        body = {"order_id": f"SO-{len(accepted)}", "lines": [{"sku": f"SKU-{n}", "qty": 1} for n in range(50)]}
        body["release_at"] = "2099-01-01T00:00:00Z"  # Or it would be short, which raises an alarm.
        answer = server.call("POST", "/orders", body)
        if not answer.is_success:
            assert (answer.status_code, answer.json()["code"]) == (503, "unavailable")
            return accepted, body
        accepted.append(body["order_id"])


def goes_through_a_full_disk(server, disk):
    with disk.full():
        accepted, refused = order_until_refused(server)
        assert "disk" in server.http.get("/healthz").json()["down"]
    eventually(server.is_healthy)
    assert sorted(order["order_id"] for order in server.all("/orders")) == sorted(accepted)
    assert server.call("POST", "/orders", refused).status_code == 201


def test_embedded(disk, server):
    if os.environ.get("TEST_DATABASE_URL"):
        pytest.skip("This is about SQLite.")
    shutil.copytree(server.folder, disk.from_outside, dirs_exist_ok=True)
    server.prefix, server.env["WES_DATA_DIR"] = [*disk.enter, f"--wd={os.curdir}"], str(disk.folder)
    server.open(empties(9, vehicles=(0, 10)))
    for n in range(1, 10):
        server.move(f"C{n}", f"B{n}")
    goes_through_a_full_disk(server, disk)
    eventually(lambda: len(server.all("/tasks?status=COMPLETED")) == 9)
    assert (server.floor.places, server.floor.violations) == ({f"C{n}": f"B{n}" for n in range(1, 10)}, [])


def test_postgresql(disk, cluster_on_disk):
    cluster_on_disk.move_some(9)
    goes_through_a_full_disk(cluster_on_disk, disk)
    cluster_on_disk.assert_all_is_well()
