"""The states of idle devices, kept from one round of dispatch to the next."""

import math
from collections.abc import Collection
from datetime import datetime
from typing import Any

from django.db.models import Q, QuerySet

from dispatch.fleet import services as fleet
from dispatch.fleet.rules.devices import HANDHELD, DeviceState, Heartbeat
from dispatch.models import Device
from warehouse.site import Site
from wes_core.db.prepared import prepared


@prepared
def _named_or_freed(types: Collection[str], codes: Collection[str], since: float) -> QuerySet[Device, Any]:
    return fleet.device_rows.build(types).filter(Q(code__any_of=codes) | Q(freed_at__gte=since)).order_by()


class FleetMemory:
    """It gives the same answer as `device_states`, but reads only the devices that may have changed.

    A device's row changes with the layout, while it has work, when a command of its ends, or after a heartbeat.
    """

    def __init__(self) -> None:
        self._states: dict[str, DeviceState] = {}
        self._good_until: dict[str, float] = {}
        self._beats: dict[str, Heartbeat] = {}
        self._settings: object = None
        self._asked_at = -math.inf

    def device_states(self, site: Site, now: datetime, types: Collection[str]) -> list[DeviceState]:
        """Each answer serves until the next. Whoever has it may change a state's `commands` and `queued`."""
        if HANDHELD in types:
            return fleet.device_states(site, now, types)
        beats, work, moment = fleet.heartbeats(), fleet.workload(site, types), now.timestamp()
        at_work, settings = {row[0] for table in work for row in table}, (site.layout_stamp, site.offline_after_s)
        if settings == self._settings and moment >= self._asked_at:
            kept, rows = self._states, _named_or_freed(types, at_work | self._stale(beats, moment), self._asked_at)
        else:
            kept, rows = {}, fleet.device_rows(types)
        made = fleet.states_from(rows, beats, work, site, now)
        for row in rows:
            if state := made.get(code := row.code):
                is_idle = code not in at_work and row.freed_at < moment  # This pass may yet be rolled back.
                self._good_until[code] = _until(state, row, beats.get(code), site) if is_idle else moment
        self._states, self._beats, self._settings, self._asked_at = kept | made, beats, settings, moment
        return list(self._states.values())

    def _stale(self, beats: dict[str, Heartbeat], moment: float) -> set[str]:
        until, old_beats = self._good_until, self._beats
        return {
            code
            for code, state in self._states.items()
            if state.commands or state.queued or until[code] <= moment or beats.get(code) is not old_beats.get(code)
        }


def _until(state: DeviceState, row: Any, beat: Heartbeat | None, site: Site) -> float:
    """Time alone ends a rest, and takes a device offline. A vehicle that has made way is soon recorded where it is."""
    if beat and beat.node not in (None, row.location):
        return -math.inf
    silent_at = beat.at + site.offline_after_s if beat and state.online else math.inf
    return min(silent_at, row.rests_until if state.resting else math.inf)
