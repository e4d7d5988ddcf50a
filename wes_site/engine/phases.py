"""What one pass of the engine does, in order."""

from typing import Any

from dispatch import phases as dispatch
from dispatch.adapters.base import Courier
from outbound.orders import phases as orders
from wes_site.core.phases import Phase


def phases(courier: Courier) -> list[Phase[Any]]:
    return [
        dispatch.note_acknowledgements(courier),
        dispatch.apply_reports,
        dispatch.sweep_overruns,
        dispatch.watch_devices,
        *orders.PHASES,
        dispatch.assign_steps,
        dispatch.send_commands(courier),
    ]
