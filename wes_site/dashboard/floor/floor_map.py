"""The fixed part of the map. It is cached until the layout or a block changes."""

import hashlib
import json
from functools import lru_cache
from typing import NamedTuple

from dispatch.fleet.configuration import steered_vehicles
from dispatch.models import Device, DeviceType
from warehouse.driving import Point
from warehouse.layout import Layout, Link
from warehouse.models import Block
from warehouse.services.floor import layout
from warehouse.site import Site


class MapData(NamedTuple):
    document: bytes
    # A block leaves this as it is, so that pages need not fetch the document again.
    digest: str
    closed: dict[str, str]
    cut: list[tuple[str, str]]
    steered: frozenset[str]


def floor_map(site: Site) -> MapData:
    return _floor_map(site.layout_stamp)


@lru_cache(maxsize=1)
def _floor_map(layout_stamp: str) -> MapData:
    floor = layout()
    places, index = floor.places.values(), {code: position for position, code in enumerate(floor.places)}
    fixed = Device.objects.exclude(type=DeviceType.AGV).order_by("code").values_list("code", "type", "serves")
    content = {
        "places": [[one.code, one.kind, one.x, one.y, one.level, one.capacity] for one in places],
        "paths": [
            [index[link.start], index[link.end], link.one_way, *bend]
            for link in floor.links
            for bend in _bends(floor, link)
        ],
        "fixtures": [[code, kind, [index[one] for one in serves if one in index]] for code, kind, serves in fixed],
    }
    document = json.dumps(content, separators=(",", ":")).encode()
    closed = {one.code: "blocked" if one.blocked else "disabled" for one in places if not one.enabled}
    cut = list(Block.objects.exclude(path_from="").order_by("id").values_list("path_from", "path_to"))
    steered = frozenset(steered_vehicles().values_list("code", flat=True))
    return MapData(document, hashlib.sha256(document).hexdigest()[:16], closed, cut, steered)


def _bends(floor: Layout, link: Link) -> list[list[Point]]:
    """For each course that vehicles take on a path, its points between the ends."""
    if not link.rules:
        return [[]]
    return [[(round(x, 3), round(y, 3)) for x, y in line[1:-1]] for line in floor.lines_of(link)]
