"""The HTTP device protocol's sending side."""

import asyncio
import logging
import ssl
import threading
from collections import deque
from typing import Any

import httpx

from dispatch.adapters.base import Address

logger = logging.getLogger(__name__)


def _log_each(level: int, what: str, address: Address, messages: list[dict[str, Any]]) -> None:
    if logger.isEnabledFor(level):
        for message in messages:
            ids = {name: message.get(name) for name in ("task_id", "msg_id", "device_code", "container_code")}
            logger.log(level, "%s: %s", what, message["action"], extra=ids | {"controller": address.controller})


class HttpCourier:
    """Each post is a task of its own, and each controller has its own connections: a dead one delays no other."""

    def __init__(self) -> None:
        self._acknowledged: deque[int] = deque()
        self._clients: dict[str, httpx.AsyncClient] = {}
        self._failing: set[str] = set()
        self._tls = ssl.create_default_context()
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, name="courier", daemon=True).start()

    def send(self, address: Address, messages: list[dict[str, Any]], timeout_s: float) -> None:
        asyncio.run_coroutine_threadsafe(self._deliver(address, messages, timeout_s), self._loop)

    def acknowledged(self) -> list[int]:
        return [self._acknowledged.popleft() for _ in range(len(self._acknowledged))]

    async def _deliver(self, address: Address, messages: list[dict[str, Any]], timeout_s: float) -> None:
        _log_each(logging.INFO, "Command sent", address, messages)
        try:
            async with asyncio.timeout(timeout_s):
                await self._post(address, messages)
        except Exception as error:
            # The error's own text may hold the address, and with it a password.
            cause = error.response.status_code if isinstance(error, httpx.HTTPStatusError) else type(error).__name__
            level = logging.INFO if address.controller in self._failing else logging.WARNING
            _log_each(level, f"Controller does not acknowledge ({cause})", address, messages)
            self._failing.add(address.controller)
        else:
            self._failing.discard(address.controller)

    async def _post(self, address: Address, messages: list[dict[str, Any]]) -> None:
        if address.controller not in self._clients:
            # A proxy meant for the internet must not get the plant's commands.
            self._clients[address.controller] = httpx.AsyncClient(verify=self._tls, trust_env=False, timeout=None)
        headers = {"Authorization": f"Bearer {address.token}"} if address.token else {}
        client = self._clients[address.controller]
        async with client.stream("POST", address.url, json={"commands": messages}, headers=headers) as answer:
            answer.raise_for_status()
            self._acknowledged.extend(int(message["msg_id"]) for message in messages)
            _log_each(logging.INFO, "Command acknowledged", address, messages)
            async for _chunk in answer.aiter_raw():
                pass  # Read to the end, so that the connection can be used again.
