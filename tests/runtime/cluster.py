"""A plant of separate processes on its own PostgreSQL and Redis."""

import itertools
import json

from tests.support.server import Server, eventually
from tests.support.sites import empties
from wes_core.accounts.models import Role
from wes_site.engine.leadership import LEASE

CONTAINERS = 60


class Cluster(Server):
    """`process` is a web server. Tests take fresh containers to move, so that several can share one cluster."""

    def __init__(self, folder, postgres, redis):
        super().__init__(folder)
        self.postgres, self.redis, self.engines, self.moved = postgres, redis, [], []
        self.env |= {"DATABASE_URL": postgres.url, "REDIS_URL": redis.url, "WES_METRICS_TOKEN": "scrape"}
        self.env |= {"WES_LOG_FORMAT": "json", "WES_LOG_LEVEL": "info"}
        self._numbers = itertools.count(1)

    def set_up(self):
        self.manage("migrate")
        self.tokens = dict.fromkeys(
            Role.values, self.manage("create_token", "all", "--role", "supervisor").stdout.strip()
        )
        return self.open(empties(CONTAINERS, vehicles=(0, 10, 20), offline_after_s=4))

    def start(self):
        self.process, self.workers = self.launch("web", "--port", self.port), self.launch("workers")
        self.add_engine()
        eventually(self.is_healthy)

    def add_engine(self):
        self.engines.append(self.launch("engine"))
        return self.engines[-1]

    def leader(self):
        name = self.redis.client.get(LEASE) or ""
        return next((engine for engine in self.engines if f" {engine.pid}@" in name), None)

    def standby(self):
        """Starts one, unless one is left from another test."""
        leader = eventually(self.leader)
        running = [engine for engine in self.engines if engine.poll() is None and engine is not leader]
        self.redis.client.hdel("berthline:engines", "standby")
        standby = running[0] if running else self.add_engine()
        eventually(lambda: self.redis.client.hexists("berthline:engines", "standby"))
        return standby

    def move_some(self, count):
        numbers = list(itertools.islice(self._numbers, count))
        self.moved += numbers
        return [self.move(f"C{n}", f"B{n}") for n in numbers]

    def down(self):
        return self.http.get("/healthz").json().get("down", [])

    def lines(self):
        return [json.loads(line) for line in self.log.splitlines(keepends=True) if line.endswith("}\n")]

    def assert_all_is_well(self):
        """Every task was done once, and no device was blamed for anything."""
        eventually(self.is_healthy)
        eventually(lambda: len(self.all("/tasks?status=COMPLETED")) == len(self.moved))
        assert ({self.floor.places[f"C{n}"] == f"B{n}" for n in self.moved}, self.floor.violations) == ({True}, [])
        assert sum(change["to"] == "COMPLETED" for change in self.events("task.status_changed")) == len(self.moved)
        assert ({task["retry_count"] for task in self.all("/tasks")}, self.events("alarm.raised")) == ({0}, [])
