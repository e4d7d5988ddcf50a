"""Separate processes on their own PostgreSQL and Redis: how soon one hears of another, and how soon a standby leads."""

import json
import os
import signal
import statistics
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import django

TASKS = 40


def across_processes(cluster: Any) -> list[float]:
    """From posting a task to the web process, through the engine, to the event on the web process's socket."""
    took_s = []
    with cluster.listen("/ws/events") as socket:
        for _ in range(TASKS):
            began = time.perf_counter()
            (task,) = cluster.move_some(1)
            for status in ("DISPATCHED", "COMPLETED"):
                while not json.loads(socket.recv(60))["data"].items() >= {"task_id": task, "to": status}.items():
                    pass
                if status == "DISPATCHED":
                    took_s.append(time.perf_counter() - began)
    return took_s


def takeover_s(cluster: Any, ending: signal.Signals) -> float:
    """From the leader's end until a task posted at that moment is dispatched."""
    cluster.standby()
    leader, began = cluster.leader(), time.perf_counter()
    leader.send_signal(ending)
    time.sleep(0.2)  # A leader that is asked to stop may still make a pass.
    (task,) = cluster.move_some(1)
    while cluster.status(task) == "POOLED":
        time.sleep(0.02)
    took_s = time.perf_counter() - began
    leader.kill()
    leader.wait()
    return took_s


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    from tests.runtime.cluster import Cluster
    from tests.runtime.services import Postgres, Redis

    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        stack.callback((redis := Redis(folder)).crash)
        stack.callback((postgres := Postgres()).remove)
        stack.callback((cluster := Cluster(folder, postgres, redis)).remove)
        took_s = sorted(across_processes(cluster.set_up()))
        median_ms, p95_ms = 1000 * statistics.median(took_s), 1000 * took_s[int(0.95 * TASKS) - 1]
        print(f"Task posted to its dispatch on a socket: median {median_ms:.0f} ms, p95 {p95_ms:.0f} ms")
        for ending in (signal.SIGTERM, signal.SIGKILL, signal.SIGSTOP):
            print(f"Takeover after {ending.name}: {takeover_s(cluster, ending):.1f} s")
        print(f"Load average: {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
