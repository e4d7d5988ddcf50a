"""Posting deliveries as Standard Webhooks, many at once."""

import asyncio
import resource
import ssl
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager
from functools import cache
from typing import Self

import httpx
from django.utils.translation import gettext as _
from standardwebhooks import Webhook

from wes_core import clock
from wes_core.events.webhooks import rules
from wes_core.events.webhooks.services.deliveries import Attempt

REPLY_BYTES = 64 * 2**10
OPEN_FILES = 10_000
GATHER_S = 0.01  # Answers that come this close together are stored in one transaction.

_tls = cache(ssl.create_default_context)


class Sender:
    """Posts make progress during `collect`. Between its calls the loop rests, so the caller may use the database."""

    def __init__(self) -> None:
        self._runner = asyncio.Runner()
        self._clients: dict[int, httpx.AsyncClient] = {}
        self.under_way: dict[asyncio.Task[str], Attempt] = {}

    def __enter__(self) -> Self:
        # Neither the usual 1024 sockets nor a few threads stuck in name look-ups may hold up a sound receiver.
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < OPEN_FILES:
            resource.setrlimit(resource.RLIMIT_NOFILE, (OPEN_FILES if hard < 0 else min(hard, OPEN_FILES), hard))
        self._runner.get_loop().set_default_executor(ThreadPoolExecutor(OPEN_FILES))
        return self

    def __exit__(self, *error: object) -> None:
        for client in self._clients.values():
            self._runner.run(client.aclose())
        self._runner.close()

    def start(self, attempt: Attempt) -> None:
        self.under_way[self._runner.get_loop().create_task(self._deliver(attempt))] = attempt

    def collect(self, wait_s: float) -> list[tuple[Attempt, str]]:
        """The attempts that have ended, each with its error or ""."""
        self._runner.run(asyncio.wait(self.under_way, timeout=wait_s, return_when=asyncio.FIRST_COMPLETED))
        ended, _others = self._runner.run(asyncio.wait(self.under_way, timeout=GATHER_S))
        return [(self.under_way.pop(task), task.result()) for task in ended]

    async def _deliver(self, attempt: Attempt) -> str:
        status, limit_s = None, rules.timeout_s(attempt.delivery.attempts)
        try:
            async with asyncio.timeout(limit_s), self._post(attempt) as answer:
                status = answer.status_code
                # Only the status counts. A short reply is read so that the connection can be used again.
                async for _chunk in answer.aiter_raw():
                    if answer.num_bytes_downloaded > REPLY_BYTES:
                        break
        except Exception as error:
            if status is None:
                # The error's own text may hold the address, and with it a key.
                is_late = isinstance(error, TimeoutError)
                return _("No answer in %(seconds)g s") % {"seconds": limit_s} if is_late else type(error).__name__
        return "" if httpx.codes.is_success(status) else f"HTTP {status}"

    def _post(self, attempt: Attempt) -> AbstractAsyncContextManager[httpx.Response]:
        subscription, delivery, now = attempt.subscription, attempt.delivery, clock.now()
        if subscription.pk not in self._clients:
            self._clients[subscription.pk] = httpx.AsyncClient(
                verify=_tls(), trust_env=False, timeout=None, follow_redirects=False
            )
        headers = {
            "content-type": "application/json",
            "webhook-id": str(delivery.message_id),
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": Webhook(subscription.secret).sign(str(delivery.message_id), now, delivery.body),
        }
        return self._clients[subscription.pk].stream("POST", subscription.url, content=delivery.body, headers=headers)
