"""The put wall: rack visits against first come, a pass with a long pool, and the wait for the next instruction."""

import argparse
import csv
import json
import math
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict, deque
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import django

RACKS, STATIONS, SLOTS, SKUS = 300, 4, 12, 1200
Orders = dict[str, list[tuple[str, int]]]


def parcels(count: int, seed: int) -> Orders:
    """Of one to three lines. A few SKUs are asked for far more often than the rest."""
    rng, weights = random.Random(seed), [1 / (rank + 30) for rank in range(SKUS)]
    sizes = (rng.choice((1, 1, 2, 2, 3)) for _ in range(count))
    return {f"P{n}": [(f"S{k}", 1) for k in rng.choices(range(SKUS), weights, k=size)] for n, size in enumerate(sizes)}


def site_for(orders: Orders, seed: int) -> dict[str, Any]:
    """Every SKU stands in two racks, equally old, and either holds enough."""
    from tests.support.sites import hall, lot

    rng, demand, racks = random.Random(seed), Counter[str](), list[list[Any]]([] for _ in range(RACKS))
    for lines in orders.values():
        for sku, qty in lines:
            demand[sku] += qty
    for sku, qty in sorted(demand.items()):
        for rack in rng.sample(racks, 2):
            rack.append(lot(sku, qty))
    site: dict[str, Any] = hall(*racks, vehicles=range(0, RACKS, 12), stations=STATIONS)
    return site


def first_come_visits(site: dict[str, Any], orders: Orders) -> int:
    """When orders take free slots in turn, and each station sends for the rack that serves it best."""
    racks = [{lot["sku"] for lot in container["stock"]} for container in site["containers"]]
    waiting, visits = deque({sku for sku, _qty in lines} for lines in orders.values()), 0

    def filled(wall: list[set[str]], slots: int) -> list[set[str]]:
        return wall + [waiting.popleft() for _ in range(min(slots - len(wall), len(waiting)))]

    sizes = [place.get("slots", SLOTS) for place in site["locations"] if place["kind"] == "station"]
    walls = [filled([], slots) for slots in sizes]
    while any(walls):
        for wall, slots in zip(walls, sizes, strict=True):
            best = max(racks, key=lambda skus: sum(len(skus & needs) for needs in wall))
            if wall and not any(best & needs for needs in wall):
                raise SystemExit("An order needs a SKU that no rack holds.")
            visits += bool(wall)
            while any(best & needs for needs in wall):
                wall[:] = filled([needs - best for needs in wall if needs - best], slots)
    return visits


def visits(options: argparse.Namespace) -> None:
    orders: Orders = defaultdict(list) if options.orders else parcels(options.count, options.seed)
    for row in csv.DictReader(options.orders.read_text().splitlines()) if options.orders else ():
        orders[row["order_id"]].append((row["sku"], int(row["qty"])))
    site = json.loads(options.site.read_text()) if options.site else site_for(orders, options.seed)
    with tempfile.TemporaryDirectory() as folder:
        (site_file := Path(folder, "site.json")).write_text(json.dumps(site))
        with (order_file := Path(folder, "orders.csv")).open("w", newline="") as file:
            rows = ((key, *line) for key, lines in orders.items() for line in lines)
            csv.writer(file).writerows([("order_id", "sku", "qty"), *rows])
        command = [sys.executable, "manage.py", "simulate", str(site_file), "--orders", str(order_file), "--json"]
        environment = {name: value for name, value in os.environ.items() if name != "DJANGO_SETTINGS_MODULE"}
        made = json.loads(subprocess.check_output(command, env=environment))["visits"]
    reference = first_come_visits(site, orders)
    print(f"{len(orders)} orders: {made} visits, first come {reference}, {reference / made:.2f} times fewer")


def pass_ms(orders: Orders, site: dict[str, Any], seconds: int) -> float:
    """The mean CPU time of the passes in which the stations work the backlog off."""
    from django.db import transaction

    from tests.support.plant import Plant
    from wes_core import clock

    with clock.virtual(datetime.now(UTC)) as virtual, transaction.atomic():
        plant, took = Plant(site, virtual), []
        plant.post("/site/pause")
        bodies = [{"order_id": key, "lines": [{"sku": s, "qty": q} for s, q in lines]} for key, lines in orders.items()]
        for start in range(0, len(bodies), 1000):
            plant.post("/orders", bodies[start : start + 1000])
            plant.settle()
        plant.post("/site/resume")
        run_pass = plant.engine.run_pass

        def timed(is_busy: bool = False) -> bool:
            began = time.process_time()
            has_more = run_pass(is_busy)
            took.append(time.process_time() - began)
            return bool(has_more)

        plant.engine.run_pass = timed
        plant.run(seconds, step_s=5)
        transaction.set_rollback(True)
    return 1000 * sum(took) / len(took)


