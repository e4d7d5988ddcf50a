"""Events to many sockets, and the cost of sockets that have stopped reading."""

import asyncio
import contextlib
import json
import socket
import time
from collections.abc import AsyncIterator
from datetime import datetime

import psutil
from websockets.asyncio.client import connect

from benchmarks.speed.load import CONTAINERS, Figures, Traffic, percentile, send_tasks
from benchmarks.speed.plant import Plant, running_plant

READING, STALLED = 100, 500
RUN_S = 5  # The time between two checks of a socket's login.
FILLING_S = 20


async def events_to_sockets(seconds: float, runs: int) -> AsyncIterator[Figures]:
    delays: list[float] = []

    async def listen(plant: Plant) -> None:
        address = f"ws://127.0.0.1:{plant.server.port}/ws/events"
        async with connect(address, additional_headers=plant.server.bearer(), proxy=None, compression=None) as events:
            async for message in events:
                delays.append(time.time() - datetime.fromisoformat(json.loads(message)["at"]).timestamp())

    async with running_plant(CONTAINERS) as plant:
        listeners = [asyncio.create_task(listen(plant)) for _ in range(READING)]
        await asyncio.sleep(3)
        for _run in range(runs):
            delays.clear()
            await send_tasks(plant, Traffic(10, 1, seconds))
            await asyncio.sleep(0.5)
            yield {f"From an event to {READING} sockets, p95 (ms)": 1000 * percentile(delays, 0.95)}
        for listener in listeners:
            listener.cancel()


def _stalled_socket(plant: Plant) -> socket.socket:
    """It asks for the whole log and reads nothing. Small packets keep the kernel from buffering megabytes for it."""
    peer = socket.socket()
    peer.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2048)
    peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 536)
    peer.connect(("127.0.0.1", plant.server.port))
    headers = plant.server.bearer() | {"Host": "127.0.0.1", "Upgrade": "websocket", "Connection": "Upgrade"}
    headers |= {"Sec-WebSocket-Key": "A" * 22 + "==", "Sec-WebSocket-Version": "13"}
    lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    peer.sendall(f"GET /ws/events?after=0 HTTP/1.1\r\n{lines}\r\n".encode())
    return peer


async def stalled(runs: int) -> AsyncIterator[Figures]:
    async def share_of_a_core() -> float:
        cpu_s = plant.cpu_s()
        await asyncio.sleep(RUN_S)
        return 100 * (plant.cpu_s() - cpu_s) / RUN_S

    async with running_plant(CONTAINERS) as plant:
        await send_tasks(plant, Traffic(300, 20, 2))
        without = await share_of_a_core()
        with contextlib.ExitStack() as stack:
            peers = [stack.enter_context(_stalled_socket(plant)) for _ in range(STALLED)]
            await asyncio.sleep(FILLING_S)
            if not all(peer.recv(12) == b"HTTP/1.1 101" for peer in peers):
                raise RuntimeError("A socket was refused.")
            for _run in range(runs):
                yield {
                    "CPU for the stalled sockets (% of a core)": await share_of_a_core() - without,
                    "CPU without them (% of a core)": without,
                    "Connections still open": len(psutil.Process(plant.server.process.pid).net_connections()),
                }
