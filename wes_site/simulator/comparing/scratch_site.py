"""A scratch site that is loaded once, and set back for each run."""

import gc
import sqlite3
from typing import Any

from django.db import connection
from django.utils.translation import gettext as _

from dispatch.fleet import configuration
from dispatch.fleet.rules.devices import AGV
from dispatch.models import Device
from warehouse.layout import layout_of
from warehouse.site import change_site, current_site
from wes_core.errors import BadInput
from wes_site.setup.site.loading import load_site
from wes_site.simulator.comparing.rules import placed_apart, resized
from wes_site.simulator.floor import SimulatedFloor
from wes_site.simulator.staging import favour_speed, floor_of, make_tables


class ScratchSite:
    def __init__(self, site: Any) -> None:
        make_tables()
        self.sections = load_site(site)
        self.policy = current_site().policy
        self.devices = self.sections.get("devices", [])
        self.vehicles = sum(device["type"] == AGV for device in self.devices)
        self._untouched: sqlite3.Connection | None = None

    def set_up(self, policy: str, vehicles: int) -> SimulatedFloor:
        self._set_back()
        change_site(policy=policy)
        devices = self.devices if vehicles == self.vehicles else self._resize_fleet(vehicles)
        floor = floor_of(self.sections | {"devices": devices})
        favour_speed()
        return floor

    def _set_back(self) -> None:
        if self._untouched:
            self._untouched.backup(connection.connection)
            gc.unfreeze()  # Or the floors of earlier runs would stay in memory.
            gc.collect()
        else:
            self._untouched = sqlite3.connect(":memory:")
            connection.connection.backup(self._untouched)

    def _resize_fleet(self, vehicles: int) -> list[dict[str, Any]]:
        if not self.vehicles:
            raise BadInput("invalid", _("The site file needs at least one vehicle, for the others to be copied from."))
        level_of = {place["code"]: place.get("level", 0) for place in self.sections.get("locations", [])}
        devices = resized(self.devices, vehicles, level_of)
        brokers = {
            one["code"] for one in self.sections.get("controllers", []) if one.get("protocol") == configuration.VDA5050
        }
        steered = {one["code"] for one in devices if one.get("controller_id") in brokers}
        if added := steered.difference(one["code"] for one in self.devices):
            devices = placed_apart(devices, added, layout_of(self.sections))
        configuration.delete_devices(Device.objects.exclude(code__any_of=[device["code"] for device in devices]))
        configuration.load_devices(devices)
        return devices
