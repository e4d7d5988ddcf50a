"""What traffic costs in `simulate`: a backlog with steered vehicles, and with ones that drive through each other.

    python -m benchmarks.traffic MAP [--vehicles 20 60 120] [--tasks N] [--seeds 1 2 3] [--steered-only]

MAP is a League of Robot Runners map. A container stands in each of N slots, by default in all, and each is due at a
random exit at once. Vehicles drive 1 m/s, have a radius of 0.4 m, and start anywhere on the open floor.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from random import Random
from statistics import median
from typing import Any

from benchmarks.policy import MANAGE, ROOMY, Site, codes_of, site_from_map

STEERED = {"manufacturer": "simulated", "radius": 0.4}


def backlog(floor: str, vehicles: int, count: int | None, seed: int) -> tuple[Site, list[dict[str, Any]]]:
    site = site_from_map(floor, vehicles, random := Random(seed))
    slots, exits = codes_of(site, "storage"), codes_of(site, "exit")
    site["locations"] = [one | {"capacity": ROOMY} if one["kind"] == "exit" else one for one in site["locations"]]
    site["containers"] = [
        {"code": f"P{n}", "location": at} for n, at in enumerate(random.sample(slots, count or len(slots)))
    ]
    about = ({"ref": one["code"], "container_code": one["code"]} for one in site["containers"])
    return site, [one | {"type": "outbound", "end_point": random.choice(exits), "at": 0} for one in about]


def steered(site: Site, url: str = "mqtt://simulator") -> Site:
    broker = {"code": "wcs", "protocol": "vda5050", "url": url}
    return site | {"timezone": "UTC", "controllers": [broker], "devices": [one | STEERED for one in site["devices"]]}


def simulate(site: Site, tasks: list[dict[str, Any]]) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        site_file, task_file, began = Path(folder, "site.json"), Path(folder, "tasks.jsonl"), time.monotonic()
        site_file.write_text(json.dumps(site))
        task_file.write_text("\n".join(map(json.dumps, tasks)))
        command: list[Any] = [sys.executable, MANAGE, "simulate", site_file, "--tasks", task_file, "--json", "-v0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            assert process.stdout
            result, used = json.load(process.stdout), os.wait4(process.pid, 0)[2]
    if result["tasks_completed"] != len(tasks) or result["violations"]:
        sys.exit(f"A run went wrong: {result}")
    return dict(result, took_s=time.monotonic() - began, cpu_s=used.ru_utime + used.ru_stime, mb=used.ru_maxrss / 1024)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("floor", type=Path)
    parser.add_argument("--vehicles", type=int, nargs="+", default=[20, 60, 120])
    parser.add_argument("--tasks", type=int)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--steered-only", action="store_true")
    options = parser.parse_args()
    for vehicles in options.vehicles:
        ratios = []
        for seed in options.seeds:
            site, tasks = backlog(options.floor.read_text(encoding="utf-8-sig"), vehicles, options.tasks, seed)
            run = simulate(steered(site), tasks)
            figures = "{makespan_s:.0f} s simulated in {took_s:.0f} s, with {cpu_s:.0f} s of CPU and {mb:.0f} MB"
            print(f"{vehicles} vehicles, seed {seed}: {figures.format(**run)}", flush=True)
            if not options.steered_only:
                ratios.append(run["makespan_s"] / simulate(site, tasks)["makespan_s"])
        if ratios:
            each = ", ".join(f"{ratio:.2f}" for ratio in ratios)
            print(f"{vehicles} vehicles: with traffic {median(ratios):.2f} times as long ({each})", flush=True)


if __name__ == "__main__":
    main()
