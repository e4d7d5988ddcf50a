"""The floor's state over a websocket: all of it first, then the parts that changed."""

import asyncio
import json
import time
from functools import lru_cache
from typing import Any

from channels.db import database_sync_to_async

from wes_site.core.http.sockets import GuardedStream
from wes_site.dashboard.snapshot import snapshot

REFRESH_S = 0.5


@lru_cache(maxsize=1)
def _shared_snapshot(period: int) -> dict[str, Any]:
    return snapshot()


class FloorStream(GuardedStream):
    async def stream(self) -> None:
        await self.accept()
        sent: dict[str, Any] = {}
        while True:
            state = await database_sync_to_async(_shared_snapshot)(int(time.monotonic() / REFRESH_S))
            # Sent even when empty: silence is how the page learns that the connection is dead.
            await self.send(json.dumps({part: value for part, value in state.items() if sent.get(part) != value}))
            sent = state
            await asyncio.sleep(REFRESH_S - time.monotonic() % REFRESH_S)
