"""Setting a scratch site and its simulated floor up from a site file."""

import gc
from typing import Any

from django.apps import apps
from django.conf import settings
from django.core.management.base import CommandError
from django.db import connection
from django.utils.translation import gettext as _

from warehouse.layout import layout_of
from wes_site.simulator.floor import SimulatedFloor
from wes_site.simulator.machines import Machine
from wes_site.simulator.steered.floor import VehicleFloor
from wes_site.simulator.steered.vehicle import Body
from wes_site.simulator.steered.virtual import SteeredFloor


def require_scratch() -> None:
    if not settings.SCRATCH:
        raise CommandError(_("Run this through manage.py or wes, which keep it away from a real site's data."))


def make_tables() -> None:
    """Straight from the models, since migrating takes seconds."""
    require_scratch()
    with connection.schema_editor() as editor:
        for model in apps.get_models():
            if model._meta.can_migrate(connection):
                editor.create_model(model)


def favour_speed() -> None:
    """For a database that only this process uses, and that need not survive a power cut."""
    with connection.cursor() as cursor:
        for pragma in ("synchronous=OFF", "journal_mode=MEMORY", "locking_mode=EXCLUSIVE"):
            cursor.execute(f"PRAGMA {pragma}")
    gc.freeze()


def floor_of(sections: dict[str, Any], with_steering: type[VehicleFloor] = SteeredFloor) -> SimulatedFloor:
    """Built from the site file, so that the floor owes nothing to the records."""

    def build(shape: Any, entry: dict[str, Any], **more: Any) -> Any:
        named = {name.removesuffix("_id"): value for name, value in entry.items()} | more
        return shape(**{name: value for name, value in named.items() if name in shape.__annotations__})

    layout = layout_of(sections)
    machines = [build(Machine, one, at=one.get("home_id")) for one in sections.get("devices", [])]
    brokers = {one["code"] for one in sections.get("controllers", []) if one.get("protocol") == "vda5050"}
    steered = [build(Body, one) for one in sections.get("devices", []) if one.get("controller_id") in brokers]
    floor = with_steering(layout, machines, steered) if steered else SimulatedFloor(layout, machines)
    for container in sections.get("containers", []):
        floor.put(container["code"], container["location"], container["stock"])
    return floor
