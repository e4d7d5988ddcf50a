"""The longest that a move waits for its command while a large file is previewed or loaded."""

import argparse
import asyncio
import json
import os
import statistics
import subprocess
from pathlib import Path
from typing import Any

import django

PREVIEW = "import json; from wes_site.setup.services import preview_site; preview_site(json.load(open({file!r})))"


def site_file(folder: Path, slots: int) -> Path:
    numbers = range(slots)
    site = {
        "locations": [{"code": f"S{n}", "kind": "storage", "x": n % 200, "y": -1 - n // 200} for n in numbers],
        "containers": [{"code": f"K{n}", "location": f"S{n}", "stock": [{"sku": f"K{n}", "qty": 9}]} for n in numbers],
    }
    (file := folder / "large.json").write_text(json.dumps(site))
    return file


def order_file(folder: Path, lines: int) -> Path:
    rows = (f"SO-{n // 3},K{n % 1000},1\n" for n in range(lines))
    (file := folder / "orders.csv").write_text("order_id,sku,qty\n" + "".join(rows))
    return file


async def beside(plant: Any, *command: object) -> str:
    plant.latencies.clear()
    process: subprocess.Popen[bytes] = plant.server.launch(*command)
    while process.poll() is None:
        await plant.upstream.post("/api/v1/tasks", plant.next_task())
        await asyncio.sleep(0.1)
    await asyncio.sleep(2)
    assert process.returncode == 0 and not plant.sent_at, plant.server.log
    waits_ms = [1000 * seconds for seconds in plant.latencies]
    return f"{len(waits_ms)} moves, median {statistics.median(waits_ms):.0f} ms, longest {max(waits_ms):.0f} ms"


async def measure(slots: int, lines: int) -> None:
    from benchmarks.speed.plant import running_plant

    async with running_plant(1000) as plant:
        site, orders = site_file(plant.server.folder, slots), order_file(plant.server.folder, lines)
        print("Preview:", await beside(plant, "shell", "-c", PREVIEW.format(file=str(site))))
        print("load_site:", await beside(plant, "load_site", site))
        print("load_site again:", await beside(plant, "load_site", site))
        print("import_orders:", await beside(plant, "import_orders", orders))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--slots", type=int, default=50_000, help="each with a container of stock")
    parser.add_argument("--lines", type=int, default=100_000, help="of orders")
    options = parser.parse_args()
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    asyncio.run(measure(options.slots, options.lines))


if __name__ == "__main__":
    main()
