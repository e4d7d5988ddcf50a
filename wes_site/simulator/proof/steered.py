"""A shift for steered vehicles: a narrow floor, work that crosses it, and every mishap of theirs."""

from collections.abc import Iterator
from itertools import count, pairwise
from random import Random
from typing import Any

from dispatch.fleet import services as fleet
from dispatch.models import Task
from dispatch.tasks import control
from dispatch.tasks import services as tasks
from dispatch.tasks.serializers import TaskInput
from outbound.orders.serializers import OrderInput
from outbound.orders.services import orders
from warehouse.models import Block
from warehouse.serializers import BlockInput
from warehouse.services import blocks
from wes_core import clock
from wes_core.api.serializers import validated
from wes_site.setup.site.loading import load_site
from wes_site.simulator.checker import disagreements
from wes_site.simulator.faults import FaultyWire
from wes_site.simulator.people import NAME, cancel_an_impossible_move
from wes_site.simulator.proof.agenda import Agenda
from wes_site.simulator.proof.verdict import left_over
from wes_site.simulator.run import Simulation
from wes_site.simulator.staging import floor_of
from wes_site.simulator.steered.virtual import SteeredFloor

SHIFT_S, TIME_TO_FINISH_S, ACTS, SEVERITY = 120, 5000, 16, 3
APART_M = 2

Record = dict[str, Any]


def make_site(random: Random) -> Record:
    """A single track or a ring, one-way or not, with paths that cross and a dead end at every node."""
    width, shape = random.randint(5, 7), random.choice(["track", "ring", "one-way ring"])
    rows = [[(x, y) for x in range(width)] for y in range(1 if shape == "track" else 2)]
    road = [*rows[0], *rows[-1][::-1], rows[0][0]] if rows[1:] else rows[0]
    links = [(a, b, shape == "one-way ring") for a, b in pairwise(road)]
    if rows[1:] and random.random() < 0.5:
        x = random.randrange(width - 1)
        links += [((x, 0), (x + 1, 1), False), ((x + 1, 0), (x, 1), False)]
    ends = []
    for x, y, side in [(x, y, side) for x in range(width) for y, side in ((0, -1), (len(rows) - 1, 1))]:
        dead_end = [(x, y + side * depth) for depth in range(random.choice([2, 2, 3]))]
        links += [(a, b, False) for a, b in pairwise(dead_end)]
        ends.append(dead_end[-1])
    random.shuffle(ends)
    kinds = dict.fromkeys(ends, "storage") | dict(zip(ends, ["station", "charger", "parking"], strict=False))
    cells = list(dict.fromkeys(cell for link in links for cell in link[:2]))
    station = {"capacity": 2, "keeps_vehicle": random.random() < 0.5}
    return {
        "settings": {"step_timeout_s": 40, "sweep_interval_s": 10},
        "locations": [
            {"code": _code(cell), "kind": kinds.get(cell, "waypoint"), "x": APART_M * cell[0], "y": APART_M * cell[1]}
            | (station if cell == ends[0] else {})
            for cell in cells
        ],
        "paths": [{"from": _code(a), "to": _code(b), "one_way": one_way} for a, b, one_way in links],
        "controllers": [
            {"code": "broker", "protocol": "vda5050", "url": "mqtt://simulator"},
            {"code": "wcs", "url": "http://simulator"},
        ],
        "devices": [
            *(_vehicle(n, cell, random) for n, cell in enumerate(random.sample(cells, random.randint(2, 5)))),
            {"code": "H", "type": "handheld", "controller": "wcs", "serves": [_code(ends[0])], "handling_s": 3},
        ],
        "containers": [
            {"code": f"C{n}", "location": _code(cell), "stock": [{"sku": f"S{n}", "qty": 100}]}
            for n, cell in enumerate(ends[3:8])
        ],
    }


def _code(cell: tuple[int, int]) -> str:
    return "N{}_{}".format(*cell)


