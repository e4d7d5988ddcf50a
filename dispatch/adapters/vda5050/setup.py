"""What the master control needs to know of the site, as plain data."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from warehouse.layout import Layout


class Identity(NamedTuple):
    controller: str
    manufacturer: str
    serial_number: str


class VehicleSetup(NamedTuple):
    code: str
    identity: Identity
    version: str
    radius: float
    speed: float
    handling_s: float
    type: str
    load_parameters: Mapping[str, Any]
    location: str | None  # Where it is taken to stand until it has been heard.
    put_by_hand: list[Any] | None


class Setup(NamedTuple):
    layout: Layout
    vehicles: Mapping[str, VehicleSetup]
    answer_within_s: float = 3
    resends: int = 3
    offline_after_s: float = 10
    is_stopped: bool = False
    # By the vehicles' codes.
    held: Collection[str] = ()
    stopped: Collection[str] = ()
    kept: Mapping[str, str] = {}  # The stations at which they are to stay under their racks.
    loads: Mapping[str, str] = {}
    keeping_stations: Collection[str] = ()

    @property
    def longest_delay_s(self) -> float:
        return self.answer_within_s * (self.resends + 1)
