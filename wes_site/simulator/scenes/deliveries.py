"""The demo's cash centre, through the public API. The ATM plan is left for the visitor to run from the board."""

import contextlib
import time
from itertools import pairwise
from typing import Any

import httpx

from wes_site.simulator.sample import STEERED_VEHICLE
from wes_site.simulator.scenes.base import Stage

BRANCH_LINES = [str(number) for number in range(101, 141)]
ATM_LINES = [str(number) for number in range(901, 909)]
WEST, EAST = 4, 26
ENTRY = "CART-IN"

LOOK_EVERY_S = 0.5  # Sooner than a vehicle can bring the next cart to a berth.
CALLED_AT_A_TIME = 9
CREW_TAKES_S = 25
ROUND_TAKES_S = 45


def _way(x: int, y: int) -> str:
    return f"W{x}-{y}"


class DeliveriesScene:
    def __init__(self) -> None:
        self.since: dict[str, float] = {}  # When each cart reached its berth, or left.
        self.on_the_road: list[str] = []

    def add_to(self, site: dict[str, Any]) -> None:
        def add(code: str, kind: str, x: int, y: int, beside: str | None = None, **more: Any) -> str:
            site["locations"].append({"code": code, "kind": kind, "x": x, "y": y} | more)
            site["paths"] += [{"from": code, "to": beside}] if beside else []
            return code

        rows = [[add(_way(x, y), "waypoint", x, y) for x in range(WEST, EAST + 1)] for y in (17, 20, 23)]
        columns = [[_way(x, y) for y in (14, 17, 20, 23)] for x in (WEST, 15, EAST)]
        site["paths"] += [{"from": a, "to": b} for way in rows + columns for a, b in pairwise(way)]

        cells = [(x, y, aisle) for y, aisle in ((16, 17), (18, 17), (19, 20)) for x in range(5, 23) if x != 15]
        vault = [add(f"VAULT-{n:02}", "storage", x, y, _way(x, aisle)) for n, (x, y, aisle) in enumerate(cells, 1)]
        for n in range(1, 7):
            add(f"H{n}", "berth", 2 + 3 * n, 24, _way(2 + 3 * n, 23), sort_no=n)
            add(f"Q{n}", "waiting", 15 + n, 22, _way(15 + n, 23), sort_no=n)
        add(ENTRY, "entry", 12, 21, _way(12, 20), capacity=2)
        for n in (1, 2, 3):
            parking = add(f"TUG-PARK-{n}", "parking", 5 + n, 21, _way(5 + n, 20))
            site["devices"].append({"code": f"TUG-{n}", "location": parking} | STEERED_VEHICLE)

        lines = [(number, "branch") for number in BRANCH_LINES] + [(number, "atm") for number in ATM_LINES]
        site["containers"] += [
            {"code": f"CART-{number}", "location": slot} for (number, _type), slot in zip(lines, vault, strict=False)
        ]
        site["lines"] = [{"line_no": number, "line_type": kind, "handcart": f"CART-{number}"} for number, kind in lines]

    def run(self, stage: Stage) -> None:
        self.api, self.controller, stopping = stage
        while not stopping.is_set():
            with contextlib.suppress(httpx.HTTPError):
                self._post("/delivery/start", {"lineType": "branch"})
                lines = self.api.get("/delivery/lines").raise_for_status().json()["results"]
                self._follow_handovers(lines)
                self._collect(lines)
                self._call(lines)
                self._bring_a_cart_back()
            stopping.wait(LOOK_EVERY_S)

    def _post(self, path: str, body: dict[str, Any]) -> None:
        self.api.post(path, json=body).raise_for_status()

    def _call(self, lines: list[dict[str, Any]]) -> None:
        uncalled = [
            line["lineNo"]
            for line in lines
            if line["lineType"] == "branch" and line["outPace"] == 1 and line["locationNo"] and not line["withdrawn"]
        ]
        if uncalled and sum(line["outPace"] == 2 for line in lines) < 2:
            self._post("/delivery/linesOut", {"lineInfos": uncalled[:CALLED_AT_A_TIME]})

    def _collect(self, lines: list[dict[str, Any]]) -> None:
        """The crews take their time, so that the lane fills and a visitor can get in first."""
        now = time.monotonic()
        for line in lines:
            is_ready = line["outPace"] == 3 and line["lineType"] == "branch"
            if is_ready and now - self.since.setdefault(line["handCartNo"], now) > CREW_TAKES_S:
                self._post("/delivery/handover", {"lineNo": line["lineNo"], "handCartNo": line["handCartNo"]})

    def _follow_handovers(self, lines: list[dict[str, Any]]) -> None:
        """Takes a cart off the floor once it is handed over, whether by this scene or by the visitor."""
        floor = self.controller.floor
        with self.controller.lock:
            for line in lines:
                cart = line["handCartNo"]
                if line["outPace"] == 4 and not line["locationNo"] and floor.places.get(cart) == line["berthNo"]:
                    floor.take_away(cart)
                    self.on_the_road.append(cart)
                    self.since[cart] = time.monotonic()

    def _bring_a_cart_back(self) -> None:
        if self.on_the_road and time.monotonic() - self.since[self.on_the_road[0]] > ROUND_TAKES_S:
            self._post("/containers", {"code": self.on_the_road[0], "location": ENTRY})
            del self.since[cart := self.on_the_road.pop(0)]
            with self.controller.lock:
                self.controller.floor.put(cart, ENTRY)
