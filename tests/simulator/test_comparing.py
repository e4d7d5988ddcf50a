import json
import subprocess
import sys

import pytest

from tests.support.server import PROJECT
from tests.support.sites import empties, hall, lot, tower
from tests.support.tracks import track
from warehouse.layout import layout_of
from wes_core.errors import BadInput
from wes_site.setup.site.loading import load_site
from wes_site.simulator.comparing.rules import Trial, placed_apart, resized, target_of, vehicles_needed

WORK = "<b>day.jsonl"


def simulate(folder, *options):
    command = [sys.executable, PROJECT / "manage.py", "simulate", "site.json", "--tasks", WORK, *options]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("comparing")
    (folder / "site.json").write_text(json.dumps(empties(6, vehicles=(0, 5))))
    moves = [{"ref": str(n), "type": "move", "container_code": f"C{n}", "end_point": f"B{n}"} for n in range(1, 7)]
    (folder / WORK).write_text("\n".join(map(json.dumps, moves)))
    return folder


@pytest.fixture(scope="module")
def compared(folder):
    options = "--policy=matching,weighted", "--vehicles=6,1,2", "--target-p99=100", "--report=report.html", "--json"
    return json.loads(simulate(folder, *options).stdout)


def test_each_policy_is_run_with_each_fleet(compared):
    runs = [(run["policy"], run["vehicles"], run["tasks_completed"]) for run in compared["runs"]]
    assert runs == [(policy, size, 6) for policy in ("matching", "weighted") for size in (1, 2, 6)]
    one, two, six = (run["makespan_s"] for run in compared["runs"][:3])
    assert one > two > six
    assert compared["vehicles_needed"] == {"matching": 2, "weighted": 2}


def test_a_run_in_a_comparison_is_the_same_as_on_its_own(folder, compared):
    alone = json.loads(simulate(folder, "--policy=weighted", "--json").stdout)
    assert compared["runs"][4] == {"policy": "weighted", "vehicles": 2} | alone


def test_the_report_draws_its_charts_from_the_one_file(folder, compared, page):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((folder / "report.html").as_uri())
    drawn = page.evaluate("Object.values(Chart.instances).map((chart) => chart.data.datasets[0].data.map((p) => p.y))")
    assert (len(requests), len(drawn)) == (1, 7)
    assert drawn[2] == [run["makespan_s"] for run in compared["runs"][:3]]
    assert (drawn[5][0], drawn[5][-1]) == (6, 0)
    assert "With matching, 2 vehicles are the smallest fleet" in page.inner_text("body")
    assert WORK in page.inner_text("body")


@pytest.mark.parametrize(
    ("option", "told"),
    [
        ("--policy=matching,psychic", "policies are"),
        ("--vehicles=0", "from 1 to"),
        (f"--report={WORK}", "Nothing can be written"),
    ],
)
def test_a_bad_option_is_refused_before_any_run(folder, option, told):
    done = simulate(folder, option)
    assert (bool(done.returncode), done.stdout, told in done.stderr) == (True, "", True)


@pytest.mark.parametrize(("size", "homes"), [(2, {"PARK1": 1, "PARK-UP": 1}), (6, {"PARK1": 4, "PARK-UP": 2})])
def test_each_level_keeps_its_share_of_a_resized_fleet(size, homes):
    devices = [device | {"home_id": device.get("location")} for device in tower([])["devices"]]
    devices.insert(1, devices[0] | {"code": "EXTRA-0001"})
    after = resized(devices, size, {"PARK-UP": 1})
    assert {home: sum(device["home_id"] == home for device in after) for home in homes} == homes
    assert len({device["code"] for device in after}) == len(after) == size + 3


def test_a_fleet_that_leaves_work_undone_is_never_enough():
    def run(policy, vehicles, p99_s, unfinished=0):
        return Trial(
            policy, vehicles, {"task_time_p99_s": p99_s, "tasks_unfinished": unfinished, "violations": []}, 0, []
        )

    runs = [run("a", 1, 10, unfinished=5), run("a", 2, 120), run("a", 3, 100), run("b", 3, 130)]
    assert vehicles_needed(runs, target_of(runs, None, False, False)) == {"a": 2, "b": None}


def test_added_steered_vehicles_get_nodes_and_serial_numbers_of_their_own(db):
    site = track("P", P=(0, 2), Q=(4, 2), R=(4, 2.5))
    site["devices"][0]["serial_number"] = "7"
    sections = load_site(site)

    def grown(size):
        devices = resized(sections["devices"], size, {})
        return placed_apart(devices, {one["code"] for one in devices[1:]}, layout_of(sections))

    assert [one["home_id"] for one in grown(3)] == ["P", "Q", "N0"]
    assert len({one["serial_number"] for one in grown(3)}) == 3
    with pytest.raises(BadInput, match="no free node"):
        grown(11)


@pytest.mark.parametrize(
    ("asked", "has_due_times", "needed"), [(None, False, 10), (None, True, 4), (50, False, 40), (50, True, 40)]
)
def test_orders_are_judged_by_due_times_or_lead_time_unless_a_task_time_is_asked_for(asked, has_due_times, needed):
    names = "orders_late", "order_time_p99_s", "task_time_p99_s", "tasks_unfinished", "violations"
    results = {2: (9, 4000, 300), 4: (1, 3683, 200), 10: (1, 1052, 90), 40: (1, 654, 40)}
    runs = [Trial("a", size, dict(zip(names, (*own, 0, []), strict=True)), 0, []) for size, own in results.items()]
    assert vehicles_needed(runs, target_of(runs, asked, True, has_due_times)) == {"a": needed}


def test_orders_and_tasks_share_the_fleet_and_the_containers(tmp_path):
    (tmp_path / "site.json").write_text(json.dumps(hall([lot("TEA", 9)], [])))
    (tmp_path / "day.csv").write_text("order_id,sku,qty\nSO-1,TEA,1\nSO-2,TEA,2\nSO-2,NONE,1\n")
    moves = [{"at": 5, "ref": f"t{n}", "type": "move", "container_code": f"C{n}", "end_point": f"B{n}"} for n in (1, 2)]
    (tmp_path / WORK).write_text("\n".join(map(json.dumps, moves)))
    result = json.loads(simulate(tmp_path, "--orders=day.csv", "--vehicles=1,3", "--json").stdout)
    assert [(run["units_picked"], run["tasks_completed"], run["violations"]) for run in result["runs"]] == [
        (3, 3, [])
    ] * 2
    assert (result["judged_by"], result["vehicles_needed"]) == ("order_time_p99_s", {"matching": 1})
    assert result["runs"][0]["order_time_p99_s"] == 11 + 11 + 2 * 2  # Two drives and two picks.
    assert [result["runs"][0][name] for name in ("orders_shipped", "lines_per_visit", "on_time_share")] == [1, 2, None]
