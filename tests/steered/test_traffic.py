"""Traffic control alone, with vehicles that step in any order."""

import math
from collections import deque
from random import Random

import pytest

from dispatch.traffic.clearance import Clearance, Line
from dispatch.traffic.roads import Roads
from tests.steered.floors import Yard, grid_layout

SIDES = [(0, 1), (1, 0), (0, -1), (-1, 0)]


def narrow_floor(random, has_loops):
    """Mostly long dead ends."""
    cells, links, size = [(0, 0)], {}, random.randint(7, 13)
    while len(cells) < size:
        start, side = random.choice(cells[-2:] if random.random() < 0.7 else cells), random.choice(SIDES)
        end = start[0] + side[0], start[1] + side[1]
        if end not in cells or (has_loops and random.random() < 0.5):
            links.setdefault(frozenset((start, end)), (start, end, False))
            cells += [end] * (end not in cells)
    return grid_layout(list(links.values()))


def can_be_done(roads, starts, goal):
    """By trying every single move of every vehicle."""
    graph, first = roads.graph("", False), (starts[0], frozenset(starts[1:]))
    seen, queue = {first}, deque([first])
    while queue:
        mover, others = queue.popleft()
        if mover == goal:
            return True
        for node in (mover, *others):
            for end in {road.end for road in graph[node]} - others - {mover}:
                if (state := (end, others) if node == mover else (mover, others - {node} | {end})) not in seen:
                    seen.add(state)
                    queue.append(state)
    return False


def test_a_vehicle_gets_through_whenever_any_moves_could_get_it_there():
    outcomes = set()
    for seed in range(150):
        random = Random(seed)
        nodes = range(len((layout := narrow_floor(random, has_loops=seed % 2)).places))
        starts, goal = random.sample(nodes, random.randint(2, 5)), random.choice(nodes)
        yard = Yard(layout, starts, [0.4] * len(starts))
        yard.send(yard.vehicles[0], goal)
        yard.finish()
        outcomes.add(is_done := bool(yard.done))
        assert is_done == can_be_done(yard.traffic.roads, starts, goal), seed
        assert is_done != ("V0" in yard.traffic.obstructions), seed
    assert outcomes == {True, False}


@pytest.mark.parametrize("seed", range(12))
def test_no_order_of_delays_and_stalls_brings_a_collision_or_a_deadlock(seed):
    random = Random(seed)
    links = [
        ((x, y), (x + a, y + b), False)
        for x in range(5)
        for y in range(4)
        for a, b in SIDES[:2]
        if x + a < 5 and y + b < 4
    ]
    links += [((1, 1), (2, 2), True), ((2, 1), (1, 2), False), ((2, 0), (4, 1), True)]
    yard = Yard(
        grid_layout(links, metres=2), random.sample(range(20), 8), [random.choice([0.3, 0.6, 0.95]) for _ in range(8)]
    )
    sent = 0
    for _turn in range(300):
        yard.now += random.expovariate(3)
        vehicle = random.choice(yard.vehicles)
        if random.random() < 0.05 or (vehicle.frozen and random.random() < 0.3):
            yard.traffic.freeze(vehicle, not vehicle.frozen)
        elif not (vehicle.stops or any(visit.stop for visit in vehicle.visits)):
            yard.send(vehicle, *random.choices(range(20), k=2))
            sent += 2
        elif not vehicle.frozen:
            yard.step(vehicle)
            yard.traffic.reconsider(vehicle, yard.now)
    for vehicle in yard.vehicles:
        yard.traffic.freeze(vehicle, False)
    yard.now += 60
    yard.finish()
    assert len(yard.done) == sent > 20


def test_a_frozen_vehicle_is_driven_round_or_named():
    ring = [(0, 0), (1, 0), (2, 0), (2, 1), (1, 1), (0, 1)]
    yard = Yard(
        grid_layout([(a, b, False) for a, b in zip(ring, ring[1:] + ring[:1], strict=True)]), [0, 1, 4], [0.4] * 3
    )
    mover, ahead, round_the_back = yard.vehicles
    for vehicle in (ahead, round_the_back):
        yard.traffic.freeze(vehicle, True)
    yard.send(mover, 2)
    yard.finish()
    assert (yard.done, yard.traffic.obstructions["V0"][:2]) == ([], (("V1",), "(1, 0)"))
    yard.traffic.remove(yard.vehicles.pop())
    yard.now += 1
    yard.finish()
    assert (yard.done, [visit.node for visit in ahead.visits]) == ([(mover, 2)], [1])


def test_only_paths_that_cross_or_pass_a_node_are_lanes():
    nodes = [(0, 0, 0), (10, 0, 0), (5, -5, 0), (5, 5, 0), (8, 0.5, 0), (20, 0, 0), (5, -5, 1), (5, 5, 1)]
    lines = [Line(a, b, (nodes[a][:2], nodes[b][:2])) for a, b in [(0, 1), (2, 3), (1, 5), (6, 7)]]
    clearance = Clearance(nodes, lines, reach=1)
    across, along = clearance.lanes[1], clearance.lanes[0]
    assert (clearance.lanes.keys(), dict(clearance.near[along])) == ({0, 1}, {along: 0, across: 0, 4: 0.5})


def test_a_curve_keeps_its_clearance_where_it_really_runs():
    nodes, bow = [(0, 0, 0), (10, 0, 0), (5, 0, 0), (5, 3.5, 0)], ((0, 0), (2, 3), (8, 3), (10, 0))
    clearance = Clearance(nodes, [Line(0, 1, bow)], reach=1)
    assert [node for node, _metres in clearance.near[clearance.lanes[0]][1:]] == [3]


def test_a_site_without_vehicles_or_places_has_roads():
    assert Roads(grid_layout([]), [], 0).clearance.nodes_around(0, 0, 0, math.inf) == []
