"""From a vehicle's position to the ground that it holds."""

import math
from collections.abc import Collection
from typing import NamedTuple

from dispatch.traffic.roads import Roads
from dispatch.traffic.timetable import Timetable, Vehicle

ON_THE_SPOT_M = 0.1
NEAR_A_PATH_M = 0.5


class Position(NamedTuple):
    x: float
    y: float
    map_id: str
    theta: float = 0


class Standing(NamedTuple):
    nodes: tuple[int, ...]  # Its node, or the ends of the path that it is on, in the direction that it will leave.
    ground: tuple[int, ...] = ()  # More nodes, which keep others from where it really stands.
    can_leave: bool = True
    is_on_paths: bool = True


def locate(table: Timetable, vehicle: Vehicle, position: Position, preferred: Collection[int] = ()) -> Standing:
    """`preferred` are the nodes that it is thought to be at or heading for."""
    roads, (x, y, map_id, _theta) = table.roads, position
    graph = roads.graph(vehicle.type, vehicle.loaded)
    for level in roads.levels_of[map_id]:
        on_the_spot = roads.clearance.nodes_around(x, y, level, ON_THE_SPOT_M)
        if nodes := [node for _metres, node in on_the_spot if graph[node] or node in preferred]:
            return Standing((min(nodes, key=lambda node: node not in preferred),))
    ground, is_on_paths = ground_around(roads, position, vehicle.radius), False
    for level in roads.levels_of[map_id]:
        for metres, line in roads.clearance.lines_around(x, y, level, NEAR_A_PATH_M):
            ways = [(line.start, line.end), (line.end, line.start)]
            ways.sort(key=lambda way: (way[1] not in preferred, math.dist((x, y), roads.places[way[1]][2:4])))
            for even_blocked, (start, end) in ((blocked, way) for blocked in (False, True) for way in ways):
                road = roads.between(start, end, vehicle.type, vehicle.loaded, even_blocked)
                if road and road.line == line:
                    is_on_paths = True
                    if not table.is_held(vehicle, (end,) if road.lane is None else (end, road.lane)):
                        return Standing((start, end), ground if metres > ON_THE_SPOT_M else ())
    return Standing(ground[:1], ground[1:], False, is_on_paths)


def ground_around(roads: Roads, position: Position, radius: float) -> tuple[int, ...]:
    """Nodes that no vehicle can do without if it is to come near this spot. Nearest first."""
    nodes, within, (x, y) = dict[int, None](), radius + roads.clearance.reach / 2, position[:2]
    for level in roads.levels_of[position.map_id]:
        nodes |= {node: None for _metres, node in roads.clearance.nodes_around(x, y, level, within)}
        for _metres, line in roads.clearance.lines_around(x, y, level, within):
            if line.start not in nodes and line.end not in nodes:
                nodes[min(line[:2], key=lambda node: math.dist((x, y), roads.places[node][2:4]))] = None
    return tuple(nodes)


def is_near_base(roads: Roads, vehicle: Vehicle, position: Position, within: float) -> bool:
    base, point = vehicle.visits[: vehicle.held], position[:2]
    places = [roads.places[visit.node] for visit in base]
    if not any(place.map_id == position.map_id for place in places):
        return False
    if any(math.dist(point, place[2:4]) <= within for place in places):
        return True
    lines = [visit.road.line for visit in base if visit.road]
    around = (roads.clearance.lines_around(*point, level, within) for level in roads.levels_of[position.map_id])
    return any(line in lines for found in around for _metres, line in found)
