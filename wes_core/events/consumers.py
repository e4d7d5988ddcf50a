"""The event log over a websocket. Sockets follow the log itself, so none can miss an event."""

import asyncio
import contextlib
import json
from collections import deque
from collections.abc import Iterator
from functools import partial
from itertools import takewhile
from typing import NamedTuple
from urllib.parse import parse_qs

from channels.db import database_sync_to_async
from django.db.models import Max

from wes_core import ids, wakeups
from wes_core.api.sockets import GuardedStream
from wes_core.errors import Gone
from wes_core.events import cursors
from wes_core.events.models import Event
from wes_core.events.serializers import EventSerializer
from wes_core.outages import OUTAGES

PAGE = 500
POLL_S = 0.25  # For events that another process wrote.
CLOSE_BAD_CURSOR, CLOSE_CURSOR_GONE = 4400, 4410


class Message(NamedTuple):
    seq: int
    follows: int
    text: str


@database_sync_to_async
def _read_after(seq: int) -> list[Message]:
    events = EventSerializer(Event.objects.filter(seq__gt=seq).order_by("seq")[:PAGE], many=True).data
    return [
        Message(
            one["seq"], cursors.predecessor(one["seq"], one["type"], one["data"]), json.dumps(one, ensure_ascii=False)
        )
        for one in events
    ]


@database_sync_to_async
def _last_seq() -> int:
    return Event.objects.aggregate(last=Max("seq"))["last"] or 0


class Tail:
    """Reads new events once for all the sockets of this process."""

    def __init__(self) -> None:
        self.recent: deque[Message] = deque(maxlen=4 * PAGE)
        self.last = 0
        self.grown = asyncio.Event()
        self.followers = 0
        self.reader: asyncio.Task[None] | None = None

    @contextlib.contextmanager
    def followed(self, last: int) -> Iterator[None]:
        if not self.followers:
            self.recent.clear()
            self.last, self.grown = last, asyncio.Event()
            self.reader = asyncio.create_task(self._keep_reading())
        self.followers += 1
        try:
            yield
        finally:
            self.followers -= 1
            if not self.followers and self.reader:
                self.reader.cancel()

    async def after(self, seq: int) -> list[Message]:
        while seq >= self.last:
            await self.grown.wait()
        if not self.recent or seq < self.recent[0].follows:
            return await _read_after(seq)
        return list(takewhile(lambda message: message.seq > seq, reversed(self.recent)))[::-1]

    async def _keep_reading(self) -> None:
        woken = asyncio.Event()
        wake = partial(asyncio.get_running_loop().call_soon_threadsafe, woken.set)
        wakeups.event_listeners.add(wake)
        try:
            while True:
                woken.clear()
                if await self._read_page() < PAGE:
                    with contextlib.suppress(TimeoutError):
                        async with asyncio.timeout(POLL_S):
                            await woken.wait()
        finally:
            wakeups.event_listeners.discard(wake)

    async def _read_page(self) -> int:
        try:
            page = await _read_after(self.last)
        except OUTAGES:
            return 0
        if page:
            self.recent.extend(page)
            self.last = page[-1].seq
            self.grown.set()
            self.grown = asyncio.Event()
        return len(page)


tail = Tail()


class EventStream(GuardedStream):
    async def stream(self) -> None:
        last = await _last_seq()
        asked = parse_qs(self.scope["query_string"].decode()).get("after")
        seq = ids.parse(asked[-1]) if asked else last
        await self.accept()
        if seq is None:
            return await self.close(CLOSE_BAD_CURSOR, "after must be a whole number")
        try:
            await database_sync_to_async(cursors.require_known_cursor)(seq)
        except Gone as refusal:
            return await self.close(CLOSE_CURSOR_GONE, refusal.code)
        with tail.followed(last):
            while True:
                for number, follows, text in await tail.after(seq):
                    if seq < follows:  # Pruned while this socket was behind.
                        return await self.close(CLOSE_CURSOR_GONE, "cursor_too_old")
                    await self.send(text)
                    seq = number
