"""The floor's state over a websocket: all of it first, then only the rows that changed."""

import asyncio
import json
import time
from typing import NamedTuple

from channels.db import database_sync_to_async

from wes_core.api.sockets import GuardedStream
from wes_site.dashboard.floor.rules import State, changes
from wes_site.dashboard.floor.snapshot import SnapshotReader

REFRESH_S = 0.5


class Frame(NamedTuple):
    period: int
    state: State
    previous: State
    changes: str


class Feed:
    """Reads and compares once per period, however many listen. Channels calls it from one thread only."""

    def __init__(self) -> None:
        self.reader, self.frame = SnapshotReader(), Frame(-1, {}, {}, "")

    def message(self, period: int, sent: State) -> tuple[str, State]:
        """What brings a listener who has `sent` up to date, and what that listener then has."""
        if period > self.frame.period:
            old, new = self.frame.state, self.reader.snapshot()
            self.frame = Frame(period, new, old, _message(old, new))
        state = self.frame.state
        return self.frame.changes if sent is self.frame.previous else _message(sent, state), state


def _message(old: State, new: State) -> str:
    return json.dumps({"whole": not old, "parts": changes(old, new)}, separators=(",", ":"))


feed = Feed()


class FloorStream(GuardedStream):
    async def stream(self) -> None:
        await self.accept()
        sent: State = {}
        while True:
            message, sent = await database_sync_to_async(feed.message)(int(time.monotonic() / REFRESH_S), sent)
            await self.send(message)  # Even with no change: silence is how the page learns of a dead connection.
            await asyncio.sleep(REFRESH_S - time.monotonic() % REFRESH_S)
