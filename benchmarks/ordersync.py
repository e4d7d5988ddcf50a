"""Order sync through a real `serve`: a big slice's time and memory, and what parts gain on a slow source.

Embedded by default. Under `.ci/with-servers` it uses PostgreSQL and Redis.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()

from tests.support.server import Installation, Server, descendants, eventually  # noqa: E402

START, SLICE = datetime(2026, 1, 5, tzinfo=UTC), timedelta(hours=1)


class Source(BaseHTTPRequestHandler):
    """Makes each page up from the address, with the orders spread evenly over the slice."""

    def do_GET(self) -> None:
        query = dict(parse_qsl(urlsplit(self.path).query))
        orders, lines, size = int(query["orders"]), int(query["lines"]), int(query["size"])
        first, end = (-(-(datetime.fromisoformat(query[key]) - START) * orders // SLICE) for key in ("from", "to"))
        first = int(query.get("cursor", first))
        page = [
            {
                "order_id": number,
                "updated_at": (START + SLICE * number / orders).isoformat(),
                "lines": [{"sku": f"SKU-{(number + line) % 5000}", "qty": 1 + line} for line in range(lines)],
            }
            for number in range(first, min(first + size, end))
        ]
        time.sleep(float(query["delay"]))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"orders": page, "next": first + size if first + size < end else None}).encode())

    def log_message(self, *args: Any) -> None:
        pass


@contextmanager
def running_site() -> Iterator[tuple[Server, str]]:
    with ExitStack() as stack:
        upstream = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Source))
        threading.Thread(target=upstream.serve_forever, daemon=True).start()
        stack.callback(upstream.shutdown)
        template = Installation(Path(stack.enter_context(tempfile.TemporaryDirectory())))
        stack.callback(template.remove)
        template.manage("migrate")
        template.tokens = {"supervisor": template.manage("create_token", "b", "--role", "supervisor").stdout.strip()}
        server = Server(Path(stack.enter_context(tempfile.TemporaryDirectory())), template)
        stack.callback(server.remove)
        yield server.start(), f"http://127.0.0.1:{upstream.server_port}/"


def largest_worker_mb(server: Server) -> float:
    workers = ",".join(map(str, descendants(server.process.pid)))
    sizes = subprocess.run(["ps", "-o", "rss=", "-p", workers], capture_output=True, text=True, check=False).stdout
    return max(map(int, sizes.split())) / 1024


def engine_delay_s(server: Server) -> float:
    """From posting an urgent order until the engine has dealt with it."""
    order_id, began = f"probe-{time.monotonic_ns()}", time.monotonic()
    server.order(order_id, priority=999, NOTHING=1)
    eventually(lambda: server.outcome(order_id)[0] == "SHORT")
    return time.monotonic() - began


def sync(server: Server, code: str, url: str, parts: int, orders: int, watched: bool = False) -> float:
    source = {"code": code, "id_prefix": f"{code}-", "url": f"{url}&orders={orders}", "start_at": START.isoformat()}
    server.load({"order_sources": [source | {"slice_s": SLICE.seconds, "parts": parts, "every_s": None}]})
    server.post(f"/order-sources/{code}/trigger")
    peak_mb, delays = 0.0, []
    while not (found := server.all(f"/order-sources/{code}/slices")[0])["finished_at"]:
        if errors := [part["error"] for part in found["parts"] if part["status"] == "FAILED"]:
            raise SystemExit(errors[0])
        if watched:
            peak_mb = max(peak_mb, largest_worker_mb(server))
            delays.append(engine_delay_s(server))
        time.sleep(0.5)
    if sum(part["received_count"] for part in found["parts"]) != orders:
        raise SystemExit(f"Orders are missing: {found}")
    server.get(f"/orders/{code}-{orders - 1}")
    seconds = (
        datetime.fromisoformat(found["finished_at"]) - datetime.fromisoformat(found["created_at"])
    ).total_seconds()
    if watched:
        waits = f"median {statistics.median(delays):.2f} s, at most {max(delays):.2f} s"
        print(f"{seconds:.1f} s; largest worker {peak_mb:.0f} MB; an urgent order waited {waits}")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines-per-order", type=int, default=5)
    lines = parser.parse_args().lines_per_order
    with running_site() as (server, url):
        slow = f"{url}?lines=2&size=10&delay=0.2"
        one, four = (sync(server, f"slow{parts}", slow, parts, orders=800) for parts in (1, 4))
        print(f"80 pages at 200 ms: one part {one:.1f} s, four parts {four:.1f} s, {one / four:.2f} times as fast")
        for total in (10_000, 100_000):
            print(f"{total:,} lines, {lines} to an order: ", end="", flush=True)
            sync(server, f"big{total}", f"{url}?lines={lines}&size=200&delay=0", 4, total // lines, watched=True)
    print(f"Load average: {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")


if __name__ == "__main__":
    main()
