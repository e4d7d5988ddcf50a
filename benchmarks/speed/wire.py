"""As little HTTP as will do, since the driver shares two cores with what it measures."""

import asyncio
import contextlib
import json
from collections.abc import Callable
from typing import Any


async def _read_message(reader: asyncio.StreamReader) -> tuple[bytes, bytes]:
    head = (await reader.readuntil(b"\r\n\r\n")).lower()
    return head, await reader.readexactly(int(head.partition(b"content-length:")[2].split(b"\r\n")[0] or 0))


class Client:
    """Opens another connection whenever all are busy, so that a slow server does not slow the sending."""

    def __init__(self, port: int, header: str) -> None:
        self.port, self.header = port, header
        self._idle: list[tuple[asyncio.StreamReader, asyncio.StreamWriter]] = []

    async def post(self, path: str, body: Any) -> int:
        while self._idle and self._idle[-1][0].at_eof():  # The server closes those that stay unused.
            self._idle.pop()[1].close()
        reader, writer = self._idle.pop() if self._idle else await asyncio.open_connection("127.0.0.1", self.port)
        content = json.dumps(body).encode()
        head = f"POST {path} HTTP/1.1\r\nHost: 127.0.0.1\r\n{self.header}\r\nContent-Type: application/json\r\n"
        writer.write(f"{head}Content-Length: {len(content)}\r\n\r\n".encode() + content)
        answer, _content = await _read_message(reader)
        self._idle.append((reader, writer))
        return int(answer.split()[1])


async def listen(on_post: Callable[[Any], None]) -> asyncio.Server:
    async def talk(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with (
            contextlib.closing(writer),
            contextlib.suppress(asyncio.IncompleteReadError, ConnectionError, asyncio.CancelledError),
        ):
            while True:
                on_post(json.loads((await _read_message(reader))[1]))
                writer.write(b"HTTP/1.1 204 No Content\r\n\r\n")

    return await asyncio.start_server(talk, "127.0.0.1", 0)
