"""A whole site inside the test's process: the real API and engine, a simulated floor, and virtual time."""

import json
from datetime import timedelta

from django.test import Client, TestCase

from dispatch.fleet import reports
from tests.support.api import Api
from tests.support.schema import assert_fits_the_schema
from wes_core import clock
from wes_core.accounts.models import Role, Token
from wes_core.accounts.tokens import issue_token
from wes_site.engine.passes import Engine
from wes_site.engine.phases import job_phases, phases
from wes_site.setup.site.loading import load_site
from wes_site.simulator.checker import disagreements
from wes_site.simulator.floor import Fate
from wes_site.simulator.network import Wire
from wes_site.simulator.staging import floor_of
from wes_site.simulator.steered.virtual import SteeredFloor
from wes_site.simulator.workers import run_jobs


class WatchedWire(Wire):
    def __init__(self, floor):
        super().__init__(floor)
        self.sent = []  # (second, command), resends included.
        self.delivers = self.acknowledges = lambda command: True

    def send(self, address, messages, timeout_s):
        for message in messages:
            self.sent.append((self.floor.now, message))
            if self.delivers(message):
                self.floor.accept(message)
            if self.acknowledges(message):
                self.inbox.acknowledge([int(message["msg_id"])])


class Plant(Api):
    def __init__(self, site, time):
        self.time, self.began = time, clock.now()
        self.floor = floor_of(load_site(site))
        self.wire = WatchedWire(self.floor)
        self.tokens = {role: issue_token(Token(name=role, role=role)) for role in Role.values}
        self.client = Client()
        self.silent = set()
        self.beats = {}  # What a device's heartbeat says beyond the truth, by code.
        self.reports_arrive = self.workers_run = True
        self.restart()

    def restart(self, strict=True):
        self.floor.note_restart()
        self.engine = Engine([*phases(self.wire.for_every_protocol()), *job_phases()], strict)

    def call(self, method, path, body=None, role="supervisor"):
        data = body if isinstance(body, bytes) else "" if body is None else json.dumps(body)
        headers = {"Authorization": f"Bearer {self.tokens[role]}"}
        answer = self.client.generic(method, f"/api/v1{path}", data, "application/json", headers=headers)
        assert_fits_the_schema(answer)
        return answer

    def cut_network(self, cut=True):
        self.wire.delivers = self.wire.acknowledges = lambda command: not cut

    def report(self, command, kind, **fields):
        """Returns the codes of rejection."""
        body = {"device_code": command["device_code"], "msg_id": command["msg_id"], "type": kind} | fields
        return [one["code"] for one in self.post("/reports", {"reports": [body]})["rejected"]]

    def settle(self):
        """Does all that happens without time passing."""
        for _ in range(500):
            self.floor.advance(self.floor.now)
            arrived = self.wire.arrived_reports() if self.reports_arrive else []
            assert reports.receive(arrived + self._heartbeats()) == []
            if isinstance(self.floor, SteeredFloor):
                self.floor.tell_steering(with_routes=True)
            with TestCase.captureOnCommitCallbacks(execute=True) as after_commit:
                has_more = self.engine.run_pass()
                ran_jobs = self.workers_run and run_jobs()
            if not (has_more or arrived or after_commit or ran_jobs or self.floor.next_event_at <= self.floor.now):
                return
        raise AssertionError("The engine never comes to rest.")

    def _heartbeats(self):
        return [
            {"device_code": code, "type": "heartbeat"} | self.floor.heartbeat(machine) | self.beats.get(code, {})
            for machine in self.floor.commanded
            if (code := machine.code) not in self.silent
        ]

    def run(self, seconds, step_s=1, until=lambda: False):
        end = self.floor.now + seconds
        self.settle()
        while self.floor.now < end and not until():
            self._go_to(min(end, self.floor.now + step_s, self.floor.next_event_at))
            self.settle()

    def stand_still(self, seconds):
        """Time passes, and the engine does not run."""
        self._go_to(self.floor.now + seconds)

    def _go_to(self, second):
        self.time.time = self.began + timedelta(seconds=second)
        self.floor.advance(second)

    def run_until(self, condition, seconds=1000, step_s=5):
        self.run(seconds, step_s, until=condition)
        assert condition(), f"It did not happen within {seconds} s."

    def finish(self):
        """Runs until every device is idle, then checks the records against the floor."""
        self.run_until(self._is_idle, 100_000, 60)
        assert [*self.floor.violations, *disagreements(self.floor)] == []

    def _is_idle(self):
        is_steering = isinstance(self.floor, SteeredFloor) and not self.floor.master.is_at_rest
        return not (is_steering or any(machine.working_on for machine in self.floor.machines.values()))

    def commands(self, *actions):
        firsts = {command["msg_id"]: command for _second, command in self.wire.sent}
        return [command for command in firsts.values() if not actions or command["action"] in actions]

    def sent(self, *fields, actions=()):
        return [tuple(command.get(field) for field in fields) for command in self.commands(*actions)]

    def doom(self, fate, **matching):
        """Every command with these values meets this fate, until the next call."""
        self.floor.fate_of = lambda command: fate if matching.items() <= command.items() else Fate.RUN

    def legs(self):
        return self.sent("device_code", "container_code", "end_point", actions=["MOVE", "LIFT", "DROP"])

    def move_by_hand(self, container, location):
        """Someone takes it from a vehicle or a location and puts it down here. No device reports that."""
        for holder in [*self.floor.standing.values(), *(machine.cargo for machine in self.floor.machines.values())]:
            if container in holder:
                holder.remove(container)
        self.floor.put(container, location)
