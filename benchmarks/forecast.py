"""How long a forecast takes, and how far off it is, against a real `serve`.

    python -m benchmarks.forecast speed [--lines 2000]
    python -m benchmarks.forecast error [--lines 600] [--slower]

For `error`, a floor that shares no code with the simulator plays a shift of a few minutes in real time.
"""

import argparse
import json
import os
import queue
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from random import Random
from typing import Any

import django

from benchmarks.stations import Orders, parcels, site_for

Record = dict[str, Any]

LINES_PER_ORDER, COLUMNS = 1.8, 20
SLOWER, VARIES_BY = 1.3, 0.25
MARKS = {0.25: "a quarter", 0.5: "a half", 0.75: "three quarters"}


def make_site(orders: Orders, vehicles: int, faster: float) -> Record:
    """Racks in rows, and four stations. Vehicles drive 1.2 m/s and lift in 5 s, and a pick takes 8 s."""
    site = site_for(orders, seed=1)
    racks = [place for place in site["locations"] if place["code"].startswith("A")]
    for n, place in enumerate(racks):
        place |= {"x": 2 * (n % COLUMNS), "y": 3 * (n // COLUMNS)}
    homes = [{"code": f"P{n}", "kind": "parking", "x": n, "y": -2} for n in range(vehicles)]
    site["locations"] = [*racks, *homes, *(place for place in site["locations"] if place["kind"] == "station")]
    body = {"type": "agv", "controller": "wcs", "speed": 1.2 * faster, "handling_s": 5 / faster}
    site["devices"] = [
        *(one | {"handling_s": 8 / faster} for one in site["devices"] if one["type"] == "handheld"),
        *(body | {"code": f"V{n}", "location": home["code"]} for n, home in enumerate(homes)),
    ]
    return site


class Floor:
    """A thread for each command, which sleeps for as long as the device would take."""

    def __init__(self, site: Record, is_slower: bool) -> None:
        self.points = {one["code"]: (one["x"], one["y"]) for one in site["locations"]}
        self.devices = {one["code"]: dict(one) for one in site["devices"]}
        self.is_slower, self.seen, self.reports = is_slower, set[str](), queue.SimpleQueue[Record]()
        floor = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                for command in json.loads(self.rfile.read(int(self.headers["Content-Length"])))["commands"]:
                    if command["msg_id"] not in floor.seen:
                        floor.seen.add(command["msg_id"])
                        threading.Thread(target=floor.perform, args=[command], daemon=True).start()
                self.send_response(204)
                self.end_headers()

            def log_message(self, *args: Any) -> None:
                pass

        self.listener = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        site["controllers"] = [{"code": "wcs", "url": f"http://127.0.0.1:{self.listener.server_port}"}]
        threading.Thread(target=self.listener.serve_forever, daemon=True).start()

    def perform(self, command: Record) -> None:
        device = self.devices[command["device_code"]]
        factor = (
            SLOWER * Random(command["msg_id"]).lognormvariate(-(VARIES_BY**2) / 2, VARIES_BY) if self.is_slower else 1
        )

        def work(kind: str, place: str | None = None, **more: Any) -> None:
            ends = zip(self.points[device["location"]], self.points[place], strict=True) if place else ()
            time.sleep(factor * (sum(abs(a - b) for a, b in ends) / device.get("speed", 1) + device["handling_s"]))
            device["location"] = place
            self.reports.put({"device_code": device["code"], "msg_id": command["msg_id"], "type": kind} | more)

        self.reports.put({"device_code": device["code"], "msg_id": command["msg_id"], "type": "started"})
        if command["action"] == "PICK":
            work("finished", qty=command["qty"])
        else:
            work("loaded", command["start_point"])
            work("finished", command["end_point"])

    def keep_reporting(self, server: Any) -> None:
        beat_at = 0.0
        while not server.stopping.is_set():
            reports = []
            with suppress(queue.Empty):
                reports.append(self.reports.get(timeout=0.5))
                while True:
                    reports.append(self.reports.get_nowait())
            if time.monotonic() > beat_at:
                beat_at = time.monotonic() + 1
                reports += [{"device_code": code, "type": "heartbeat"} for code in self.devices]
            if reports and not server.stopping.is_set():
                server.post("/reports", {"reports": reports})


@contextmanager
def paused_site(lines: int, vehicles: int, faster: float, is_slower: bool = False) -> Iterator[Any]:
    from tests.support.server import Server

    orders = parcels(round(lines / LINES_PER_ORDER), seed=1)
    floor = Floor(site := make_site(orders, vehicles, faster), is_slower)
    with tempfile.TemporaryDirectory() as folder:
        server = Server(Path(folder))
        reporter = threading.Thread(target=floor.keep_reporting, args=[server])
        try:
            server.manage("migrate")
            server.tokens = {
                "supervisor": server.manage("create_token", "bench", "--role", "supervisor").stdout.strip()
            }
            server.load(site)
            server.start().post("/site/pause")
            reporter.start()
            for key, own in orders.items():
                server.post("/orders", {"order_id": key, "lines": [{"sku": sku, "qty": qty} for sku, qty in own]})
            print(f"{len(orders)} orders, {sum(map(len, orders.values()))} lines, {vehicles} vehicles")
            yield server
        finally:
            server.stopping.set()
            if reporter.is_alive():
                reporter.join()
            server.remove()


def answer_to(server: Any, key: str) -> Record:
    while (forecast := server.get(f"/forecasts/{key}"))["status"] == "RUNNING":
        time.sleep(0.25)
    if not forecast["finish_at"] or forecast["orders_unfinished"]:
        raise SystemExit(f"The forecast did not reach the end: {forecast}")
    return dict(forecast)


def seconds(start: str, end: str) -> float:
    return (datetime.fromisoformat(end) - datetime.fromisoformat(start)).total_seconds()


def speed(lines: int) -> None:
    with paused_site(lines, vehicles=40, faster=1) as server:
        began = time.perf_counter()
        forecast = answer_to(server, server.post("/forecasts")["forecast_id"])
        work_min = seconds(forecast["taken_at"], forecast["finish_at"]) / 60
        print(f"Asked to answered: {time.perf_counter() - began:.1f} s, for {work_min:.0f} minutes of work")


def error(lines: int, is_slower: bool) -> None:
    """A mark is a share of the orders, since the shift's length is not known beforehand."""
    with paused_site(lines, vehicles=10, faster=12, is_slower=is_slower) as server:
        server.post("/site/resume")
        orders = len(server.all("/orders"))
        asked, done, after = dict[str, str](), 0, 0
        while done < orders:
            time.sleep(0.5)
            for event in server.all(f"/events?type=order.completed&after={after}"):
                done, after = done + 1, event["seq"]
            for share, name in MARKS.items():
                if done >= share * orders and name not in asked:
                    asked[name] = server.post("/forecasts")["forecast_id"]
        while not all(ends := [task["finished_at"] for task in server.all("/tasks")]):
            time.sleep(1)
        for name, key in asked.items():
            forecast = answer_to(server, key)
            foreseen_s, took_s = (seconds(forecast["taken_at"], end) for end in (forecast["finish_at"], max(ends)))
            print(f"At {name}: {foreseen_s:.1f} s foreseen, {took_s:.1f} s taken, {foreseen_s / took_s - 1:+.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=["speed", "error"])
    parser.add_argument("--lines", type=int)
    parser.add_argument(
        "--slower", action="store_true", help="devices take 30%% longer than the site file says, and vary"
    )
    options = parser.parse_args()
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    if options.measure == "speed":
        speed(options.lines or 2000)
    else:
        error(options.lines or 600, options.slower)
    print(f"Load average: {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
