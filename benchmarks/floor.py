"""What the live floor costs the server and the browser, with 500 vehicles, 10,000 locations and 1,000,000 tasks."""

import argparse
import os
import shutil
import statistics
import tempfile
import threading
import time
from collections.abc import Callable
from datetime import datetime, timedelta
from itertools import count, product
from pathlib import Path
from typing import Any

import django

WIDTH, DEPTH, VEHICLES = 125, 80, 500
STORED_OVER = timedelta(days=7)  # After that, tasks are archived.
REFRESHES = 60

# Milliseconds between frames and in the map's drawing, for five seconds, as the view stays or is dragged about.
FRAMES = """async (drags) => {
    const { map } = await import("/static/dashboard/dashboard.js");
    const gaps = [], draws = [], draw = map.draw;
    map.draw = (time) => {
        const began = performance.now();
        draw.call(map, time);
        draws.push(performance.now() - began);
    };
    for (let last = await new Promise(requestAnimationFrame), end = last + 5000; last < end;) {
        if (drags) map.camera.pan(3 * Math.cos(last / 200), 0);
        const now = await new Promise(requestAnimationFrame);
        gaps.push(now - last);
        last = now;
    }
    delete map.draw;
    return [gaps, draws];
}"""


def big_site() -> dict[str, Any]:
    """Every third row is an aisle, and so are the two outer columns."""
    cells = {(x, y): f"L{x}-{y}" for x, y in product(range(WIDTH), range(DEPTH))}
    lanes = {(x, y) for x, y in cells if y % 3 == 1 or x in (0, WIDTH - 1)}
    slots = [cell for cell in cells if cell not in lanes]
    paths = [((x, y), beside) for x, y in sorted(lanes) for beside in ((x + 1, y), (x, y + 1)) if beside in lanes]
    paths += [((x, y), (x, y // 3 * 3 + 1)) for x, y in slots]
    starts = sorted(lanes)[:: len(lanes) // VEHICLES][:VEHICLES]
    return {
        "controllers": [{"code": "wcs", "url": "http://127.0.0.1:9/"}],  # Nothing is sent there.
        "locations": [
            {"code": code, "kind": "waypoint" if cell in lanes else "storage", "x": cell[0], "y": cell[1]}
            for cell, code in cells.items()
        ],
        "paths": [{"from": cells[start], "to": cells[end]} for start, end in paths],
        "devices": [
            {"code": f"V{n}", "type": "agv", "controller": "wcs", "location": cells[cell]}
            for n, cell in enumerate(starts)
        ],
        "containers": [{"code": f"C{n}", "location": cells[cell]} for n, cell in enumerate(slots) if n % 5],
    }


def heartbeats(site: dict[str, Any], second: float) -> list[dict[str, Any]]:
    homes = [(one["code"], *map(int, one["location"][1:].split("-"))) for one in site["devices"]]
    return [{"device_code": code, "type": "heartbeat", "x": (x + second) % WIDTH, "y": y} for code, x, y in homes]


def store_history(tasks: int) -> None:
    """Completed tasks at an even rate. Those that the charts may look at have their command too."""
    from django.db import connection, transaction

    from dispatch.models import Command, Task
    from wes_core import clock, ids
    from wes_core.db import bulk

    last = clock.now() - timedelta(minutes=2)
    for first in range(0, tasks, 20_000):
        times = [last - STORED_OVER * (n / tasks) for n in range(first, min(tasks, first + 20_000))]
        spans: list[tuple[dict[str, Any], datetime]] = [
            ({"id": ids.first_at(at), "created_at": at}, at + timedelta(seconds=60)) for at in times
        ]
        done = {"type": 30, "container_id": "C1", "status": "COMPLETED"}
        trip = {"action": "MOVE", "device_id": "V0", "message": {}, "outcome": "finished"}
        with transaction.atomic():
            bulk.insert([Task(**span, **done, finished_at=end) for span, end in spans])
            if last - times[0] < timedelta(days=2):
                bulk.insert([Command(**span, **trip, task_id=span["id"], ended_at=end) for span, end in spans])
    if connection.vendor == "postgresql":
        connection.cursor().execute("ANALYZE")


def cpu_ms(work: Callable[[], Any]) -> tuple[float, Any]:
    began = time.thread_time()
    result = work()
    return (time.thread_time() - began) * 1000, result


def measure_server(site: dict[str, Any], tasks: int) -> None:
    from django.db import connection

    from dispatch.fleet import reports
    from tests.support.plant import Plant
    from wes_core import clock
    from wes_site.dashboard.floor.consumers import REFRESH_S, Feed

    database = connection.settings_dict["NAME"]
    connection.creation.create_test_db(verbosity=0, serialize=False)
    try:
        with clock.virtual(clock.now()) as virtual:
            plant = Plant(site, virtual)
            store_history(tasks)
            taken = {one["location"] for one in site["containers"]}
            free = [one["code"] for one in site["locations"] if one["kind"] == "storage" and one["code"] not in taken]
            moves = zip(site["containers"][::9], reversed(free), range(VEHICLES), strict=False)
            bodies = [
                {"ref": f"r{n}", "type": "move", "container_code": one["code"], "end_point": end}
                for one, end, n in moves
            ]
            plant.post("/tasks", bodies)
            reports.receive(heartbeats(site, 0))
            while plant.engine.run_pass():
                pass
            sent: dict[str, Any] = {}
            feed, costs, sizes, is_warm = Feed(), [], [], False
            for period in count():
                virtual.time += timedelta(seconds=REFRESH_S)
                reports.receive(heartbeats(site, period * REFRESH_S))
                cost, (message, sent) = cpu_ms(lambda: feed.message(period, sent))  # noqa: B023
                costs.append(cost)
                sizes.append(len(message))
                if not is_warm and "history" in sent and '"routes"' not in message:
                    print(f"Catching up: {len(costs)} refreshes, {sum(costs):.0f} ms of CPU, most {max(costs):.0f} ms")
                    costs, sizes, is_warm = [], [], True
                if is_warm and len(costs) == REFRESHES:
                    break
            busy = sum(condition == "working" for condition, _load in sent["devices"].values())
            print(f"A refresh with {busy} vehicles at work: mean {statistics.mean(costs):.1f} ms of CPU")
            whole = len(feed.message(period, {})[0])
            print(f"Whole state {whole / 1000:.0f} kB, then {statistics.median(sizes) / 1000:.0f} kB a refresh")
    finally:
        connection.creation.destroy_test_db(database, verbosity=0)


def measure_browser(site: dict[str, Any], folder: Path) -> None:
    from playwright.sync_api import sync_playwright

    from tests.support.browser import log_in
    from tests.support.server import PASSWORD, Installation, Server

    for name in ("template", "site"):
        (folder / name).mkdir()
    template = Installation(folder / "template")
    template.manage("migrate")
    who = ("--username=admin", "--email=a@example.com")
    template.manage("createsuperuser", "--no-input", *who, DJANGO_SUPERUSER_PASSWORD=PASSWORD)
    template.tokens = {"supervisor": template.manage("create_token", "bench", "--role", "supervisor").stdout.strip()}
    server = Server(folder / "site", template)

    def drive() -> None:
        while not server.stopping.wait(1):
            server.post("/reports", {"reports": heartbeats(site, time.monotonic())})

    driver = threading.Thread(target=drive)
    try:
        server.load(site)
        server.start()
        driver.start()
        with sync_playwright() as playwright:
            program = shutil.which("chromium") or playwright.chromium.executable_path
            browser = playwright.chromium.launch(executable_path=program, args=["--no-proxy-server"])
            page = browser.new_page(viewport={"width": 1440, "height": 900})
            log_in(page, server.address)
            page.locator("#devices li:first-child", has_text="idle").wait_for()
            page.wait_for_timeout(3000)
            for name, drags in (("Watching", False), ("Dragging", True)):
                gaps, draws = page.evaluate(FRAMES, drags)
                rate, draw_ms = 1000 / statistics.mean(gaps), statistics.median(draws)
                print(f"{name} the whole level: {rate:.0f} frames/s, median {draw_ms:.1f} ms of script a frame")
    finally:
        server.stopping.set()
        if driver.is_alive():
            driver.join()
        server.remove()
        template.remove()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=1_000_000)
    parser.add_argument("--only", choices=["server", "browser"])
    options = parser.parse_args()
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    from django.test.utils import setup_test_environment

    setup_test_environment()
    if options.only != "browser":
        measure_server(big_site(), options.tasks)
    if options.only != "server":
        with tempfile.TemporaryDirectory() as folder:
            measure_browser(big_site(), Path(folder))
    print(f"Load average: {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