def passes(options: argparse.Namespace) -> None:
    from django.test.utils import setup_databases, setup_test_environment, teardown_databases

    setup_test_environment()
    databases, most = setup_databases(verbosity=0, interactive=False, serialized_aliases=set()), max(options.waiting)
    try:
        site = site_for(parcels(most, options.seed), options.seed)
        costs = {count: pass_ms(parcels(count, options.seed), site, options.seconds) for count in options.waiting}
    finally:
        teardown_databases(databases, verbosity=0)
    for count, cost in costs.items():
        print(f"{count} orders waiting: {cost:.1f} ms a pass, {cost / costs[min(costs)]:.2f} times the first")


def next_job(socket: Any, after: str | None) -> dict[str, Any]:
    while not (job := (json.loads(socket.recv(60)) or {}).get("job")) or job["msg_id"] == after:
        pass
    return dict(job)


def instructions(options: argparse.Namespace) -> None:
    """From sending a pick's confirmation to the next pick from the same rack on the page's socket."""
    from tests.dashboard.test_handheld import by_hand
    from tests.support.server import PASSWORD, Server
    from tests.support.sites import lot

    with tempfile.TemporaryDirectory() as folder:
        server, took = Server(Path(folder)), []
        try:
            server.manage("migrate")
            server.manage(
                "createsuperuser",
                "--no-input",
                "--username=a",
                "--email=a@example.com",
                DJANGO_SUPERUSER_PASSWORD=PASSWORD,
            )
            for role in ("supervisor", "device"):
                server.tokens[role] = server.manage("create_token", role, "--role", role).stdout.strip()
            server.open(by_hand([lot("TEA", 10**6)]))
            with server.controller.lock:
                del server.floor.machines["H1"]
            orders = [{"order_id": f"SO-{n}", "lines": [{"sku": "TEA", "qty": 1}]} for n in range(options.waiting)]
            for start in range(0, len(orders), 1000):
                server.post("/orders", orders[start : start + 1000])
            cookies = server.log_in("a", PASSWORD).cookies
            browser = {"Cookie": "; ".join(map("=".join, cookies.items())), "X-CSRFToken": cookies["csrftoken"]}

            def send(what: str, **body: Any) -> None:
                server.http.post(f"/handheld/{what}", json=body, headers=browser).raise_for_status()

            send("presence", device="H1", presence="on")
            with server.listen("/ws/handheld?device=H1", browser | {"Origin": server.address}) as socket:
                job = next_job(socket, None)
                for _ in range(options.picks):
                    time.sleep(random.uniform(0.2, 0.7))
                    began = time.perf_counter()
                    send("finish", msg_id=job["msg_id"], scanned="C1", qty=1)
                    job = next_job(socket, job["msg_id"])
                    took.append(1000 * (time.perf_counter() - began))
        finally:
            server.remove()
    took.sort()
    median, p95 = took[len(took) // 2], took[math.ceil(0.95 * len(took)) - 1]
    print(f"Confirmed pick to next instruction: median {median:.0f} ms, p95 {p95:.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    measures = parser.add_subparsers(required=True)
    (one := measures.add_parser("visits")).set_defaults(measure=visits)
    one.add_argument("--count", type=int, default=600, help="made-up orders")
    one.add_argument("--orders", type=Path, help="instead, a CSV file with order_id, sku and qty")
    one.add_argument("--site", type=Path, help="a site file. Without one, racks are made up for the orders")
    (one := measures.add_parser("passes")).set_defaults(measure=passes)
    one.add_argument("--waiting", type=int, nargs="+", default=[2000, 20_000])
    one.add_argument("--seconds", type=int, default=1500, help="of the shift, in virtual time")
    (one := measures.add_parser("instructions")).set_defaults(measure=instructions)
    one.add_argument("--waiting", type=int, default=2000)
    one.add_argument("--picks", type=int, default=100)
    options = parser.parse_args()
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    options.measure(options)
    print(f"Load average: {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
