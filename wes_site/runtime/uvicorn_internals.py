"""Uvicorn, as `serve` and `web` run it. Every use of its undocumented names is here."""

import asyncio
import signal
from collections.abc import Callable
from types import FrameType
from typing import Any

import h11
from uvicorn import Config, Server
from uvicorn.protocols.http.h11_impl import H11Protocol

SILENT_S = 60
FINISH_WITHIN_S = 5


class HttpConnection(H11Protocol):
    """Uvicorn hangs up on silence only between requests, and would wait for ever on a handheld that lost its WLAN.

    Its faster parser limits no header, and drops the body of a request that offers HTTP/2, as Java's client does.
    """

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._hang_up_if_silent()

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        if self in self.connections and self.conn.their_state in (h11.IDLE, h11.SEND_BODY):
            self._hang_up_if_silent()

    def _hang_up_if_silent(self) -> None:
        self._unset_keepalive_if_required()
        self.timeout_keep_alive_task = self.loop.call_later(self.timeout_keep_alive, self.transport.close)


class WebServer(Server):
    def __init__(self, application: Any, on_stopping: Callable[[], None]) -> None:
        config = Config(
            application,
            loop="uvloop",
            http=HttpConnection,
            ws="websockets-sansio",
            lifespan="off",
            timeout_keep_alive=SILENT_S,
            timeout_graceful_shutdown=FINISH_WITHIN_S,
            ws_ping_timeout=None,  # A slow reader answers late. The pings alone make TCP notice a dead one.
            ws_max_size=2**16,
            ws_per_message_deflate=False,  # Each socket would compress the same events for itself.
            proxy_headers=False,
            server_header=False,
            access_log=False,
            log_config=None,
        )
        super().__init__(config)
        self.on_stopping = on_stopping
        # Having stopped, uvicorn raises the signal again for the handler that it found.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self.handle_exit)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self.on_stopping()
        super().handle_exit(sig, frame)
