"""How each picking station is set up."""

from functools import lru_cache
from typing import NamedTuple

from warehouse.models import Kind, Location
from warehouse.site import Site


class Station(NamedTuple):
    code: str
    slots: int
    needs_totes: bool
    keeps_vehicle: bool
    put_commands: bool


def stations(site: Site) -> dict[str, Station]:
    """Disabled and blocked ones too."""
    return _stations(site.layout_stamp)


def keeping_vehicles(site: Site) -> list[str]:
    return [station.code for station in stations(site).values() if station.keeps_vehicle]


@lru_cache(maxsize=1)
def _stations(layout_stamp: str) -> dict[str, Station]:
    rows = Location.objects.filter(kind=Kind.STATION).order_by("code").values_list(*Station._fields)
    return {row[0]: Station(*row) for row in rows}
