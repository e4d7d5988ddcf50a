"""Trying the gateway out for a person. It only reads, and nothing is stored."""

import asyncio
from contextlib import aclosing

from polling.adapters.base import Fault, GatewayError
from polling.adapters.http import HttpGateway
from polling.models import PollingSettings
from polling.rules.checks import Check
from polling.services.calls import Answer
from polling.services.handlers import HANDLERS
from wes_core import clock


def probe(settings: PollingSettings, iccid: str) -> dict[Check, Answer]:
    """It waits for the gateway, so call it outside the write lock."""
    return asyncio.run(_ask_each(settings, iccid))


async def _ask_each(settings: PollingSettings, iccid: str) -> dict[Check, Answer]:
    answers = {}
    async with aclosing(HttpGateway(settings.gateway_url, settings.credentials, settings.timeout_s)) as gateway:
        for check in (Check.CARD_STATUS, Check.REALNAME, Check.CARDDATA):
            try:
                answers[check] = Answer(clock.now(), await HANDLERS[check].question(gateway, iccid))
            except GatewayError as error:
                answers[check] = Answer(clock.now(), error=error)
                if error.fault in (Fault.DOWN, Fault.BUSY):
                    break
    return answers
