"""Drives a real server over HTTP and prints a table: make bench, or .ci/with-servers make bench"""

import argparse
import asyncio
import os
from importlib import import_module

import django
from rich.console import Console
from rich.table import Table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", metavar="PART", help="throughput, intake, sockets or memory; all but memory by default"
    )
    parser.add_argument("--rate", type=float, default=300, help="tasks a second")
    parser.add_argument("--batch", type=int, default=20, help="tasks to a request, for throughput")
    parser.add_argument("--seconds", type=float)
    options = parser.parse_args()
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    load, intake = (import_module(f"benchmarks.speed.{name}") for name in ("load", "intake"))
    parts = {
        "throughput": lambda: load.throughput(options.rate, options.seconds or 60, options.batch),
        "intake": intake.intake,
        "sockets": lambda: load.events_to_sockets(options.seconds or 20),
        "memory": lambda: load.memory(options.rate, options.seconds or 600),
    }
    mode = "PostgreSQL and Redis" if os.environ["DATABASE_URL"] else "embedded"
    table = Table("Measure", "Result", title=f"{mode}, {os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}")
    for part in options.parts or list(parts)[:3]:
        for measure, result in asyncio.run(parts[part]()).items():
            table.add_row(measure, result.replace("[", "").replace("]", ""))
    Console(width=150).print(table)


main()
