import threading
import time
from collections import Counter

from django.test import TestCase

from polling.queues import queues
from polling.rules.checks import Check
from polling.services import calls
from tests.support.api import Api
from tests.support.sites import empties
from wes_core import clock
from wes_site.setup.site.loading import load_site
from wes_site.simulator.scenes.sim_cards import Carrier

ONLINE, READY, STOPPED = "正常", "准备", "停机"
PAST, FUTURE = "2026-01-01T00:00:00Z", "2030-01-01T00:00:00Z"


def iccid(number):
    return f"898600{number:014}"


A, B, C = map(iccid, range(3))


def every(seconds, *names):
    return {f"{name}_check_interval": seconds for name in names}


class WatchedCarrier(Carrier):
    """`replies` overrides the answer to (card, call), to a call for any card, or to everything ("*")."""

    def __init__(self):
        super().__init__()
        self.calls, self.replies, self.lock = Counter(), {}, threading.Lock()
        self.seconds = self.in_flight = self.peak = 0

    def answer(self, method, card, what):
        with self.lock:
            self.calls[card, what] += 1
            self.in_flight += 1
            self.peak = max(self.peak, self.in_flight)
        time.sleep(self.seconds)
        with self.lock:
            self.in_flight -= 1
        reply = self.replies.get((card, what)) or self.replies.get(what) or self.replies.get("*")
        return reply or super().answer(method, card, what)

    def site(self, cards=({},), settings=None, configs=None, **config):
        polling = {
            "gateway_url": self.url,
            "gateway_token": self.token,
            "configs": configs or [{"name": "all"} | config],
        }
        return empties(3) | {
            "polling": polling | (settings or {}),
            "cards": [{"iccid": iccid(number)} | card for number, card in enumerate(cards)],
        }


class CardSite(Api):
    """A plant whose requests commit, as far as Redis can tell."""

    def __init__(self, plant):
        self.plant, self.run, self.run_until = plant, plant.run, plant.run_until

    def call(self, *arguments):
        with TestCase.captureOnCommitCallbacks(execute=True):
            return self.plant.call(*arguments)

    def load(self, site):
        with TestCase.captureOnCommitCallbacks(execute=True):
            load_site(site)

    def card(self, card=A):
        return self.get(f"/cards/{card}")

    def change(self, card=A, **values):
        return self.ok("PATCH", f"/cards/{card}", values)

    def state(self, card=A):
        found = self.card(card)
        return found["network_status"], found["stopped_by"]

    def story(self, card=A):
        return [entry["message"] for entry in self.all(f"/cards/{card}/history")]

    def queue(self, check=Check.CARD_STATUS):
        return next(queue for queue in self.get("/polling")["queues"] if queue["type"] == check)

    def holds(self, device="V1"):
        return self.get(f"/devices/{device}")["holds"]


def depths():
    return [queues().depth(check, clock.now().timestamp()).queued for check in Check]


def while_in_flight(monkeypatch, happening):
    """`happening` runs once, after the next batch has its answers and before they are stored."""
    ask = calls.ask

    def ask_and_dawdle(*arguments):
        monkeypatch.setattr(calls, "ask", ask)
        answers = ask(*arguments)
        happening()
        return answers

    monkeypatch.setattr(calls, "ask", ask_and_dawdle)
