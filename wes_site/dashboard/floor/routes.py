"""The way that each vehicle takes: as planned for a steered one, and as expected for any other."""

from collections.abc import Iterable
from itertools import takewhile
from typing import Any

from django.db.models import QuerySet

from dispatch.fleet.rules.devices import DeviceState
from dispatch.fleet.steering import VehicleView
from dispatch.models import Command, DeviceType
from warehouse.layout import Layout
from wes_core.db.prepared import prepared
from wes_site.dashboard.floor.rules import Point, corners

# A search of the paths takes the engine's time, so a burst of new trips is drawn over several refreshes.
SEARCHES_AT_ONCE = 10


@prepared
def _next_stops() -> QuerySet[Command, Any]:
    commands = Command.objects.open().filter(cancels=None)
    return commands.values_list("device", "loaded", "step__start_point", "end_point")


class Routes:
    def __init__(self) -> None:
        self.floor: Layout | None = None
        self.known: dict[tuple[str, str], list[Point]] = {}
        self.searched: set[tuple[str, str]] = set()

    def of(self, devices: Iterable[DeviceState], floor: Layout) -> dict[str, list[Point]]:
        stops = {code: end if loaded else start or end for code, loaded, start, end in _next_stops()}
        legs = {
            one.code: (one.location, stops[one.code])
            for one in devices
            if one.type == DeviceType.AGV and one.location and stops.get(one.code) in floor.places
        }
        if floor is not self.floor:
            # Most ways stay as they are after a block, so each is shown until it has been searched again.
            self.floor, self.searched = floor, set()
        wanted = set(legs.values())
        self.known = {leg: way for leg, way in self.known.items() if leg in wanted}
        self.searched &= wanted
        for leg in list(wanted - self.searched)[: SEARCHES_AT_ONCE if floor.links else None]:
            self.known[leg] = _way(floor, *leg)
            self.searched.add(leg)
        return {code: way for code, leg in legs.items() if (way := self.known.get(leg))}


def _way(floor: Layout, start: str, end: str) -> list[Point]:
    if start == end or not floor.reaches(start, end):
        return []
    return corners(floor.course(floor.route(start, end)))


def plan_of(view: VehicleView, floor: Layout) -> dict[str, list[Point]]:
    """Its base, its horizon, and the nodes that it holds beside its base."""

    def line(codes: list[str]) -> list[Point]:
        return corners(floor.course(codes)) if codes else []

    route = list(takewhile(floor.__contains__, view.route))  # The layout may be newer than the plan.
    return {
        "base": line(route[: view.held]),
        "horizon": line(route[max(0, view.held - 1) :]) if route[view.held :] else [],
        "ground": [(floor[code].x, floor[code].y) for code in view.ground if code in floor],
    }
