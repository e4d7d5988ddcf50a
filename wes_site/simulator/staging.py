"""Setting a scratch site and its simulated floor up from a site file."""

from typing import Any

from django.conf import settings
from django.core.management import call_command
from django.core.management.base import CommandError
from django.utils.translation import gettext as _

from dispatch.models import Device
from wes_site.engine.site_file import load_site
from wes_site.simulator.floor import Machine, SimulatedFloor
from wes_site.warehouse.models import Container
from wes_site.warehouse.services.floor import layout


def stage(site: Any) -> None:
    if not settings.SCRATCH:
        raise CommandError(_("Run this through manage.py or wes, which keep it away from a real site's data."))
    call_command("migrate", verbosity=0)
    load_site(site)


def floor_as_recorded() -> SimulatedFloor:
    """From here on, the floor learns nothing more from the records."""
    devices = Device.objects.order_by("code").values_list("code", "type", "location", "serves", "speed", "handling_s")
    floor = SimulatedFloor(layout(), (Machine(*device) for device in devices))
    for container in Container.objects.filter(location__isnull=False).order_by("code").prefetch_related("stock"):
        floor.put(container.code, str(container.location_id), map(vars, container.stock.all()))
    return floor
