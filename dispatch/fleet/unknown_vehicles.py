"""What a person can do about a vehicle that is heard on a broker but not set up."""

import math
from typing import Any

from django.utils.translation import gettext as _

from dispatch.models import Device, DeviceType, UnknownVehicle
from warehouse.layout import Layout, Place
from warehouse.services.floor import layout
from wes_core import clock
from wes_core.db.locks import writing
from wes_core.errors import Conflict

SILENT_AFTER_S = 45  # A vehicle tells its state at least every 30 s.


def nearest_node(vehicle: UnknownVehicle, floor: Layout) -> Place | None:
    """None if it is on a map that the layout does not have."""
    if not vehicle.position:
        return next((floor[code] for code in vehicle.nodes if code in floor), None)
    x, y, map_id = vehicle.position[:3]
    nodes = (one for one in floor.places.values() if one.map_id == map_id and one.code in floor.nodes_of(one.code))
    return min(nodes, key=lambda one: math.hypot(one.x - x, one.y - y), default=None)


def as_device(vehicle: UnknownVehicle) -> dict[str, Any]:
    """The device form's values, as far as the vehicle has told them."""
    node, is_taken = nearest_node(vehicle, layout()), Device.objects.filter(code=vehicle.serial_number).exists()
    values = {
        "code": None if is_taken else vehicle.serial_number,
        "type": DeviceType.AGV.value,
        "controller": vehicle.controller_id,
        "home": node and node.code,
        "radius": vehicle.radius and math.ceil(round(vehicle.radius * 1000, 6)) / 1000,
    }
    told = ("manufacturer", "serial_number", "vda_version", "speed", "handling_s")
    values |= {name: getattr(vehicle, name) for name in told}
    return {name: value for name, value in values.items() if value is not None}


@writing()
def forget(vehicle: UnknownVehicle) -> None:
    """Frees its ground. One that still talks is still there, and would be unprotected until its next message."""
    if (clock.now() - vehicle.heard_at).total_seconds() < SILENT_AFTER_S:
        message = _("%(name)s was heard a moment ago. Set it up, or take it off the floor and switch it off first.")
        raise Conflict("device_online", message % {"name": vehicle})
    UnknownVehicle.objects.filter(pk=vehicle.pk).delete()
