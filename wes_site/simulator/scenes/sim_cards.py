"""The demo's SIM cards, and a carrier that speaks the default gateway protocol."""

import json
import secrets
import threading
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from typing import Any

from wes_site.simulator.scenes.base import Stage

ONLINE, STOPPED = "正常", "停机"
TRACKERS = 24
MONTH_S = 120  # The carrier's month, so that a visitor sees a card stopped and resumed.
SUSPENDED_S = range(60, 90)  # The part of each month in which the carrier keeps one card stopped.


def iccid(number: int) -> str:
    return f"898604{number:014}"


HUNGRY, UNVERIFIED, SUSPENDED = iccid(101), iccid(102), iccid(103)


class Carrier:
    def __init__(self) -> None:
        self.token = secrets.token_urlsafe()
        self.status: defaultdict[str, str] = defaultdict(lambda: ONLINE)
        self.used_mb: defaultdict[str, float] = defaultdict(float)
        self.unverified: set[str] = set()
        self.server = _Server(("127.0.0.1", 0), _handler_for(self))
        self.url = f"http://127.0.0.1:{self.server.server_port}"

    def start(self) -> None:
        threading.Thread(target=self.server.serve_forever, args=[0.02], daemon=True).start()

    def answer(self, method: str, card: str, what: str) -> tuple[int, Any, dict[str, str]]:
        """The status, body and headers."""
        if method == "POST" and what in ("stop", "resume"):
            self.status[card] = STOPPED if what == "stop" else ONLINE
            return 200, {}, {}
        readings = {
            "status": {"CardStatus": self.status[card]},
            "realname": {"verified": card not in self.unverified},
            "usage": {"used_mb": round(self.used_mb[card], 2)},
        }
        return (200, readings[what], {}) if method == "GET" and what in readings else (404, {}, {})


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, *args: Any) -> None:
        """A caller that has given up is no error of the carrier's."""


def _handler_for(carrier: Carrier) -> type[BaseHTTPRequestHandler]:
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self) -> None:
            card, what = self.path.split("/")[-2:]
            presented = self.headers.get("Authorization", "").encode()
            is_known = secrets.compare_digest(presented, f"Bearer {carrier.token}".encode())
            status, content, headers = carrier.answer(self.command, card, what) if is_known else (401, {}, {})
            body = json.dumps(content).encode()
            self.send_response(status)
            for name, value in (headers | {"Content-Length": str(len(body))}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        do_POST = do_GET

        def log_message(self, *args: Any) -> None:
            pass

    return Handler


class SimCardsScene:
    """Only cart trackers get into trouble. The vehicles' cards stay online."""

    def __init__(self) -> None:
        self.carrier = Carrier()
        self.carrier.unverified.add(UNVERIFIED)
        self.carrier.start()
        self.cards: list[dict[str, Any]] = []

    def add_to(self, site: dict[str, Any]) -> None:
        vehicles = [device["code"] for device in site["devices"] if device["type"] == "agv"]
        self.cards = [
            *({"iccid": iccid(n), "device_code": code, "data_limit_mb": 2048} for n, code in enumerate(vehicles, 1)),
            *({"iccid": iccid(100 + n), "data_limit_mb": 30} for n in range(1, TRACKERS + 1)),
        ]
        config = {"name": "China Mobile", "carrier": "CMCC", "requires_realname": True, "protect_period_s": 20}
        config |= {"card_status_check_interval": 10, "realname_check_interval": 30, "carddata_check_interval": 10}
        config |= {"package_check_interval": 15, "protect_check_interval": 5}
        site["polling"] = {"gateway_url": self.carrier.url, "gateway_token": self.carrier.token, "configs": [config]}
        site["cards"] = [card | {"carrier": "CMCC"} for card in self.cards]

    def run(self, stage: Stage) -> None:
        for second in count(1):
            if stage.stopping.wait(1):
                return
            self.live_through(second % MONTH_S)

    def live_through(self, second: int) -> None:
        carrier = self.carrier
        if second == 0:
            carrier.used_mb.clear()
        if second in (SUSPENDED_S.start, SUSPENDED_S.stop):
            carrier.status[SUSPENDED] = STOPPED if second in SUSPENDED_S else ONLINE
        for card in self.cards:
            if carrier.status[card["iccid"]] == ONLINE:
                carrier.used_mb[card["iccid"]] += 1 if card["iccid"] == HUNGRY or "device_code" in card else 0.05
