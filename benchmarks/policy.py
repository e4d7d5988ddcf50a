"""`matching` beside `weighted` in `simulate`, and beside plain nearest-first, on tasks that arrive at random.

    python -m benchmarks.policy FLOOR [--vehicles 20] [--tasks 700] [--loads 0.7 0.9] [--to storage] [--handling 10]

FLOOR is a site file with slots and exits, or a League of Robot Runners map (S a slot, E an exit, . open floor).
At a load of 1, vehicles that took each task in turn from wherever they stood would be busy all the time.
"""

import argparse
import json
import math
import os
import resource
import subprocess
import sys
import tempfile
from collections import deque
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Any, NamedTuple

from warehouse.layout import Layout, Link, Place

Site = dict[str, Any]

MANAGE = Path(__file__).parent.parent / "manage.py"
KINDS = {"S": "storage", "E": "exit", ".": "waypoint"}
MAP_HEADER_LINES, SAMPLES, ROOMY = 4, 500, 1000


class Trip(NamedTuple):
    at: float
    start: str
    end: str


def site_from_map(text: str, vehicles: int, random: Random) -> Site:
    rows = text.splitlines()[MAP_HEADER_LINES:]
    cells = {(x, y): KINDS[mark] for y, row in enumerate(rows) for x, mark in enumerate(row) if mark in KINDS}
    homes = random.sample([cell for cell, kind in cells.items() if kind == "waypoint"], vehicles)
    ways = ((x, y, x + dx, y + dy) for x, y in cells for dx, dy in ((1, 0), (0, 1)) if (x + dx, y + dy) in cells)
    return {
        "locations": [{"code": f"{x}-{y}", "kind": kind, "x": x, "y": y} for (x, y), kind in cells.items()],
        "paths": [{"from": f"{x}-{y}", "to": f"{to_x}-{to_y}"} for x, y, to_x, to_y in ways],
        "controllers": [{"code": "wcs", "url": "http://simulator"}],
        "devices": [
            {"code": f"AGV-{n:03}", "type": "agv", "controller": "wcs", "location": f"{x}-{y}"}
            for n, (x, y) in enumerate(homes, 1)
        ],
    }


def codes_of(site: Site, kind: str) -> list[str]:
    return [place["code"] for place in site["locations"] if place["kind"] == kind]


def layout_of(site: Site) -> Layout:
    places = (Place(one["code"], one["kind"], one["x"], one["y"], one.get("level", 0)) for one in site["locations"])
    links = (
        Link(one["from"], one["to"], one.get("one_way", False), one.get("length")) for one in site.get("paths", [])
    )
    return Layout(places, links)


def vehicles_of(site: Site) -> list[dict[str, Any]]:
    return [{"speed": 1, "handling_s": 0} | device for device in site["devices"] if device["type"] == "agv"]


def tasks_per_second(site: Site, ends: list[str], random: Random) -> float:
    """At a load of 1."""
    floor, slots = layout_of(site), codes_of(site, "storage")
    trips = ((random.choice(ends), random.choice(slots), random.choice(ends)) for _ in range(SAMPLES))
    metres = fmean(floor.distance(origin, slot) + floor.approach(slot, end) for origin, slot, end in trips)
    return sum(1 / (metres / one["speed"] + 2 * one["handling_s"]) for one in vehicles_of(site))


def stream(site: Site, ends: list[str], count: int, rate: float, random: Random) -> list[Trip]:
    slots, at, trips = codes_of(site, "storage"), 0.0, []
    for start in [random.choice(slots) for _ in range(count)]:
        at += random.expovariate(rate)
        trips.append(Trip(round(at, 1), start, random.choice([end for end in ends if end != start])))
    return trips


