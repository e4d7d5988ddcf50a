"""Which stations can take work."""

import math
from datetime import datetime
from functools import cache, lru_cache, partial

from django.utils.translation import gettext as _

from dispatch.assignment.rules.routes import Network, Search
from dispatch.assignment.rules.waits import Cause
from dispatch.fleet.rules.devices import Fleet, why_unfit
from dispatch.fleet.services import device_states, tracks
from dispatch.models import Device, DeviceType
from warehouse.services.floor import layout
from warehouse.site import Site
from wes_core.errors import BadInput

# A handheld that is unfit for one of these reasons still has its picker.
AT_WORK = (None, Cause.RESTING, Cause.DEVICE_TIED_UP)
# A trip that waits for one of these does not take a place in its destination's queue.
STUCK = (
    Cause.NO_WAY,
    Cause.NO_VEHICLE_REACHES,
    Cause.FRONT_OCCUPIED,
    Cause.HELD,
    Cause.BLOCKED,
    Cause.WAY_BLOCKED,
    Cause.NO_SLOT,
    Cause.WRONG_TYPE,
    Cause.NO_DEVICE_FOR_TYPE,
)


def served_stations(site: Site, now: datetime) -> dict[str, bool]:
    """The enabled stations that have a handheld, each with whether a picker is there now."""
    manned: dict[str, bool] = {}
    for device in device_states(site, now, [DeviceType.HANDHELD]):
        for code in device.serves:
            manned[code] = manned.get(code, False) or why_unfit(device, site.min_battery) in AT_WORK
    return {station.code: manned[station.code] for station in layout(site).stations if station.code in manned}


def worked_from_page(site: Site) -> set[str]:
    """The stations all of whose handhelds are worked from the station page."""
    return _worked_from_page(site.layout_stamp)


@lru_cache(maxsize=1)
def _worked_from_page(layout_stamp: str) -> set[str]:
    handhelds = Device.objects.filter(type=DeviceType.HANDHELD).values_list("controller", "serves")
    with_controller = {code for controller, serves in handhelds if controller for code in serves}
    return {code for _controller, serves in handhelds for code in serves} - with_controller


class Reachability:
    """Where a container could get to, if nothing were full or blocked."""

    def __init__(self, site: Site, now: datetime) -> None:
        self.floor = layout(site).unblocked
        network = Network(self.floor, tracks(site), Fleet(partial(device_states, site, now), site.min_battery))
        self._search = cache(lambda start: Search(network, start, lambda code: True))

    def leads(self, start: str, end: str) -> bool:
        return (not self.floor.has_rules and self.floor.reaches(start, end)) or self.seconds(start, end) < math.inf

    def seconds(self, start: str, end: str) -> float:
        route = self._search(start).to(end)
        return 0 if start == end else route.seconds if route else math.inf


class OpenRoutes:
    """Where a container can be brought with the blocks as they are, once there is room and a device is free."""

    def __init__(self, site: Site, now: datetime) -> None:
        self.floor = layout(site)
        self.network = Network(self.floor, tracks(site), Fleet(partial(device_states, site, now), site.min_battery))
        self._known: dict[tuple[object, str], bool] = {}

    def leads(self, start: str, end: str) -> bool:
        if start == end or self.floor[start].blocked:
            return start == end
        # One search answers for a whole region, but for the places on a lift or conveyor.
        key = start if start in self.network.tracks_at else self.floor.region(start), end
        if key not in self._known:
            self._known[key] = self._has_route(start, end)
        return self._known[key]

    def _has_route(self, start: str, end: str) -> bool:
        if self.floor.reaches(start, end) and self.network.vehicles_carrying(start, end):
            return True
        return bool(self.network.tracks and Search(self.network, start, lambda code: self.floor[code].enabled).to(end))


def nearest_station(routes: Reachability, stations: dict[str, bool], start: str | None) -> str:
    if not stations:
        raise BadInput("no_station", _("No enabled station has a handheld that could count."))
    start = start or next(iter(stations))  # It is on a device, being moved aside.
    return min(
        stations, key=lambda code: (not routes.leads(start, code), not stations[code], routes.seconds(start, code))
    )
