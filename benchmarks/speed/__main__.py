"""Drives a real server over HTTP and prints a table: make bench, or .ci/with-servers make bench"""

import argparse
import asyncio
import os
from collections import defaultdict
from collections.abc import AsyncIterator
from importlib import import_module
from statistics import median

import django
from rich.console import Console
from rich.table import Table


async def show(title: str, runs: AsyncIterator[dict[str, float]]) -> None:
    figures = defaultdict(list)
    async for run in runs:
        for measure, value in run.items():
            figures[measure].append(value)
    mode = "PostgreSQL and Redis" if os.environ["DATABASE_URL"] else "embedded"
    table = Table("Measure", "Median", "Each run", title=f"{title}: {mode}, {os.cpu_count()} cores")
    for measure, values in figures.items():
        table.add_row(measure, _short(median(values)), " ".join(map(_short, values)))
    Console(width=160).print(table)


def _short(value: float) -> str:
    return f"{value:.0f}" if abs(value) >= 20 else f"{value:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    names = "throughput, history, most, intake, sockets, stalled or memory; by default the first"
    parser.add_argument("parts", nargs="*", metavar="PART", help=names)
    parser.add_argument("--rate", type=float, default=300, help="tasks a second")
    parser.add_argument("--batch", type=int, default=20, help="tasks to a request")
    parser.add_argument("--busy-loop", action="store_true", help="beside a process that takes a quarter of one core")
    parser.add_argument("--apart", action="store_true", help="throughput of web, engine and workers in place of serve")
    parser.add_argument("--seconds", type=float, help="of one run")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    load, history, intake, sockets = (
        import_module(f"benchmarks.speed.{name}") for name in ("load", "history", "intake", "sockets")
    )
    traffic = load.Traffic(options.rate, options.batch, options.seconds or 15)
    parts = {
        "throughput": lambda: load.throughput(traffic, options.runs, options.apart),
        "history": lambda: history.beside_history(traffic, options.runs),
        "most": lambda: load.most(options.seconds or 5, options.runs),
        "intake": lambda: intake.intake(options.runs),
        "sockets": lambda: sockets.events_to_sockets(options.seconds or 5, options.runs),
        "stalled": lambda: sockets.stalled(options.runs),
        "memory": lambda: load.memory(traffic._replace(seconds=options.seconds or 120), options.runs),
    }
    with load.busy_loop(options.busy_loop):
        for part in options.parts or ["throughput"]:
            asyncio.run(show(part, parts[part]()))


if __name__ == "__main__":
    main()
