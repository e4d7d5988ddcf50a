"""Floors drawn as pictures, and traffic on them without any protocol."""

import math
from itertools import combinations, pairwise

from dispatch.traffic.control import Traffic
from dispatch.traffic.roads import Roads
from dispatch.traffic.timetable import Stop, Vehicle
from tests.support.sites import box, device, place
from warehouse.layout import Layout, Link, Place

BROKER = {"code": "wcs", "protocol": "vda5050", "url": "mqtt://127.0.0.1:9"}
KINDS = {"c": "charger", "p": "parking", "q": "parking", "s": "station"}

TRACK = """
A     B
|     |
1-2-3-4
|     |
p     c
"""
LOOP = """
  A     B
  |     |
p-1-2-3-4-q
  |     |
  5-6-7-8
  |     |
  C     D
"""


def drawn(picture, vehicles="", containers="", **body):
    """Letters are places, 2 m apart, and capitals are slots. `>` is a path that leads only to the right."""
    marks = {(x, y): mark for y, row in enumerate(picture.splitlines()) for x, mark in enumerate(row) if mark != " "}
    names = {cell: mark for cell, mark in marks.items() if mark.isalnum()}
    sides = {"-": (1, 0), ">": (1, 0), "<": (-1, 0), "|": (0, 1)}
    joints = [(x, y, *sides[mark], mark in "<>") for (x, y), mark in marks.items() if mark in sides]
    body = {"manufacturer": "maker", "radius": 0.5, "speed": 1, "handling_s": 1} | body
    return {
        "timezone": "UTC",
        "locations": [
            place(name, "storage" if name.isupper() else KINDS.get(name, "waypoint"), *cell)
            for cell, name in names.items()
        ],
        "paths": [
            {"from": names[x - a, y - b], "to": names[x + a, y + b], "one_way": one} for x, y, a, b, one in joints
        ],
        "controllers": [dict(BROKER)],
        "devices": [device(f"V{n}", "agv", location=at, **body) for n, at in enumerate(vehicles, 1)],
        "containers": [box(f"box{at}", at) for at in containers],
    }


def grid_layout(links, metres=1):
    """From pairs of cells, each with whether it is one-way."""
    cells = dict.fromkeys(cell for link in links for cell in link[:2])
    places = [Place(str(cell), "waypoint", metres * cell[0], metres * cell[1]) for cell in cells]
    return Layout(places, [Link(str(a), str(b), one_way) for a, b, one_way in links])


class Yard:
    """Vehicles that each take their next step when the test says so, however late that is."""

    def __init__(self, layout, starts, radii):
        self.traffic, self.now, self.done = Traffic(Roads(layout, [""], max(radii))), 0.0, []
        self.vehicles = [Vehicle(f"V{n}", radius) for n, radius in enumerate(radii)]
        for vehicle, start in zip(self.vehicles, starts, strict=True):
            self.traffic.place(vehicle, [start], self.now)

    def send(self, vehicle, *nodes):
        self.traffic.request(vehicle, [Stop((node,), 1) for node in nodes])

    def step(self, vehicle):
        """Returns whether it got on."""
        traffic = self.traffic
        while traffic.has_to_plan(self.now):
            traffic.plan(self.now)
        while vehicle.held < 3 and not vehicle.visits[vehicle.held - 1].stop and traffic.release(vehicle):
            self.assert_apart()
        if vehicle.held == 1:
            return False
        traffic.advance(vehicle, self.now)
        if vehicle.visits[0].stop:
            self.done.append((vehicle, vehicle.visits[0].node))
            traffic.finish_stop(vehicle, self.now)
        return True

    def finish(self):
        while any([self.step(vehicle) for vehicle in self.vehicles]):  # noqa: C419  Each is to move.
            self.now += 1

    def assert_apart(self):
        """Wherever on their bases they might be."""
        for one, other in combinations(self.vehicles, 2):
            least = min(math.dist(a, b) for a in self._points(one) for b in self._points(other))
            assert least >= one.radius + other.radius - 1e-6, (one.code, other.code)

    def _points(self, vehicle):
        corners = [self.traffic.roads.places[visit.node][2:4] for visit in vehicle.visits[: vehicle.held]]
        between = (
            (a[0] + (b[0] - a[0]) * n / 4, a[1] + (b[1] - a[1]) * n / 4)
            for a, b in pairwise(corners)
            for n in (1, 2, 3)
        )
        return [*corners, *between]
