"""Whole tasks at a fixed rate, and events to many sockets."""

import asyncio
import json
import time
from collections.abc import Sequence
from datetime import UTC, datetime

import psutil
from websockets.asyncio.client import connect

from benchmarks.speed.plant import Plant, running_plant

BATCH, CONTAINERS, SOCKETS = 20, 9000, 100


def percentile(values: Sequence[float], share: float) -> float:
    return sorted(values)[min(len(values) - 1, int(share * len(values)))] if values else float("nan")


async def send_tasks(plant: Plant, rate: float, seconds: float, batch: int = BATCH) -> list[int]:
    """Sends on schedule whatever the server does. Returns each post's status."""
    began, posts = time.monotonic(), []
    for turn in range(int(seconds * rate / batch)):
        await asyncio.sleep(began + turn * batch / rate - time.monotonic())
        posts.append(
            asyncio.create_task(plant.upstream.post("/api/v1/tasks", [plant.next_task() for _ in range(batch)]))
        )
    return await asyncio.gather(*posts)


def backlogs(plant: Plant, began: datetime, seconds: float) -> tuple[int, list[int]]:
    """How many tasks the server completed in the run, and how many were unfinished at the end of each third of it."""
    script = f"""
from datetime import datetime, timedelta
from dispatch.models import Task
ends = [datetime.fromisoformat("{began}") + timedelta(seconds={seconds} * third / 3) for third in (1, 2, 3)]
done = [Task.objects.filter(status="COMPLETED", finished_at__lte=end).count() for end in ends]
print([done[-1], [Task.objects.filter(created_at__lte=end).count() - count for end, count in zip(ends, done)]])"""
    completed, unfinished = json.loads(plant.server.manage("shell", "-v0", "--command", script).stdout)
    return completed, unfinished


async def throughput(rate: float, seconds: float, batch: int) -> dict[str, str]:
    async with running_plant(CONTAINERS) as plant:
        began, cpu_s, stolen_s = datetime.now(UTC), plant.cpu_s(), psutil.cpu_times().steal
        refused = sum(status != 201 for status in await send_tasks(plant, rate, seconds, batch)) * batch
        cpu_s, stolen_s = plant.cpu_s() - cpu_s, psutil.cpu_times().steal - stolen_s
        await asyncio.sleep(2)
        # A task whose command never came has waited at least this long.
        waits = [*plant.latencies, *(time.monotonic() - sent_at for sent_at in plant.sent_at.values())]
        completed, unfinished = backlogs(plant, began, seconds)
    return {
        f"Whole tasks, {rate:.0f} a second sent in batches of {batch} for {seconds:.0f} s": (
            f"{completed / seconds:.0f} a second; unfinished after each third: {unfinished}; refused: {refused}"
        ),
        "Dispatch latency": ", ".join(
            f"p{part} {1000 * percentile(waits, part / 100):.0f} ms" for part in (50, 90, 99)
        ),
        "CPU of serve": f"{1000 * cpu_s / max(1, completed):.2f} ms a task, {cpu_s / seconds:.0%} of a core",
        "CPU that the host took from this machine meanwhile": f"{stolen_s:.1f} s",
    }


async def memory(rate: float, seconds: float) -> dict[str, str]:
    async with running_plant(CONTAINERS) as plant:
        sending, samples = asyncio.create_task(send_tasks(plant, rate, seconds)), []
        for _fifth in range(5):
            await asyncio.sleep(seconds / 5)
            samples.append(f"{await asyncio.to_thread(plant.memory_mb):.0f}")
        await sending
    return {f"Memory with the workers, over {seconds:.0f} s at {rate:.0f} tasks a second": f"{', '.join(samples)} MB"}


async def events_to_sockets(seconds: float, rate: float = 10) -> dict[str, str]:
    delays: list[float] = []

    async def listen(plant: Plant) -> None:
        address = f"ws://127.0.0.1:{plant.server.port}/ws/events"
        async with connect(address, additional_headers=plant.server.bearer(), proxy=None, compression=None) as socket:
            async for message in socket:
                delays.append(time.time() - datetime.fromisoformat(json.loads(message)["at"]).timestamp())

    async with running_plant(CONTAINERS) as plant:
        listeners = [asyncio.create_task(listen(plant)) for _ in range(SOCKETS)]
        await asyncio.sleep(3)
        await send_tasks(plant, rate, seconds, batch=1)
        await asyncio.sleep(1)
        for listener in listeners:
            listener.cancel()
    measure = f"Event to socket, {SOCKETS} open, {len(delays) / SOCKETS / seconds:.0f} events a second"
    return {measure: f"p95 {1000 * percentile(delays, 0.95):.0f} ms"}
