"""Posting deliveries as Standard Webhooks, many at once."""

import asyncio
import json
import resource
import ssl
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager
from functools import cache
from typing import Self

import httpx
from django.utils.translation import gettext as _
from standardwebhooks import Webhook

from wes_core import clock, retry_after
from wes_core.events.models import Event
from wes_core.events.serializers import EventSerializer
from wes_core.events.webhooks import rules
from wes_core.events.webhooks.models import Subscription, WebhookDelivery
from wes_core.events.webhooks.rules import Reply
from wes_core.events.webhooks.services.deliveries import Attempt

REPLY_BYTES = 64 * 2**10
OPEN_FILES = 10_000
TEST_EVENT = "webhook.test"
GATHER_S = 0.01  # Answers that come this close together are stored in one transaction.

_tls = cache(ssl.create_default_context)


class Sender:
    """Posts make progress during `collect`. Between its calls the loop rests, so the caller may use the database."""

    def __init__(self) -> None:
        self._runner = asyncio.Runner()
        self._clients: dict[int, httpx.AsyncClient] = {}
        self.under_way: dict[asyncio.Task[Reply], Attempt] = {}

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

    def collect(self, wait_s: float) -> list[tuple[Attempt, Reply]]:
        """The attempts that have ended."""
        self._runner.run(asyncio.wait(self.under_way, timeout=wait_s, return_when=asyncio.FIRST_COMPLETED))
        ended, _others = self._runner.run(asyncio.wait(self.under_way, timeout=GATHER_S))
        return [(self.under_way.pop(task), task.result()) for task in ended]

    async def _deliver(self, attempt: Attempt) -> Reply:
        reply, limit_s = None, rules.timeout_s(attempt.delivery.attempts)
        try:
            async with asyncio.timeout(limit_s), self._post(attempt) as answer:
                reply = _reply_in(answer)
                # The body does not count. A short one is read so that the connection can be used again.
                async for _chunk in answer.aiter_raw():
                    if answer.num_bytes_downloaded > REPLY_BYTES:
                        break
        except TimeoutError:
            return reply or Reply(_("No answer in %(seconds)g s") % {"seconds": limit_s})
        except Exception as error:
            return reply or Reply(type(error).__name__)  # Its own text may hold the address, and with it a key.
        return reply

    def _post(self, attempt: Attempt) -> AbstractAsyncContextManager[httpx.Response]:
        subscription, delivery, now = attempt.subscription, attempt.delivery, clock.now()
        if subscription.pk not in self._clients:
            self._clients[subscription.pk] = httpx.AsyncClient(
                verify=_tls(), trust_env=False, timeout=None, follow_redirects=False
            )
        signers = map(Webhook, subscription.signing_secrets(now))
        headers = {
            "content-type": "application/json",
            "webhook-id": str(delivery.message_id),
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": " ".join(one.sign(str(delivery.message_id), now, delivery.body) for one in signers),
        }
        return self._clients[subscription.pk].stream("POST", subscription.url, content=delivery.body, headers=headers)


def _reply_in(answer: httpx.Response) -> Reply:
    if answer.is_success:
        return Reply(status=answer.status_code)
    asked_s = retry_after.seconds_asked(answer.headers.get("Retry-After", ""), clock.now())
    return Reply(f"HTTP {answer.status_code}", answer.status_code, asked_s)


def send_test(subscription: Subscription) -> Reply:
    """Posts once and stores nothing. It waits for the answer, so call it outside the write lock."""
    event = Event(seq=0, type=TEST_EVENT, at=clock.now(), data={})
    delivery = WebhookDelivery(body=json.dumps(EventSerializer(event).data, separators=(",", ":")))
    with Sender() as sender:
        sender.start(Attempt(subscription, delivery, event.at))
        while not (ended := sender.collect(rules.TIMEOUT_S)):
            pass
    return ended[0][1]
