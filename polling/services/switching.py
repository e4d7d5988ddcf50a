"""Carrying out stops and resumes. Each is stored first, and tried until it is done or no longer wanted."""

import logging
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import partial
from typing import NamedTuple

from django.db.models import QuerySet
from django.utils.translation import gettext_noop

from polling.adapters.base import Fault, Gateway, GatewayError
from polling.models import IotCard
from polling.queues.base import LEASE_S
from polling.rules.backoff import pause_s
from polling.rules.stops import STOPPED, Switch
from polling.services import calls
from polling.services.calls import Answer
from polling.services.ledger import Kind, Ledger, open_ledger
from polling.services.setup import current_settings, may_call
from wes_core import clock
from wes_core.db.prepared import prepared

logger = logging.getLogger(__name__)

BATCH = 200


class Attempt(NamedTuple):
    switch: Switch
    was_in_doubt: bool


@prepared
def awaiting_switch(now: datetime) -> QuerySet[IotCard, str]:
    return IotCard.objects.filter(switch_at__lte=now).order_by("switch_at").values_list("pk", flat=True)[:BATCH]


def switch_batch() -> None:
    settings = current_settings()
    iccids = awaiting_switch(clock.now())[: calls.batch_size(settings)]
    if not iccids or not may_call(settings, clock.now()):
        return
    with calls.free_slots(settings, len(iccids)) as slot_count:
        if not slot_count:
            return
        attempts = _begin(iccids)
        answers = calls.ask(settings, partial(_switch, attempts), attempts, slot_count)
    with open_ledger(attempts) as ledger:
        for card in ledger.cards:
            _end(ledger, card, attempts[card.iccid], answers.get(card.iccid))


def _begin(iccids: Sequence[str]) -> dict[str, Attempt]:
    attempts = {}
    with open_ledger(iccids) as ledger:
        for card in ledger.cards:
            if not card.switch_at or card.switch_at > ledger.now:
                continue  # Another worker was faster.
            ledger.evaluate(card)
            card.switch_at = None
            if card.wanted_status is None or card.awaits_device:
                continue
            switch = Switch(card.wanted_status, card.wanted_by)
            if switch.status == card.network_status:
                ledger.switched(card, switch)
                ledger.evaluate(card)
            else:
                attempts[card.iccid] = Attempt(switch, card.in_doubt)
                card.switch_at, card.in_doubt = ledger.now + timedelta(seconds=LEASE_S), True
    return attempts


async def _switch(attempts: dict[str, Attempt], gateway: Gateway, iccid: str) -> bool:
    """Returns False if there was nothing to do.

    It looks first, since a stop on top of the carrier's own would later be taken for ours, and be resumed.
    """
    switch, was_in_doubt = attempts[iccid]
    if switch.status == STOPPED or was_in_doubt:
        try:
            if await gateway.status(iccid) == switch.status:
                return False
        except GatewayError as error:
            if error.fault is Fault.BUSY:
                raise
    try:
        await gateway.switch(iccid, switch.status)
    except GatewayError as error:
        if error.fault is Fault.DOWN:
            error.fault = Fault.UNCLEAR  # Its retries come first, so alone it could keep every check waiting.
        raise
    return True


def _end(ledger: Ledger, card: IotCard, attempt: Attempt, answer: Answer | None) -> None:
    is_still_wanted = attempt.switch == (card.wanted_status, card.wanted_by)
    card.switch_at, card.in_doubt = None, is_still_wanted and attempt.was_in_doubt
    if answer and answer.error:
        logger.warning("Card %s was not stopped or resumed: %s", card.iccid, answer.error)
        if is_still_wanted:
            _failed(ledger, card, answer.error)
    elif answer and not answer.value:
        card.switches += 1
        ledger.observe(card, attempt.switch.status)
    elif answer and (is_still_wanted or card.network_status != attempt.switch.status):
        ledger.switched(card, attempt.switch)
    ledger.evaluate(card)
    if card.wanted_status is not None:
        ledger.call_soon(card)


def _failed(ledger: Ledger, card: IotCard, error: GatewayError) -> None:
    card.failed_attempts, card.in_doubt = card.failed_attempts + 1, card.in_doubt or error.in_doubt
    card.switch_at = ledger.now + timedelta(seconds=pause_s(card.failed_attempts))
    if card.failed_attempts.bit_count() == 1:  # The 1st, 2nd, 4th …, or days of failures would bury the rest.
        stop = gettext_noop("Attempt %(number)d to stop it failed: %(error)s.")
        resume = gettext_noop("Attempt %(number)d to resume it failed: %(error)s.")
        text = stop if card.wanted_status == STOPPED else resume
        ledger.note(card, Kind.SWITCH, text, number=card.failed_attempts, error=str(error))
