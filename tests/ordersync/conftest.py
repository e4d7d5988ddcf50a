import json
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qsl, urlsplit

import pytest

from tests.events.webhooks.peer import Peer
from tests.support.api import Api
from wes_core import clock

START = datetime(2026, 1, 5, 5, tzinfo=UTC)  # Three hours before a plant's clock starts.


def minute(number):
    return START + timedelta(minutes=number)


def order(order_id, at=0, qty=1, sku="NOTHING", **more):
    return {"order_id": order_id, "updated_at": minute(at).isoformat(), "lines": [{"sku": sku, "qty": qty}]} | more


def one_a_minute(count):
    return [order(f"SO-{number:03}", number) for number in range(count)]


def reply(document, status=200, **headers):
    return status, headers, json.dumps(document).encode()


class Upstream(Peer):
    """Pages `orders` by cursor. `instead(query)` may give another answer."""

    def __init__(self):
        super().__init__()
        self.orders, self.page_size, self.instead = [], 7, lambda query: None
        self.queries, self.times, self.headers = [], [], None

    def answer(self, path, headers, body):
        query, self.headers = dict(parse_qsl(urlsplit(path).query)), headers
        self.queries.append(query)
        self.times.append(clock.now())
        if other := self.instead(query):
            return other
        found, first = self.within(query), int(query.get("cursor", 0))
        last = first + self.page_size
        return reply({"orders": found[first:last], "next": str(last) if last < len(found) else None})

    def within(self, query):
        start, end = (datetime.fromisoformat(query[name]) for name in ("from", "to"))
        return [one for one in self.orders if start <= datetime.fromisoformat(one["updated_at"]) < end]

    def always(self, *rows):
        self.instead = lambda query: reply({"orders": rows})

    def shift_pages(self, answer):
        """The first order changes once the first page has been read, so every later one moves up."""

        def shifting(query):
            if len(self.queries) == 2:
                self.orders[0] = order("SO-000", 100)
            return answer(query)

        self.orders, self.instead = one_a_minute(10), shifting

    def source(self, **settings):
        entry = {"code": "oms", "url": self.url, "start_at": START.isoformat(), "slice_s": 3600, "parts": 1}
        return entry | {"every_s": None, "alarm_after_s": 86_400} | settings


@pytest.fixture
def upstream():
    upstream = Upstream()
    yield upstream
    upstream.close()


@pytest.fixture
def open_source(open_plant, upstream):
    return lambda site=None, **settings: open_plant((site or {}) | {"order_sources": [upstream.source(**settings)]})


def trigger(plant, code="oms"):
    return plant.post(f"/order-sources/{code}/trigger")["outcome"]


def sync(plant, code="oms"):
    outcome = trigger(plant, code)
    plant.settle()
    return outcome


def reread(plant, start=0, end=60):
    plant.post("/order-sources/oms/rereads", {"from": minute(start).isoformat(), "to": minute(end).isoformat()})
    plant.settle()


def slices(plant):
    return plant.all("/order-sources/oms/slices")


def parts(plant, *fields):
    rows = [tuple(part[name] for name in fields) for part in slices(plant)[-1]["parts"]]
    return rows if len(fields) > 1 else [row[0] for row in rows]


def order_ids(plant):
    return sorted(one["order_id"] for one in plant.all("/orders"))


@pytest.fixture(autouse=True)
def _without_the_alarm_for_short_orders(monkeypatch):
    """The orders here ask for goods that no site has, so that they start no work."""
    monkeypatch.setattr(Api, "overlooked_alarms", ["orders_short"])
