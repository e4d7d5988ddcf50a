"""Whole tasks at a fixed rate, and the most that the server carries."""

import asyncio
import contextlib
import subprocess
import sys
import time
from collections.abc import AsyncIterator, Iterator, Sequence
from typing import NamedTuple

import psutil

from benchmarks.speed.plant import Plant, running_plant

CONTAINERS, WARM_UP_S = 9000, 2
FIRST_RATE, RATE_STEP = 400, 100
FLAT_BELOW_S = 0.25  # Of arrivals that still wait for their commands when the sending ends.
BUSY_LOOP = """
import time
while True:
    until = time.process_time() + 0.01
    while time.process_time() < until:
        pass
    time.sleep(0.03)"""

Figures = dict[str, float]


class Traffic(NamedTuple):
    rate: float
    batch: int
    seconds: float


def percentile(values: Sequence[float], share: float) -> float:
    return sorted(values)[min(len(values) - 1, int(share * len(values)))] if values else float("nan")


@contextlib.contextmanager
def busy_loop(is_wanted: bool) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        if is_wanted:
            stack.callback(stack.enter_context(subprocess.Popen([sys.executable, "-c", BUSY_LOOP])).kill)
        yield


async def send_tasks(plant: Plant, traffic: Traffic) -> int:
    """Sends on schedule whatever the server does. Returns how many had no command yet when the last was sent."""
    (rate, batch, seconds), began, posts = traffic, time.monotonic(), []
    for turn in range(int(seconds * rate / batch)):
        await asyncio.sleep(began + turn * batch / rate - time.monotonic())
        bodies = [plant.next_task() for _ in range(batch)]
        posts.append(asyncio.create_task(plant.upstream.post("/api/v1/tasks", bodies)))
    behind = len(plant.sent_at) - batch
    if refusals := set(await asyncio.gather(*posts)) - {201}:
        raise RuntimeError(f"Posts were answered with {refusals}.")
    await plant.until_all_is_done()
    return behind


async def measure(plant: Plant, traffic: Traffic) -> Figures:
    plant.latencies.clear()
    cpu_s, stolen_s = plant.cpu_s(), psutil.cpu_times().steal
    behind = await send_tasks(plant, traffic)
    return {
        **{f"Dispatch latency, p{part} (ms)": 1000 * percentile(plant.latencies, part / 100) for part in (50, 99)},
        "CPU of serve and its workers for a task (ms)": 1000 * (plant.cpu_s() - cpu_s) / len(plant.latencies),
        "Tasks without a command when the sending ended": behind,
        "CPU that the host took from this machine (s)": psutil.cpu_times().steal - stolen_s,
    }


async def throughput(traffic: Traffic, runs: int, is_apart: bool) -> AsyncIterator[Figures]:
    async with running_plant(CONTAINERS, is_apart=is_apart) as plant:
        await send_tasks(plant, traffic._replace(seconds=WARM_UP_S))
        for _run in range(runs):
            yield await measure(plant, traffic)


async def most(seconds: float, runs: int) -> AsyncIterator[Figures]:
    async def is_flat(rate: float) -> bool:
        return await send_tasks(plant, Traffic(rate, 20, seconds)) < rate * FLAT_BELOW_S

    async with running_plant(CONTAINERS) as plant:
        await send_tasks(plant, Traffic(FIRST_RATE, 20, WARM_UP_S))
        carried = FIRST_RATE
        for _run in range(runs):
            stolen_s = psutil.cpu_times().steal
            while carried > RATE_STEP and not await is_flat(carried):
                carried -= RATE_STEP
            while await is_flat(carried + RATE_STEP):
                carried += RATE_STEP
            yield {
                "Tasks a second with a flat backlog": carried,
                "CPU that the host took from this machine (s)": psutil.cpu_times().steal - stolen_s,
            }


async def memory(traffic: Traffic, runs: int) -> AsyncIterator[Figures]:
    async with running_plant(CONTAINERS) as plant:
        for _run in range(runs):
            await send_tasks(plant, traffic)
            yield {"Memory with the workers (MB)": await asyncio.to_thread(plant.memory_mb)}
