import json
import os
import re
import signal
import subprocess
import sys

import httpx
import pytest

from tests.support.server import PROJECT, descendants, eventually, free_port, is_running
from tests.support.sites import empties, hall, lot


@pytest.fixture
def real_site(tmp_path):
    """An environment that points at a real site, which must stay untouched."""
    (scratch := tmp_path / "scratch").mkdir()
    variables = {
        "WES_DATA_DIR": str(tmp_path / "real"),
        "DATABASE_URL": "postgres://127.0.0.1:1/real",
        "TMPDIR": str(scratch),
    }
    yield os.environ | variables | {"DJANGO_SETTINGS_MODULE": "wes_site.settings"}
    assert (list(scratch.glob("berthline-*")), (tmp_path / "real").exists()) == ([], False)


@pytest.fixture
def simulate(tmp_path, real_site):
    def run(site, kind, work, *options, program=("manage.py",)):
        (tmp_path / "site.json").write_text(json.dumps(site))
        (tmp_path / "work").write_text(work)
        command = [
            sys.executable,
            *program,
            "simulate",
            tmp_path / "site.json",
            kind,
            tmp_path / "work",
            "--json",
            *options,
        ]
        return subprocess.run(command, cwd=PROJECT, env=real_site, capture_output=True, text=True, timeout=300)

    return run


def test_a_simulation_reports_what_can_be_worked_out_by_hand(simulate):
    site = empties(1)
    site["devices"][0] |= {"speed": 2, "handling_s": 3}
    moves = [{"at": 100, "ref": end, "type": "move", "container_code": "C1", "end_point": end} for end in ("B1", "A1")]
    result = json.loads(simulate(site, "--tasks", "\n".join(map(json.dumps, moves))).stdout)
    # 11 m empty and 10 m loaded take 10.5 s, and the way back 5 s. Each move has 6 s of handling.
    expected = {"empty_travel_m": 11, "loaded_travel_m": 20, "makespan_s": 127.5, "task_time_mean_s": 22}
    expected |= {"task_time_p99_s": 27.5, "tasks_completed": 2, "tasks_unfinished": 0, "violations": []}
    assert {name: result[name] for name in expected} == expected


def test_due_times_release_times_and_cut_offs_are_on_the_files_clock(simulate):
    rows = (
        "order_id,sku,qty,created_at,due_at,release_at,group\n"
        "IN-TIME,TEA,1,2020-03-01 08:00,2020-03-01 08:10,,\n"
        "TOO-TIGHT,TEA,1,2020-03-01 08:00,2020-03-01 08:00:01,,\n"
        "MISSES-TRUCK,TEA,1,2020-03-01 08:00,,2020-03-01 13:59:59,DHL\n"
    )
    site = hall([lot("TEA", 9)]) | {"order_groups": [{"group": "DHL", "cut_off": "14:00"}]}
    result = json.loads(simulate(site, "--orders", rows).stdout)
    assert (result["orders_completed"], result["orders_late"], result["makespan_s"] // 3600) == (3, 2, 6)


def test_orders_arrive_at_their_times_and_a_simulation_ends_with_some_short(simulate):
    rows = (
        "order_id,sku,qty,created_at\nA,TEA,2,2026-03-01 08:00\nB,TEA,9,2026-03-02 08:00\nC,TEA,-1,2026-03-01 09:00\n"
    )
    result = json.loads(simulate(hall([lot("TEA", 5)]), "--orders", rows).stdout)
    counts = [result[name] for name in ("orders_completed", "orders_short", "orders_rejected", "units_picked")]
    assert (counts, result["makespan_s"]) == ([1, 1, 1, 5], 86_400 + 11 + 2 + 11)


WITH_A_PICKER_WHO_TAKES_NOTHING = """
import os, django
os.environ["DJANGO_SETTINGS_MODULE"] = "wes_site.simulator.settings"
django.setup()
from wes_site.cli import main
from wes_site.simulator.floor import SimulatedFloor as Floor
Floor._work_at_station = lambda floor, machine, pick: floor._end(machine, pick, "finished", qty=pick["qty"])
main()
"""


def test_a_violation_is_listed_and_makes_the_command_fail(simulate):
    program = ("-c", WITH_A_PICKER_WHO_TAKES_NOTHING)
    done = simulate(hall([lot("TEA", 5)]), "--orders", "order_id,sku,qty\nA,TEA,2\n", program=program)
    assert (done.returncode, "Violations found" in done.stderr) == (1, True)
    assert "order A got nothing, but is credited with 2 TEA" in json.loads(done.stdout)["violations"]


def test_a_bad_task_line_is_named(simulate):
    done = simulate(empties(1), "--tasks", '\n{"ref": "a", "type": "move", "container_code": "C9", "end_point": "B1"}')
    assert (done.returncode, done.stdout, "Line 2: There is no container C9" in done.stderr) == (1, "", True)


def test_the_demo_completes_orders_and_ctrl_c_stops_every_process(real_site):
    command = [sys.executable, "manage.py", "demo", "--port", str(free_port())]
    with subprocess.Popen(
        command, cwd=PROJECT, env=real_site, stdout=subprocess.PIPE, text=True, process_group=0
    ) as demo:
        try:
            greeting = "".join(demo.stdout.readline() for _ in range(9))
            address, token = (re.search(rf"{label}: +(\S+)", greeting)[1] for label in ("Address", "API token"))
            api = httpx.Client(
                base_url=f"{address}api/v1", headers={"Authorization": f"Bearer {token}"}, trust_env=False
            )
            eventually(lambda: api.get("/orders?status=COMPLETED").json()["results"], seconds=180)
            family = descendants(demo.pid)
        finally:
            os.killpg(demo.pid, signal.SIGINT)
        assert demo.wait(60) == 0
    eventually(lambda: not any(map(is_running, family)))
