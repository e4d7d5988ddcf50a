"""Which stations can take work."""

from datetime import datetime

from django.utils.translation import gettext as _

from dispatch.models import DeviceType
from dispatch.rules.fleet import why_unfit
from dispatch.rules.waits import Cause
from dispatch.services.fleet import device_states
from wes_site.core.errors import BadInput
from wes_site.core.models import Site
from wes_site.warehouse.layout import Layout
from wes_site.warehouse.services.floor import layout

PASSING = (None, Cause.RESTING, Cause.DEVICE_TIED_UP)


def served_stations(site: Site, now: datetime) -> dict[str, bool]:
    """The enabled stations that have a handheld, each with whether a picker is there now."""
    manned: dict[str, bool] = {}
    for device in device_states(site, now, [DeviceType.HANDHELD]):
        for code in device.serves:
            manned[code] = manned.get(code, False) or why_unfit(device, site.min_battery) in PASSING
    return {station.code: manned[station.code] for station in layout(site).stations if station.code in manned}


def nearest_station(floor: Layout, stations: dict[str, bool], start: str) -> str:
    if not stations:
        raise BadInput("no_station", _("No enabled station has a handheld that could count."))
    return min(
        stations, key=lambda code: (not floor.reaches(start, code), not stations[code], floor.distance(start, code))
    )
