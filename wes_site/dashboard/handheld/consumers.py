"""A handheld's work over a websocket. With no `device`, the containers that stand at exits."""

import asyncio
import json
import time
from functools import lru_cache
from typing import Any
from urllib.parse import parse_qs

from channels.db import database_sync_to_async

from wes_core.api.sockets import GuardedStream
from wes_site.dashboard.handheld import work

REFRESH_S = 0.5


@lru_cache(maxsize=1)
def _stations(period: int) -> dict[str, dict[str, Any]]:
    return work.at_stations()


@lru_cache(maxsize=1)
def _exits(period: int) -> dict[str, Any]:
    return work.at_exits()


def _screen(device: str) -> dict[str, Any]:
    """All sockets share one reading per period."""
    period = int(time.monotonic() / REFRESH_S)
    return _stations(period).get(device, _stations(period)[""]) if device else _exits(period)


class HandheldStream(GuardedStream):
    async def stream(self) -> None:
        [device, *_others] = parse_qs(self.scope["query_string"].decode("latin-1")).get("device", [""])
        await self.accept()
        sent = None
        while True:
            screen = await database_sync_to_async(_screen)(device)
            await self.send(json.dumps(None if screen == sent else screen))  # A null is a keep-alive.
            sent = screen
            await asyncio.sleep(REFRESH_S - time.monotonic() % REFRESH_S)
