"""Daphne, as `serve` and `web` run it. Every use of its undocumented names is here."""

import asyncio
from collections.abc import Callable
from typing import Any

from daphne.server import Server  # isort: skip  It must install its reactor before anything else of Twisted loads.
from daphne.endpoints import build_endpoint_description_strings
from daphne.http_protocol import WebRequest

from wes_core import limits
from wes_core.api.problems import body_too_large

LINGER_S = 10
SLOW_READER_S = 0.01


class LimitedRequest(WebRequest):
    """Daphne would store a body of any size before Django could refuse it."""

    received = 0
    is_refused = False

    def gotLength(self, length: int | None) -> None:
        super().gotLength(0)
        if (length or 0) > limits.BODY_BYTES:
            self._refuse()

    def handleContentChunk(self, data: bytes) -> None:
        self.received += len(data)
        if self.received > limits.BODY_BYTES and not self.is_refused:
            self._refuse()
        if not self.is_refused:
            super().handleContentChunk(data)

    def requestReceived(self, *request_line: bytes) -> None:
        if self.is_refused:
            self.channel.loseConnection()
        else:
            super().requestReceived(*request_line)

    def _refuse(self) -> None:
        """The rest of the body is read and dropped for a while: most clients listen only once they have sent it."""
        self.is_refused, answer = True, body_too_large()
        answer["Content-Length"], answer["Connection"] = len(answer.content), "close"
        self.channel.write(b"HTTP/1.1 413 Content Too Large\r\n" + answer.serialize())
        self.channel.callLater(LINGER_S, self.channel.transport.loseConnection)


class WebServer(Server):
    failure: str | None = None

    def __init__(
        self, application: Any, host: str, port: int, on_listening: Callable[[], None], on_stopping: Callable[[], None]
    ) -> None:
        endpoints = build_endpoint_description_strings(host=host, port=port)
        super().__init__(
            application, endpoints, request_buffer_size=2**16, websocket_timeout=-1, server_name="Berthline"
        )
        self.on_listening, self.on_stopping = on_listening, on_stopping

    def kill_all_applications(self) -> Any:
        self.on_stopping()
        return super().kill_all_applications()

    async def handle_reply(self, protocol: Any, message: dict[str, Any]) -> None:
        """Daphne would keep in memory all that a slow socket has yet to read, which may be the whole event log."""
        await super().handle_reply(protocol, message)
        if message["type"] == "websocket.send":
            while protocol.transport.producerPaused and protocol.transport.connected:
                await asyncio.sleep(SLOW_READER_S)

    def listen_success(self, port: Any) -> None:
        build = self.http_factory.buildProtocol

        def build_limited(address: Any) -> Any:
            protocol = build(address)
            protocol.requestFactory = LimitedRequest
            return protocol

        self.http_factory.buildProtocol = build_limited
        self.on_listening()

    def listen_error(self, failure: Any) -> None:
        self.failure = failure.getErrorMessage()
        self.stop()
