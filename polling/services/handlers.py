"""All that differs between the five checks: the question, and what its answer does to the card."""

from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple

from django.utils.timezone import localtime
from django.utils.translation import gettext_noop

from polling.models import IotCard
from polling.rules import usage
from polling.rules.checks import Check
from polling.services.calls import Answer, Question
from polling.services.ledger import Kind, Ledger


class Handler(NamedTuple):
    question: Question
    update: Callable[[Ledger, IotCard, Answer], bool]  # Returns whether stop and resume are to be evaluated.
    sources: tuple[Check, ...]  # The checks that ask the same question.
    is_about_status: bool = False

    def last_read_at(self, card: IotCard, now: datetime) -> datetime | None:
        """A time in the future dates from before the clock was set back, and would outrank every new answer."""
        times = (getattr(card, check.last_check_field) for check in self.sources)
        return max((time for time in times if time and time <= now), default=None)


def _update_status(ledger: Ledger, card: IotCard, answer: Answer) -> bool:
    return ledger.observe(card, answer.value)


def _update_realname(ledger: Ledger, card: IotCard, answer: Answer) -> bool:
    if card.realname_verified == answer.value:
        return False
    card.realname_verified = answer.value
    text = gettext_noop("The holder is verified.") if answer.value else gettext_noop("The holder is not verified.")
    ledger.note(card, Kind.FINDING, text)
    return True


def _update_usage(ledger: Ledger, card: IotCard, answer: Answer) -> bool:
    before = usage.Usage(card.used_mb, card.last_month_used_mb, card.total_used_mb)
    read_before = USAGE.last_read_at(card, ledger.now)
    after = usage.after_reading(
        before, answer.value, read_before and localtime(read_before), localtime(answer.asked_at)
    )
    card.used_mb, card.last_month_used_mb, card.total_used_mb = after
    if after.last_month_used_mb != before.last_month_used_mb:
        ledger.note(card, Kind.FINDING, gettext_noop("The carrier's month ended at %(mb)s MB."), mb=before.used_mb)
    return after != before and ledger.reasons_now(card) != card.stop_reasons


def _update_package(ledger: Ledger, card: IotCard, answer: Answer) -> bool:
    """A plan also runs out while nothing changes at the carrier."""
    _update_usage(ledger, card, answer)
    return ledger.reasons_now(card) != card.stop_reasons


def _update_protection(ledger: Ledger, card: IotCard, answer: Answer) -> bool:
    return ledger.observe(card, answer.value) or card.network_status != card.protected_status


STATUS = Handler(lambda gateway, iccid: gateway.status(iccid), _update_status, (Check.CARD_STATUS, Check.PROTECT), True)
USAGE = Handler(lambda gateway, iccid: gateway.used_mb(iccid), _update_usage, (Check.CARDDATA, Check.PACKAGE))
HANDLERS = {
    Check.CARD_STATUS: STATUS,
    Check.REALNAME: Handler(lambda gateway, iccid: gateway.is_verified(iccid), _update_realname, (Check.REALNAME,)),
    Check.CARDDATA: USAGE,
    Check.PACKAGE: USAGE._replace(update=_update_package),
    Check.PROTECT: STATUS._replace(update=_update_protection),
}
