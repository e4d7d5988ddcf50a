"""A web shop that cannot push, so that its orders are pulled."""

import json
import secrets
import threading
from datetime import datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from random import Random
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from wes_core import clock
from wes_site.simulator import sample
from wes_site.simulator.scenes.base import Stage

ORDER_EVERY_S = 15
LATE_EVERY = 4  # Orders. It commits after its slice was read, and the overlap finds it.
LATE_BY = timedelta(seconds=20)
PAGE_SIZE = 2


class OrderSourceScene:
    def __init__(self) -> None:
        self.orders: list[tuple[datetime, dict[str, Any]]] = []
        self.random, self.authorization = Random(), f"Bearer {secrets.token_urlsafe()}"
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), _handler_for(self))
        threading.Thread(target=self.server.serve_forever, daemon=True).start()

    def add_to(self, site: dict[str, Any]) -> None:
        source = {
            "code": "webshop",
            "url": f"http://127.0.0.1:{self.server.server_port}/orders",
            "auth_value": self.authorization,
            "id_prefix": "WEB-",
            "start_at": clock.now().replace(microsecond=0).isoformat(),
        }
        pace = {"slice_s": 10, "parts": 2, "lag_s": 2, "overlap_s": 30, "every_s": 2}
        site.setdefault("order_sources", []).append(source | pace)

    def run(self, stage: Stage) -> None:
        for number in count(1):
            self.sell(number)
            if stage.stopping.wait(ORDER_EVERY_S):
                break
        self.server.shutdown()

    def sell(self, number: int) -> None:
        at = clock.now() - (timedelta() if number % LATE_EVERY else LATE_BY)
        lines = [{"sku": sku, "qty": self.random.randint(1, 4)} for sku in self.random.sample(sample.GOODS, 2)]
        self.orders.append((at, {"order_id": str(number), "updated_at": at.isoformat(), "lines": lines}))

    def page(self, query: dict[str, str]) -> dict[str, Any]:
        start, end = datetime.fromisoformat(query["from"]), datetime.fromisoformat(query["to"])
        found, first = [order for at, order in self.orders if start <= at < end], int(query.get("cursor", 0))
        last = first + PAGE_SIZE
        return {"orders": found[first:last], "next": str(last) if last < len(found) else None}


def _handler_for(shop: OrderSourceScene) -> type[BaseHTTPRequestHandler]:
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            if not secrets.compare_digest(self.headers.get("Authorization", "").encode(), shop.authorization.encode()):
                return self.send_error(401)
            try:
                page = shop.page(dict(parse_qsl(urlsplit(self.path).query)))
            except (KeyError, ValueError, TypeError):
                return self.send_error(400)
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(page).encode())
            return None

        def log_message(self, *args: Any) -> None:
            pass

    return Handler
