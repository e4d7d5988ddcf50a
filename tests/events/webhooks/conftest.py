import base64
import json
from typing import NamedTuple

import pytest

from tests.events.webhooks.peer import Peer
from tests.support.api import Api
from wes_core import clock

SECRET = "whsec_" + base64.b64encode(b"0123456789abcdef0123456789abcdef").decode()


class Post(NamedTuple):
    path: str
    headers: dict
    body: bytes
    at: object

    @property
    def event(self):
        return json.loads(self.body)


class Receiver(Peer):
    """It never answers on a path that starts with /slow."""

    def __init__(self):
        super().__init__()
        self.posts, self.reply = [], (204, {}, b"")

    def answer(self, path, headers, body):
        self.posts.append(Post(path, dict(headers), body, clock.now()))
        if path.startswith("/slow"):
            self.closing.wait()
        return self.reply

    def hook(self, *types, path="/hook", **more):
        return {"url": self.url + path, "secret": SECRET, "types": list(types)} | more

    def refuse(self, status=500):
        self.reply = (status, {}, b"")

    def accept(self):
        self.reply = (204, {}, b"")

    def order_ids(self, path="/hook"):
        return sorted(post.event["data"]["order_id"] for post in self.posts if post.path == path)


@pytest.fixture
def receiver():
    receiver = Receiver()
    yield receiver
    receiver.close()


@pytest.fixture(autouse=True)
def _without_the_alarm_for_short_orders(monkeypatch):
    """The orders here ask for goods that no site has, so that they start no work."""
    monkeypatch.setattr(Api, "overlooked_alarms", ["orders_short"])
