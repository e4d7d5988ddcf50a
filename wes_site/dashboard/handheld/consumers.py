"""A handheld's or a station's screen over a websocket. With neither named, the containers that stand at exits."""

import asyncio
import contextlib
import json
import time
from collections.abc import Hashable
from functools import lru_cache, partial
from urllib.parse import parse_qsl

from channels.db import database_sync_to_async

from wes_core import wakeups
from wes_core.api.sockets import GuardedStream
from wes_site.dashboard.handheld import work

REFRESH_S = 0.5
TICK_S = 0.03  # After an event, a station's sockets look at the next tick whether the picker's work has changed.


@lru_cache(maxsize=1)
def _revision(tick: int) -> Hashable:
    return work.revision()


@lru_cache(maxsize=1)
def _screens(period: int, revision: Hashable) -> tuple[dict[str, work.Screen], dict[str, work.Screen]]:
    return work.screens()


@lru_cache(maxsize=1)
def _exits(period: int) -> work.Screen:
    return work.at_exits()


def _screen(device: str, station: str) -> work.Screen:
    """All sockets share each reading."""
    period = int(time.monotonic() / REFRESH_S)
    if not (device or station):
        return _exits(period)
    screens = _screens(period, _revision(int(time.monotonic() / TICK_S)))[0 if device else 1]
    return screens.get(device or station, screens[""])


class HandheldStream(GuardedStream):
    async def stream(self) -> None:
        query = dict(parse_qsl(self.scope["query_string"].decode("latin-1")))
        device, station, woken = query.get("device", ""), query.get("station", ""), asyncio.Event()
        wake = partial(asyncio.get_running_loop().call_soon_threadsafe, woken.set)
        await self.accept()
        if device or station:
            wakeups.event_listeners.add(wake)
        try:
            await self._follow(device, station, woken)
        finally:
            wakeups.event_listeners.discard(wake)

    async def _follow(self, device: str, station: str, woken: asyncio.Event) -> None:
        sent, sent_at = None, 0.0
        while True:
            screen = await database_sync_to_async(_screen)(device, station)
            if screen != sent or time.monotonic() - sent_at >= REFRESH_S:
                await self.send(json.dumps(None if screen == sent else screen))  # A null is a keep-alive.
                sent, sent_at = screen, time.monotonic()
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(woken.wait(), REFRESH_S - time.monotonic() % REFRESH_S)
            woken.clear()
            await asyncio.sleep(TICK_S - time.monotonic() % TICK_S)
