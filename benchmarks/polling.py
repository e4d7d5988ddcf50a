"""Queues a million SIM cards, then checks them against a gateway that takes 50 ms while vehicles work.

.ci/with-servers .venv/bin/python -m benchmarks.polling
"""

import argparse
import asyncio
import contextlib
import json
import multiprocessing
import os
import socket
import statistics
import tempfile
import threading
import time
from itertools import count
from pathlib import Path
from typing import Any

import django

GATEWAY_S = 0.05
VEHICLES = 4
DUE_PER_S = 2000  # More than can be checked, so that the workers never wait for a card.


def run_gateway(listener: socket.socket) -> None:
    """As little work as HTTP allows, since it shares the machine with what is measured."""
    body = json.dumps({"CardStatus": "正常"}).encode()
    answer = b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)

    async def talk(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(asyncio.IncompleteReadError, ConnectionError):
            while await reader.readuntil(b"\r\n\r\n"):
                await asyncio.sleep(GATEWAY_S)
                writer.write(answer)

    async def serve() -> None:
        await (await asyncio.start_server(talk, sock=listener, backlog=1000)).serve_forever()

    asyncio.run(serve())


def add_cards(server: Any, cards: int) -> None:
    """Straight into the table, so that only the initializer can queue them."""
    script = f"""
from django.db import connection
from polling.models import IotCard
card = IotCard.objects.create(iccid="898600" + "0" * 14, carrier="CMCC")
others = ", ".join(field.column for field in IotCard._meta.concrete_fields if not field.primary_key)
connection.cursor().execute(
    f"INSERT INTO polling_iotcard (iccid, {{others}}) SELECT '898600' || lpad(n::text, 14, '0'), {{others}} "
    "FROM polling_iotcard, generate_series(1, {cards - 1}) AS n; ANALYZE polling_iotcard"
)"""
    server.manage("shell", "--command", script)


def peak_mb(pid: int) -> float:
    with contextlib.suppress(OSError, IndexError):
        return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024
    return 0


def status_queue(server: Any) -> Any:
    return server.get("/polling")["queues"][0]


def shuttle(server: Any, number: int, stopping: threading.Event, took_s: list[float]) -> None:
    for trip in count():
        began, task = time.monotonic(), server.move(f"C{number}", f"{'BA'[trip % 2]}{number}")
        while server.status(task) != "COMPLETED":
            if stopping.wait(0.2):
                return
        took_s.append(time.monotonic() - began)


def measure(server: Any, gateway_url: str, cards: int, seconds: float, concurrency: int) -> None:
    from tests.support.server import descendants
    from tests.support.sites import empties
    from wes_core.live import redis_client

    config = {"name": "all", "card_status_check_interval": max(1, cards // DUE_PER_S)}
    add_cards(server, cards)
    server.open(empties(VEHICLES, vehicles=range(VEHICLES)))
    stopping, took_s = threading.Event(), list[float]()
    shuttles = [threading.Thread(target=shuttle, args=[server, n + 1, stopping, took_s]) for n in range(VEHICLES)]
    for thread in shuttles:
        thread.start()
    try:
        time.sleep(10)
        alone_s = statistics.median(took_s)

        began = time.monotonic()
        server.load({"polling": {"gateway_url": gateway_url, "max_concurrency": concurrency, "configs": [config]}})
        while status_queue(server)["depth"] < cards and time.monotonic() - began < 600:
            time.sleep(0.5)
        print(f"Queued {cards:,} cards in {time.monotonic() - began:.1f} s, with checks and dispatch going on")
        redis: Any = redis_client()
        largest = max(map(peak_mb, descendants(server.process.pid)))
        print(f"Peak memory: largest worker {largest:.0f} MB, Redis {redis.info()['used_memory_peak'] / 2**20:.0f} MB")

        took_s.clear()
        before, began = status_queue(server), time.monotonic()
        time.sleep(seconds)
        after, elapsed = status_queue(server), time.monotonic() - began
        rate = (after["succeeded"] - before["succeeded"]) / elapsed
        print(f"{rate:.0f} checks/s over {elapsed:.0f} s at {concurrency} calls at once, {after['failed']} failed")
        median_s = statistics.median(took_s)
        print(f"Tasks completed meanwhile: {len(took_s)}, median {median_s:.2f} s ({alone_s:.2f} s without polling)")
        print(f"Load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
    finally:
        stopping.set()
        for thread in shuttles:
            thread.join()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cards", type=int, default=1_000_000)
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--concurrency", type=int, default=100)
    options = parser.parse_args()
    if not (os.environ.get("TEST_DATABASE_URL") and os.environ.get("TEST_REDIS_URL")):
        parser.error("This needs PostgreSQL and Redis of its own. Run it under .ci/with-servers.")

    listener = socket.create_server(("127.0.0.1", 0))
    gateway = multiprocessing.Process(target=run_gateway, args=[listener], daemon=True)
    gateway.start()
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    from tests.support.server import Installation, Server

    with contextlib.ExitStack() as stack:
        first, second = (Path(stack.enter_context(tempfile.TemporaryDirectory())) for _ in range(2))
        template: Any = Installation(first)
        stack.callback(template.remove)
        template.manage("migrate")
        roles = ("supervisor", "device")
        template.tokens = {role: template.manage("create_token", role, "--role", role).stdout.strip() for role in roles}
        server = Server(second, template)
        stack.callback(server.remove)
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        measure(server, address, options.cards, options.seconds, options.concurrency)


if __name__ == "__main__":
    main()
