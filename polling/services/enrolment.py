"""Keeping the queues in line with the cards and configs: the initializer, and the review of changed cards."""

import time
from collections.abc import Iterable, Mapping
from datetime import datetime

from django.db.models import Q, QuerySet
from django.utils.translation import gettext_noop

from polling.models import IotCard, PollingSettings
from polling.queues import queues
from polling.rules.checks import Check, Configs, Profile, first_due
from polling.rules.stops import next_deadline
from polling.services.ledger import open_ledger, stored_cards
from polling.services.setup import ask_for_load, current_configs, current_settings
from wes_core import clock
from wes_core.db.locks import writing
from wes_core.db.prepared import prepared
from wes_core.events.models import Alarm
from wes_core.events.services import Journal
from wes_core.messages import stored_message

LOAD_BATCH, REVIEW_BATCH = 5000, 500
JOB_S = 3
# Cards about which the rules have found something, which another config might judge differently.
UNDER_RULES = ~Q(reason_codes="") | Q(realname_verified=False) | Q(wanted_status__isnull=False) | Q(stopped_by="rule")
QUEUES_LOST = gettext_noop(
    "Redis has dropped some of the queues of SIM card checks. They are being rebuilt. Give Redis more memory and set "
    "its maxmemory-policy to noeviction, then acknowledge this."
)


@prepared
def awaiting_review(now: datetime) -> QuerySet[IotCard, str]:
    return IotCard.objects.filter(review_at__lte=now).order_by("review_at").values_list("pk", flat=True)[:REVIEW_BATCH]


def enrol(cards: Mapping[str, Profile], configs: Configs, checks: Iterable[Check] = Check) -> None:
    """Puts each card into the queues of the checks that it gets, and takes it out of the others."""
    now, occupied = clock.now().timestamp(), queues().earliest()
    for check in checks:
        intervals = {card: configs.interval(check, card, now) for card in set(cards.values())}
        due = {iccid: first_due(iccid, every, now) for iccid, card in cards.items() if (every := intervals[card])}
        queues().add(check, due)
        if check in occupied:
            queues().remove([check], [iccid for iccid in cards if iccid not in due])


def load_unless_done_since(start: datetime) -> None:
    settings = current_settings()
    if settings.gateway_url and not (settings.load_asked_at and start <= settings.load_asked_at <= clock.now()):
        ask_for_load()


def load() -> None:
    """The initializer. It works for a few seconds, and the next job goes on from there."""
    if not queues().is_intact():
        if queues().is_partly_lost():
            _report_loss()
        ask_for_load()
        queues().mark_intact()
    deadline = time.monotonic() + JOB_S
    while _load_batch() and time.monotonic() < deadline:
        pass


@writing()
def _report_loss() -> None:
    journal, words = Journal(), stored_message(QUEUES_LOST)
    journal.raise_alarm(Alarm(kind="card_queues_lost", subject="card_queues", phrase=words, is_notice=True))
    journal.save()


def _load_batch() -> bool:
    """Returns whether to go on. Of two workers that load the same batch, the slower one stops."""
    settings = current_settings()
    if not settings.is_loading:
        return False
    rest = IotCard.objects.filter(iccid__gt=settings.loaded_up_to)
    found = rest.order_by("iccid").values_list("iccid", "carrier", "polling_enabled", "protected_until")[:LOAD_BATCH]
    cards = {iccid: Profile(carrier, on, until.timestamp() if until else 0) for iccid, carrier, on, until in found}
    enrol(cards, current_configs())
    last = next(reversed(cards), "")
    doubtful = list(rest.filter(UNDER_RULES, iccid__lte=last).values_list("iccid", flat=True))
    with writing():
        IotCard.objects.filter(iccid__any_of=doubtful).update(review_at=clock.now())
        unmoved = PollingSettings.objects.filter(load_round=settings.load_round, loaded_up_to=settings.loaded_up_to)
        return bool(unmoved.update(loaded_up_to=last, is_loading=len(cards) == LOAD_BATCH))


def review() -> None:
    deadline = time.monotonic() + JOB_S
    while time.monotonic() < deadline and (iccids := awaiting_review(clock.now())):
        profiles, configs = {card.iccid: card.profile() for card in stored_cards(iccids)}, current_configs()
        enrol(profiles, configs)
        under_rules = set(IotCard.objects.filter(UNDER_RULES, iccid__any_of=iccids).values_list("iccid", flat=True))
        with open_ledger(profiles) as ledger:
            for card in ledger.cards:
                if card.profile() == profiles[card.iccid] and ledger.configs == configs:
                    card.review_at = next_deadline(card.facts(), ledger.now)
                if card.iccid in under_rules or ledger.reasons_now(card):
                    ledger.evaluate(card)
