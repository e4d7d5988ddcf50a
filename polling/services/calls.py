"""Calling the gateway for a batch of cards: within the concurrency limit, and backing off when it suffers."""

import asyncio
import math
import secrets
import time
from collections import deque
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import aclosing, contextmanager
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.utils.translation import gettext_noop

from polling.adapters.base import Fault, Gateway, GatewayError
from polling.adapters.http import HttpGateway
from polling.models import PollingSettings
from polling.queues import slots
from polling.rules.backoff import pause_s
from polling.services.setup import GATEWAY_ALARM, current_settings, may_call
from wes_core import clock
from wes_core.db.locks import writing
from wes_core.events.models import Alarm
from wes_core.events.services import Journal
from wes_core.jobs import WORKERS, Queue
from wes_core.messages import stored_message

BATCH_S = 1  # No call starts later than this, so that other kinds of work get their turn.
CARDS_PER_SLOT = 20
LARGEST_BATCH = 1000
FAILURES_OF_A_DEAD_GATEWAY = 5
SETBACKS_BEFORE_ALARM = 4
GATEWAY_DOWN = gettext_noop(
    "The SIM card gateway keeps failing (%(error)s), so cards are not checked, stopped or resumed. Check its address "
    "and token in the polling settings. This closes when it answers again."
)

Question = Callable[[Gateway, str], Awaitable[Any]]


class Answer(NamedTuple):
    asked_at: datetime
    value: Any = None
    error: GatewayError | None = None


def _share(settings: PollingSettings) -> int:
    """A job that took every slot would leave them all idle while it stores its answers."""
    return math.ceil(settings.max_concurrency / WORKERS[Queue.POLLING])


def batch_size(settings: PollingSettings) -> int:
    return min(_share(settings) * CARDS_PER_SLOT, LARGEST_BATCH)


@contextmanager
def free_slots(settings: PollingSettings, cards: int) -> Iterator[int]:
    holder, wanted = secrets.token_hex(16), min(cards, _share(settings))
    taken = slots().take(holder, wanted, settings.max_concurrency, clock.now().timestamp())
    try:
        yield taken
    finally:
        if taken:
            slots().give_back(holder)


def ask(settings: PollingSettings, question: Question, iccids: Iterable[str], slot_count: int) -> dict[str, Answer]:
    """A card that is missing from the result was not asked about."""
    batch = _Batch(settings, question, iccids)
    asyncio.run(batch.run(slot_count))
    _pace(settings, list(batch.answers.values()))
    return batch.answers


class _Batch:
    def __init__(self, settings: PollingSettings, question: Question, iccids: Iterable[str]) -> None:
        self.settings, self.question, self.waiting = settings, question, deque(iccids)
        self.answers: dict[str, Answer] = {}
        self.failures_in_a_row = 0
        self.deadline = time.monotonic() + BATCH_S

    async def run(self, slot_count: int) -> None:
        await asyncio.gather(*(self._use_slot() for _ in range(min(slot_count, len(self.waiting)))))

    async def _use_slot(self) -> None:
        settings = self.settings
        async with aclosing(HttpGateway(settings.gateway_url, settings.credentials, settings.timeout_s)) as gateway:
            while self.waiting:
                await self._ask(gateway, self.waiting.popleft())
                if time.monotonic() > self.deadline or self.failures_in_a_row >= FAILURES_OF_A_DEAD_GATEWAY:
                    self.waiting.clear()

    async def _ask(self, gateway: Gateway, iccid: str) -> None:
        asked_at = clock.now()
        try:
            self.answers[iccid] = Answer(asked_at, await self.question(gateway, iccid))
            self.failures_in_a_row = 0
        except GatewayError as error:
            self.answers[iccid] = Answer(asked_at, error=error)
            self.failures_in_a_row = 0 if error.fault is Fault.ABOUT_CARD else self.failures_in_a_row + 1
            if error.fault is Fault.BUSY:
                self.waiting.clear()


def _pace(settings: PollingSettings, answers: Sequence[Answer]) -> None:
    errors = [answer.error for answer in answers if answer.error and answer.error.fault is not Fault.ABOUT_CARD]
    is_alive = len(errors) < len(answers)
    is_dead = not is_alive and (len(errors) > 1 or any(error.fault is Fault.DOWN for error in errors))
    if is_dead or any(error.fault is Fault.BUSY for error in errors):
        _back_off(max(errors, key=lambda error: error.wait_s), is_alive)
    elif is_alive and settings.setbacks:
        _recover()


@writing()
def _back_off(error: GatewayError, is_alive: bool) -> None:
    settings, journal = current_settings(), Journal()
    if is_alive:
        settings.setbacks = 1
        journal.close_alarm(GATEWAY_ALARM)
    elif may_call(settings, journal.now):  # Else another worker has counted this setback.
        settings.setbacks += 1
    until = journal.now + timedelta(seconds=pause_s(settings.setbacks, error.wait_s))
    settings.paused_until = max(until, settings.paused_until or until)
    settings.save(update_fields=["setbacks", "paused_until"])
    if settings.setbacks >= SETBACKS_BEFORE_ALARM:
        words = stored_message(GATEWAY_DOWN, error=str(error))
        journal.raise_alarm(Alarm(kind="card_gateway_down", subject=GATEWAY_ALARM, phrase=words))
    journal.save()


@writing()
def _recover() -> None:
    PollingSettings.objects.update(setbacks=0)
    journal = Journal()
    journal.close_alarm(GATEWAY_ALARM)
    journal.save()
