"""How fast tasks are taken in, beside ILESP."""

import asyncio
import contextlib
import os
import secrets
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from itertools import count

from benchmarks.speed.load import Figures
from benchmarks.speed.plant import running_plant
from benchmarks.speed.wire import Client
from tests.support.server import free_port

CONNECTIONS, BATCH, IN_BATCHES, ONE_BY_ONE = 4, 500, 4000, 1000
PEER = "ilesp[api]==0.2.2"


async def rate_of(post: Callable[[], Awaitable[int]], posts: int) -> float:
    turns = iter(range(posts))

    async def keep_posting() -> None:
        for _turn in turns:
            if (status := await post()) != 201:
                raise RuntimeError(f"A post was answered with {status}.")

    began = time.monotonic()
    await asyncio.gather(*(keep_posting() for _ in range(CONNECTIONS)))
    return posts / (time.monotonic() - began)


@contextlib.asynccontextmanager
async def running_peer() -> AsyncIterator[Client]:
    """In an environment of its own, which is thrown away."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([f"{folder}/bin/pip", "install", "--quiet", PEER], check=True, stderr=subprocess.DEVNULL)
        key, port = secrets.token_hex(), free_port()
        command = [
            f"{folder}/bin/uvicorn",
            "ilesp.api:app",
            "--host",
            "127.0.0.1",
            "--port",
            str(port),
            "--no-access-log",
        ]
        variables = os.environ | {"ILESP_API_KEY": key, "ILESP_RATE_LIMIT_PER_MIN": "0"}
        with subprocess.Popen(
            command, cwd=folder, env=variables, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as peer:
            try:
                client = Client(port, f"X-ILESP-API-Key: {key}")
                while peer.poll() is None:
                    with contextlib.suppress(ConnectionError):
                        await client.post("/api/v1/tasks", {})
                        break
                    await asyncio.sleep(0.2)
                yield client
            finally:
                peer.kill()


async def intake(runs: int) -> AsyncIterator[Figures]:
    """No vehicle is online, so the engine looks at each task and none sets out. ILESP does not sync its commits."""
    numbers, route, path = count(), {"source_station": "ST-01", "dest_station": "ST-06"}, "/api/v1/tasks"
    async with running_plant(runs * (IN_BATCHES + ONE_BY_ONE), with_vehicles=False) as plant, running_peer() as peer:
        for _run in range(runs):
            theirs = await rate_of(lambda: peer.post(path, route | {"task_id": f"t{next(numbers)}"}), ONE_BY_ONE)
            single = await rate_of(lambda: plant.upstream.post(path, plant.next_task()), ONE_BY_ONE)
            batched = BATCH * await rate_of(
                lambda: plant.upstream.post(path, [plant.next_task() for _ in range(BATCH)]), IN_BATCHES // BATCH
            )
            await asyncio.sleep(2)  # The engine is done with these before ILESP's turn.
            yield {
                "ILESP, tasks a second": theirs,
                "One task to a request, over ILESP": single / theirs,
                f"Batches of {BATCH}, over ILESP": batched / theirs,
            }
