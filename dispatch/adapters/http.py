"""The HTTP device protocol. Commands are posted by the leader, and reports come to any web process."""

import asyncio
import logging
import ssl
import threading
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

import aiohttp
import uvloop
from drf_spectacular.utils import extend_schema
from rest_framework import viewsets
from rest_framework.request import Request
from rest_framework.response import Response

from dispatch.adapters.base import Address, Inbox
from dispatch.fleet import reports
from dispatch.fleet.report_serializers import ReceiptSerializer, ReportsInput
from wes_core.api.access import DEVICES
from wes_core.api.serializers import validated

logger = logging.getLogger(__name__)

REPORTS_SHAPE = ReportsInput()
# Under the 5 s after which many servers hang up. A post that crosses the hang-up is lost until its resend.
KEEP_CONNECTION_S = 4


def _log_each(level: int, what: str, address: Address, messages: list[dict[str, Any]]) -> None:
    if logger.isEnabledFor(level):
        for message in messages:
            ids = {name: message.get(name) for name in ("task_id", "msg_id", "device_code", "container_code")}
            logger.log(level, "%s: %s", what, message["action"], extra=ids | {"controller": address.controller})


class NotAcknowledged(Exception):
    def __init__(self, status: int) -> None:
        self.status = status


class Reports(viewsets.ViewSet):
    roles = DEVICES

    @extend_schema(request=ReportsInput, responses={200: ReceiptSerializer})
    def create(self, request: Request) -> Response:
        """A 200 means that every report not listed in `rejected` is stored."""
        token: Any = request.auth
        bodies = validated(REPORTS_SHAPE, request.data)["reports"]
        return Response({"rejected": reports.receive(bodies, token.controllers)})


class HttpAdapter:
    """Each post is a task of its own, and each controller has its own connections: a dead one delays no other."""

    _inbox: Inbox

    def __init__(self) -> None:
        self._clients: dict[str, aiohttp.ClientSession] = {}
        self._failing: set[str] = set()
        self._tls = ssl.create_default_context()
        self._loop = uvloop.new_event_loop()
        threading.Thread(target=self._loop.run_forever, name="http adapter", daemon=True).start()

    def start(self, inbox: Inbox) -> None:
        self._inbox = inbox

    def connect(self, controllers: Sequence[Address]) -> None:
        """A connection is made by the first post that needs it."""
        asyncio.run_coroutine_threadsafe(self._close_all_but({one.controller for one in controllers}), self._loop)

    def send(self, address: Address, messages: list[dict[str, Any]], timeout_s: float) -> None:
        asyncio.run_coroutine_threadsafe(self._deliver(address, messages, timeout_s), self._loop)

    def stop(self) -> None:
        asyncio.run_coroutine_threadsafe(self._abandon_posts(), self._loop)

    async def _abandon_posts(self) -> None:
        for post in asyncio.all_tasks() - {asyncio.current_task()}:
            post.cancel()
        await self._close_all_but(set())

    async def _close_all_but(self, controllers: set[str]) -> None:
        for client in [self._clients.pop(code) for code in self._clients.keys() - controllers]:
            await client.close()

    async def _deliver(self, address: Address, messages: list[dict[str, Any]], timeout_s: float) -> None:
        _log_each(logging.INFO, "Command sent", address, messages)
        try:
            async with asyncio.timeout(timeout_s):
                await self._post(address, messages)
        except Exception as error:
            # The error's own text may hold the address, and with it a password.
            cause = error.status if isinstance(error, NotAcknowledged) else type(error).__name__
            level = logging.INFO if address.controller in self._failing else logging.WARNING
            _log_each(level, f"Controller does not acknowledge ({cause})", address, messages)
            self._failing.add(address.controller)
        else:
            self._failing.discard(address.controller)

    async def _post(self, address: Address, messages: list[dict[str, Any]]) -> None:
        if address.controller not in self._clients:
            # It ignores the environment's proxy, which is meant for the internet and must not get the plant's commands.
            self._clients[address.controller] = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(ssl=self._tls, keepalive_timeout=KEEP_CONNECTION_S),
                timeout=aiohttp.ClientTimeout(),
                auto_decompress=False,
            )
        # A login in the address goes before the token.
        has_token = address.token and "@" not in urlsplit(address.url).netloc
        headers = {"Authorization": f"Bearer {address.token}"} if has_token else {}
        client = self._clients[address.controller]
        async with client.post(
            address.url, json={"commands": messages}, headers=headers, allow_redirects=False
        ) as answer:
            if not 200 <= answer.status < 300:
                raise NotAcknowledged(answer.status)
            self._inbox.acknowledge(int(message["msg_id"]) for message in messages)
            _log_each(logging.INFO, "Command acknowledged", address, messages)
            async for _chunk in answer.content.iter_any():
                pass  # Read to the end, so that the connection can be used again.