def _vehicle(number: int, cell: tuple[int, int], random: Random) -> Record:
    about = {"code": f"V{number}", "type": "agv", "controller": "broker", "manufacturer": "simulated"}
    body = {"radius": random.choice([0.4, 0.6, 0.9]), "speed": random.choice([1, 2]), "handling_s": 1}
    return about | body | {"location": _code(cell), "vda_version": random.choice(["2.0.0", "2.1.0", "3.0.0"])}


class Shift:
    def __init__(self, random: Random, document: Record, floor: SteeredFloor) -> None:
        self.random, self.document, self.floor = random, document, floor
        self.numbers, self.agenda = count(), Agenda()
        weights = {self._move: 8, self._order: 4, self._cancel: 2, self._obstruct: 2, self._resize: 0.3}
        for act in random.choices(list(weights), list(weights.values()), k=ACTS):
            self.agenda.add(random.uniform(0, SHIFT_S * random.choice([0.1, 1])), act)
        self.agenda.add(SHIFT_S, self._lift_obstructions)

    def _any(self, section: str) -> Record:
        return dict(self.random.choice(self.document[section]))

    def _move(self) -> None:
        slot = self.random.choice([one["code"] for one in self.document["locations"] if one["kind"] == "storage"])
        body = {"type": "move", "container_code": self._any("containers")["code"], "end_point": slot}
        tasks.submit([validated(TaskInput(), body | {"ref": f"t{next(self.numbers)}"})])

    def _order(self) -> None:
        lines = [{"sku": self._any("containers")["stock"][0]["sku"], "qty": 1}]
        orders.submit([validated(OrderInput(), {"order_id": f"o{next(self.numbers)}", "lines": lines})])

    def _cancel(self) -> None:
        if unfinished := list(Task.objects.unfinished().filter(origin="").order_by("id")):
            control.cancel(self.random.choice(unfinished).id, NAME)

    def _obstruct(self) -> None:
        obstacle, vehicle = self.random.choice(["block", "block", "pause", "stop", "stop all"]), self._vehicle()
        if obstacle == "block":
            blocks.place(validated(BlockInput(), {"location": self._any("locations")["code"]}), NAME)
        elif obstacle == "stop all":
            fleet.set_site_paused(True, NAME, stop=True)
        else:
            fleet.pause_device(vehicle["code"], NAME, stop=obstacle == "stop")
        self.agenda.add(self.floor.now + self.random.uniform(1, 60), self._lift_obstructions)

    def _resize(self) -> None:
        """All plans are then made anew."""
        load_site({"devices": [self._vehicle() | {"speed": self.random.uniform(1, 2)}]})

    def _vehicle(self) -> Record:
        return dict(self.random.choice(self.document["devices"][:-1]))

    def _lift_obstructions(self) -> None:
        fleet.set_site_paused(False, NAME)
        for block in Block.objects.order_by("id"):
            blocks.lift(block.id, NAME)
        for device in self.document["devices"]:
            fleet.resume_device(device["code"], NAME)


def prove(seed: int, time: clock.VirtualClock) -> list[str]:
    """Plays the seed's shift on an empty site, and returns every promise that was broken."""
    random = Random(seed)
    document = make_site(random)
    floor = floor_of(load_site(document))
    assert isinstance(floor, SteeredFloor)
    for vehicle in floor.vehicles.values():
        vehicle.machine.battery, vehicle.machine.drain_per_m = random.uniform(15, 100), 0.1
        vehicle.senses_loads = random.random() < 0.7
    shift, wire = Shift(random, document, floor), FaultyWire(floor, random, SHIFT_S, SEVERITY)
    wire.mishaps.may_push = True
    simulation = Simulation(wire, shift.agenda)
    simulation.run(time, limit_s=TIME_TO_FINISH_S)
    while cancel_an_impossible_move():
        simulation.run(time, limit_s=floor.now + TIME_TO_FINISH_S)
    return [*floor.violations, *disagreements(floor), *left_over(), *_still_moving(floor)]


def _still_moving(floor: SteeredFloor) -> Iterator[str]:
    for code, pilot in floor.master.pilots.items():
        if pilot.order or pilot.jobs.current or pilot.vehicle.frozen or len(pilot.vehicle.visits) != 1:
            yield f"{code} has not come to rest: {pilot.record()}"
