"""The states of idle devices, kept from one round of dispatch to the next."""

import math
from collections.abc import Collection
from datetime import datetime
from typing import Any

from dispatch.fleet import services as fleet
from dispatch.fleet.rules.devices import HANDHELD, DeviceState, Heartbeat
from warehouse.site import Site

# A state, the row and the heartbeat that it was made from, and the Unix time until which it holds.
Remembered = tuple[DeviceState, Any, Heartbeat | None, float]


class FleetMemory:
    """It reads the same records as `device_states` and gives the same answer, but makes only the states that differ."""

    def __init__(self) -> None:
        self._idle: dict[str, Remembered] = {}
        self._settings: tuple[str, float] | None = None
        self._asked_at = -math.inf

    def device_states(self, site: Site, now: datetime, types: Collection[str]) -> list[DeviceState]:
        """Each answer serves until the next. Whoever has it may change a state's `commands` and `queued`."""
        if HANDHELD in types:
            return fleet.device_states(site, now, types)
        rows, beats, work = fleet.device_rows(types), fleet.heartbeats(), fleet.workload(site, types)
        moment, settings = now.timestamp(), (site.layout_stamp, site.offline_after_s)
        if settings != self._settings or moment < self._asked_at:
            self._idle = {}
        idle, self._settings, self._asked_at = self._idle, settings, moment
        for code in (at_work := {row[0] for table in work for row in table}):
            idle.pop(code, None)
        states: dict[str, Any] = {}
        stale = []
        for row in rows:
            state, old_row, old_beat, until = idle.get(code := row[0]) or (None, None, None, 0)
            states[code] = state
            is_same = old_row == row and old_beat is beats.get(code) and moment < until
            if not (state and is_same) or state.commands or state.queued:
                stale.append(row)
        made = fleet.states_from(stale, beats, work, site, now)
        for row in stale:
            state = states[row.code] = made.get(row.code)
            if state and row.code not in at_work:
                idle[row.code] = state, row, (beat := beats.get(row.code)), _until(state, row, beat, site)
        return [state for state in states.values() if state]


def _until(state: DeviceState, row: Any, beat: Heartbeat | None, site: Site) -> float:
    """Time alone ends a rest, and takes a device offline."""
    silent_at = beat.at + site.offline_after_s if beat and state.online else math.inf
    return min(silent_at, row.rests_until if state.resting else math.inf)
