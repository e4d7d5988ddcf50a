"""A real `serve` with 500 vehicles, and a controller that answers at once."""

import asyncio
import contextlib
import os
import signal
import tempfile
import time
from collections.abc import AsyncIterator, Iterator
from itertools import count, cycle
from pathlib import Path
from typing import Any

import psutil

from benchmarks.speed.wire import Client, listen
from dispatch.states import UNFINISHED
from tests.support.server import Installation, Server, eventually

VEHICLES, BEATS_AT_A_TIME, ROW = 500, 50, 100


def site(containers: int, controller_url: str) -> dict[str, Any]:
    def place(code: str, kind: str, n: int, shift: int) -> dict[str, Any]:
        return {"code": code, "kind": kind, "x": n % ROW, "y": 2 * (n // ROW) + shift}

    spread = [n * containers // VEHICLES for n in range(VEHICLES)]
    return {
        "locations": [
            place(f"{side}{n}", "storage", n, shift) for n in range(containers) for shift, side in enumerate("AB")
        ],
        "controllers": [{"code": "wcs", "url": controller_url}],
        "devices": [
            {"code": f"V{n}", "type": "agv", "controller": "wcs", "location": f"A{at}"} for n, at in enumerate(spread)
        ],
        "containers": [{"code": f"C{n}", "location": f"A{n}"} for n in range(containers)],
    }


class Plant:
    def __init__(self, server: Any, containers: int) -> None:
        self.server, self.containers = server, containers
        self.upstream, self.device = (
            Client(server.port, f"Authorization: Bearer {server.tokens[role]}") for role in ("upstream", "device")
        )
        self.numbers = count()
        self.sent_at: dict[str, float] = {}
        self.latencies: list[float] = []
        self._reports: list[dict[str, Any]] = []
        self._has_reports = asyncio.Event()

    def next_task(self) -> dict[str, Any]:
        """Each container goes to its other slot in turn."""
        lap, n = divmod(number := next(self.numbers), self.containers)
        self.sent_at[f"C{n}"] = time.monotonic()
        return {"ref": f"t{number}", "type": "move", "container_code": f"C{n}", "end_point": f"{'BA'[lap % 2]}{n}"}

    def take_commands(self, body: Any) -> None:
        for command in body["commands"]:
            if sent_at := self.sent_at.pop(command.get("container_code"), None):
                self.latencies.append(time.monotonic() - sent_at)
            about = {"device_code": command["device_code"], "msg_id": command["msg_id"]}
            self._reports += [about | {"type": kind} for kind in ("started", "loaded", "finished")]
        self._has_reports.set()

    async def keep_reporting(self) -> None:
        while await self._has_reports.wait():
            reports = self._reports[:999]
            if await self.device.post("/api/v1/reports", {"reports": reports}) == 200:
                del self._reports[: len(reports)]
            if not self._reports:
                self._has_reports.clear()

    async def keep_beating(self) -> None:
        idle = {"type": "heartbeat", "holding": None, "working_on": None, "battery": 90}
        began, posts = time.monotonic(), set()
        for turn, first in enumerate(cycle(range(0, VEHICLES, BEATS_AT_A_TIME))):
            await asyncio.sleep(began + turn * BEATS_AT_A_TIME / VEHICLES - time.monotonic())
            beats = [idle | {"device_code": f"V{n}"} for n in range(first, first + BEATS_AT_A_TIME)]
            posts.add(post := asyncio.create_task(self.device.post("/api/v1/reports", {"reports": beats})))
            post.add_done_callback(posts.discard)

    def cpu_s(self) -> float:
        return float(sum(sum(one.cpu_times()[:2]) for one in self._processes()))

    def memory_mb(self) -> float:
        """Pages that the forked workers share count once."""
        return float(sum(one.memory_full_info().pss for one in self._processes()) / 2**20)

    def _processes(self) -> list[psutil.Process]:
        started = [psutil.Process(process.pid) for process in self.server.launched]
        return [one for process in started for one in (process, *process.children(recursive=True))]

    def shell(self, script: str) -> str:
        return str(self.server.manage("shell", "-v0", "--command", script).stdout)

    @contextlib.contextmanager
    def frozen(self) -> Iterator[None]:
        self.server.process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.server.process.send_signal(signal.SIGCONT)

    async def until_all_is_done(self) -> None:
        """Every task has had its command, and none is left in a status short of the end."""

        def any_unfinished() -> bool:
            return any(self.server.get(f"/tasks?status={status}&limit=1")["results"] for status in UNFINISHED)

        async with asyncio.timeout(120):
            while any([self.sent_at, self._reports]) or await asyncio.to_thread(any_unfinished):
                await asyncio.sleep(0.1)


@contextlib.asynccontextmanager
async def running_plant(
    containers: int, with_vehicles: bool = True, set_up: str = "", is_apart: bool = False
) -> AsyncIterator[Plant]:
    with tempfile.TemporaryDirectory() as template_folder, tempfile.TemporaryDirectory() as folder:
        template: Any = Installation(Path(template_folder))
        template.manage("migrate")
        roles = ("upstream", "device", "supervisor")
        template.tokens = {role: template.manage("create_token", role, "--role", role).stdout.strip() for role in roles}
        server: Any = Server(Path(folder), template)
        plant, loops = Plant(server, containers), []
        controller = await listen(plant.take_commands)
        try:
            server.load(site(containers, f"http://127.0.0.1:{controller.sockets[0].getsockname()[1]}/"))
            if set_up:
                plant.shell(set_up)
            if is_apart:
                *_others, server.process = (
                    server.launch(*command) for command in (["engine"], ["workers"], ["web", "--port", server.port])
                )
                eventually(server.is_healthy)
            else:
                server.start()
            os.sync()  # Or the set-up's files would be written out during a run, and hold up its commits.
            loops = [
                asyncio.create_task(loop()) for loop in (plant.keep_reporting, plant.keep_beating) if with_vehicles
            ]
            await asyncio.sleep(2)
            yield plant
        finally:
            for loop in loops:
                loop.cancel()
            controller.close()
            server.remove()
            template.remove()
