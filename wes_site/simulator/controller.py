"""A device controller for the simulated floor. It speaks the public protocol over HTTP, in real time."""

import json
import secrets
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import httpx

from wes_core import limits
from wes_site.simulator.floor import SimulatedFloor
from wes_site.simulator.machines import Message

REPORT_EVERY_S = 0.2


class SimulatedController:
    floor: SimulatedFloor

    def __init__(self) -> None:
        self.token, self.lock = secrets.token_urlsafe(), threading.Lock()
        self._began = time.monotonic()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _handler_for(self))
        self.url = f"http://127.0.0.1:{self._server.server_port}/commands"

    def seconds(self) -> float:
        """The floor's clock."""
        return time.monotonic() - self._began

    def start(self, floor: SimulatedFloor, api: httpx.Client, stopping: threading.Event) -> None:
        self.floor = floor
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        threading.Thread(target=self._keep_reporting, args=[api, stopping], daemon=True).start()

    def accept(self, commands: list[Message]) -> None:
        with self.lock:
            self.floor.advance(self.seconds())
            for command in commands:
                self.floor.accept(command)

    def _keep_reporting(self, api: httpx.Client, stopping: threading.Event) -> None:
        while not stopping.wait(REPORT_EVERY_S):
            with self.lock:
                self.floor.advance(self.seconds())
                reports, heartbeats = self.floor.outbox[: limits.BATCH // 2], self._heartbeats()
            try:
                api.post("/reports", json={"reports": reports + heartbeats}).raise_for_status()
            except httpx.HTTPError:
                continue  # The reports stay in the outbox until they get their 200.
            with self.lock:
                del self.floor.outbox[: len(reports)]

    def _heartbeats(self) -> list[Message]:
        beats = []
        for machine in self.floor.commanded:
            _passed, x, y = machine.whereabouts(self.floor.layout, self.floor.now) or (None, None, None)
            beats.append(
                {"device_code": machine.code, "type": "heartbeat", "x": x, "y": y} | self.floor.heartbeat(machine)
            )
        return beats


def _handler_for(controller: SimulatedController) -> type[BaseHTTPRequestHandler]:
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            presented = self.headers.get("Authorization", "").encode()
            is_engine = secrets.compare_digest(presented, f"Bearer {controller.token}".encode())
            if is_engine:
                controller.accept(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["commands"])
            self.send_response(204 if is_engine else 401)
            self.end_headers()

        def log_message(self, *args: Any) -> None:
            pass

    return Handler
