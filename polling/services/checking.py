"""The one shape of every check."""

import logging
from collections.abc import Collection, Mapping

from django.utils import timezone
from django.utils.translation import gettext_noop

from polling import cache
from polling.adapters.base import Fault
from polling.models import IotCard, PollingSettings
from polling.queues import queues
from polling.queues.base import LeasedCards
from polling.rules.checks import Check, Profile, next_due
from polling.services import activity, calls, enrolment, streaks
from polling.services.calls import Answer
from polling.services.handlers import HANDLERS
from polling.services.ledger import Kind, Ledger, open_ledger, stored_cards
from polling.services.setup import current_configs, current_settings, may_call
from warehouse.site import current_site
from wes_core import clock

logger = logging.getLogger(__name__)
logger.setLevel(logging.INFO)  # The polling settings decide whether there are such lines.

CARDS_PER_TRANSACTION = 200  # The engine gets a turn between transactions.


def check_batch(check: Check) -> None:
    """Slot, card, gateway, update, evaluate, count, requeue."""
    settings, now = current_settings(), clock.now()
    if not may_call(settings, now):
        return
    claim = queues().claim(check, now.timestamp(), calls.batch_size(settings))
    if not claim.cards:
        return
    with calls.free_slots(settings, len(claim.cards)) as slot_count:
        if not slot_count:
            queues().requeue(claim, claim.cards)
            return
        cards = _read(check, claim.cards)
        answers = calls.ask(settings, HANDLERS[check].question, cards, slot_count)
    stored, new_failures = _store(check, answers, cards, settings)
    failed = sum(bool(answer.error) for answer in answers.values())
    activity.count(check, len(answers) - failed, failed)
    _requeue(claim, cards, answers, stored)
    streaks.follow(check, answers, new_failures, settings)


def _read(check: Check, iccids: Collection[str]) -> dict[str, Profile]:
    """Those that still get this check. Only the database may say that one does not."""
    configs, now = current_configs(), clock.now().timestamp()
    known = {iccid: card for iccid, card in cache.read(iccids).items() if configs.interval(check, card, now)}
    if missing := [iccid for iccid in iccids if iccid not in known]:
        cache.write(fresh := {card.iccid: card.profile() for card in stored_cards(missing)})
        known |= {iccid: card for iccid, card in fresh.items() if configs.interval(check, card, now)}
    return {iccid: known[iccid] for iccid in iccids if iccid in known}


def _store(
    check: Check, answers: Mapping[str, Answer], cards: Mapping[str, Profile], settings: PollingSettings
) -> tuple[dict[str, Profile], int]:
    """Returns the cards that still exist, as they now are, and how many have failed in a new way."""
    iccids, stored, new_failures = list(answers), {}, 0
    for iccid, answer in answers.items():
        if answer.error:
            logger.warning("%s of card %s failed: %s", check, iccid, answer.error)
        elif settings.detail_logging:
            logger.info("%s of card %s gave %s", check, iccid, answer.value)
    for start in range(0, len(iccids), CARDS_PER_TRANSACTION):
        with timezone.override(current_site().timezone), open_ledger(iccids[start:][:CARDS_PER_TRANSACTION]) as ledger:
            for card in ledger.cards:
                answer = answers[card.iccid]
                if settings.detail_logging:
                    _note_detail(ledger, check, card, answer)
                if not answer.error:
                    _apply(ledger, check, card, answer, cards[card.iccid])
                elif answer.error.fault is not Fault.BUSY and card.failed_checks.get(check) != str(answer.error):
                    card.failed_checks = card.failed_checks | {check.value: str(answer.error)}
                    new_failures += 1
                stored[card.iccid] = card.profile()
    cache.write({iccid: card for iccid, card in stored.items() if card != cards[iccid]})
    cache.forget([iccid for iccid in answers if iccid not in stored])
    return stored, new_failures


def _apply(ledger: Ledger, check: Check, card: IotCard, answer: Answer, when_asked: Profile) -> None:
    handler = HANDLERS[check]
    is_overtaken = answer.asked_at < (handler.last_read_at(card, ledger.now) or answer.asked_at)
    predates_switch = handler.is_about_status and card.switches != when_asked.switches
    if not (is_overtaken or predates_switch) and handler.update(ledger, card, answer):
        ledger.evaluate(card)
    if not answer.asked_at < (getattr(card, check.last_check_field) or answer.asked_at) <= ledger.now:
        setattr(card, check.last_check_field, answer.asked_at)
    if check in card.failed_checks:
        card.failed_checks = {other: error for other, error in card.failed_checks.items() if other != check}


def _note_detail(ledger: Ledger, check: Check, card: IotCard, answer: Answer) -> None:
    text = gettext_noop("%(check)s failed: %(result)s.") if answer.error else gettext_noop("%(check)s gave %(result)s.")
    ledger.note(card, Kind.CHECK, text, check=check.value, result=str(answer.error or answer.value))


def _requeue(
    claim: LeasedCards, cards: Mapping[str, Profile], answers: Mapping[str, Answer], stored: Mapping[str, Profile]
) -> None:
    configs, now = current_configs(), clock.now().timestamp()
    due = {iccid: claim.cards[iccid] for iccid in cards if iccid not in answers}
    for iccid, card in stored.items():
        if interval := configs.interval(claim.check, card, now):
            error = answers[iccid].error
            was_void = HANDLERS[claim.check].is_about_status and card.switches != cards[iccid].switches
            keeps_its_place = error.fault is Fault.BUSY if error else was_void
            due[iccid] = claim.cards[iccid] if keeps_its_place else next_due(interval, now, not error)
    queues().requeue(claim, due)
    if dropped := [iccid for iccid in claim.cards if iccid not in due]:
        queues().remove([claim.check], dropped)
        # One of them may have been switched on again since it was read.
        enrolment.enrol(
            {card.iccid: card.profile() for card in stored_cards(dropped)}, current_configs(), [claim.check]
        )