def nearest_first(site: Site, trips: list[Trip]) -> dict[str, Any]:
    """Whenever a vehicle is idle and a task waits, the nearest such pair sets out. It shares no code with dispatch."""
    floor, fleet, to_come = layout_of(site), vehicles_of(site), deque(trips)
    places, free_at = [one["location"] for one in fleet], [0.0] * len(fleet)
    waiting: list[Trip] = []
    now, empty_m, times = 0.0, 0.0, []
    while to_come or waiting:
        now = min([to_come[0].at if to_come else math.inf, *(at for at in free_at if at > now)])
        while to_come and to_come[0].at <= now:
            waiting.append(to_come.popleft())
        while waiting and (idle := [n for n, at in enumerate(free_at) if at <= now]):
            metres, trip, n = min((floor.approach(places[n], trip.start), trip, n) for n in idle for trip in waiting)
            driving_s = (metres + floor.approach(trip.start, trip.end)) / fleet[n]["speed"]
            places[n], free_at[n] = trip.end, now + driving_s + 2 * fleet[n]["handling_s"]
            waiting.remove(trip)
            times.append(free_at[n] - trip.at)
            empty_m += metres
    p99_s = sorted(times)[math.ceil(0.99 * len(times)) - 1]
    return {"policy": "nearest", "empty_travel_m": empty_m, "task_time_mean_s": fmean(times), "task_time_p99_s": p99_s}


def simulate(site: Site, trips: list[Trip], policies: str) -> list[dict[str, Any]]:
    """Each task has a container of its own, so the slots and exits are made roomy."""
    site = site | {
        "locations": [one | {"capacity": ROOMY} if one["kind"] in KINDS.values() else one for one in site["locations"]],
        "containers": [{"code": f"BENCH-{n}", "location": trip.start} for n, trip in enumerate(trips)],
    }
    tasks = [
        {"ref": str(n), "type": "move", "container_code": f"BENCH-{n}", "end_point": trip.end, "at": trip.at}
        for n, trip in enumerate(trips)
    ]
    with tempfile.TemporaryDirectory() as folder:
        site_file, task_file = Path(folder, "site.json"), Path(folder, "tasks.jsonl")
        site_file.write_text(json.dumps(site))
        task_file.write_text("\n".join(map(json.dumps, tasks)))
        command: list[Any] = [sys.executable, MANAGE, "simulate", site_file, "--tasks", task_file, "--policy", policies]
        result = json.loads(subprocess.check_output([*command, "--json", "--verbosity=0"]))
    runs: list[dict[str, Any]] = result.get("runs") or [result | {"policy": policies}]
    if any(run["tasks_completed"] != len(trips) or run["violations"] for run in runs):
        sys.exit(f"A run went wrong: {runs}")
    return runs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("floor", type=Path)
    parser.add_argument("--vehicles", type=int, default=20, help="on a map; a site file brings its own")
    parser.add_argument("--tasks", type=int, default=700)
    parser.add_argument("--loads", type=float, nargs="+", default=[0.7, 0.9])
    parser.add_argument("--to", choices=["exit", "storage"], default="exit", help="where the tasks end")
    parser.add_argument("--handling", type=float, help="seconds for each pick-up and each drop")
    parser.add_argument("--policy", default="matching,weighted")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    text, random = options.floor.read_text(encoding="utf-8-sig"), Random(options.seed)
    site = site_from_map(text, options.vehicles, random) if options.floor.suffix == ".map" else json.loads(text)
    if options.handling is not None:
        site["devices"] = [device | {"handling_s": options.handling} for device in site["devices"]]
    full_rate = tasks_per_second(site, ends := codes_of(site, options.to), random)
    print(f"{'Load':<6}{'Policy':<10}{'Empty m':>10}{'Mean s':>9}{'p99 s':>9}{'Empty, against the last':>26}")
    for load in options.loads:
        trips = stream(site, ends, options.tasks, load * full_rate, Random(options.seed))
        runs = [nearest_first(site, trips), *simulate(site, trips, options.policy)]
        for run in runs:
            change = run["empty_travel_m"] / runs[-1]["empty_travel_m"] - 1
            figures = f"{run['empty_travel_m']:>10,.0f}{run['task_time_mean_s']:>9.1f}{run['task_time_p99_s']:>9.1f}"
            print(f"{load:<6.0%}{run['policy']:<10}{figures}{change:>+26.1%}", flush=True)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"Peak memory of simulate: {used.ru_maxrss / 1024:.0f} MB. CPU: {used.ru_utime + used.ru_stime:.0f} s")
    print(f"Load average: {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
