"""Changes to a batch of cards, stored together with their events, alarms and history."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext_noop

from polling import cache, labels
from polling.models import CardHistory, IotCard
from polling.rules import stops
from polling.rules.checks import Config
from polling.rules.stops import STOPPED, CardAlarm, Party, Switch
from polling.services.setup import current_configs
from wes_core.db import bulk
from wes_core.db.locks import writing
from wes_core.db.prepared import prepared
from wes_core.events.models import Alarm
from wes_core.events.services import Journal
from wes_core.messages import stored_message

Kind = CardHistory.Kind

HISTORY_KEPT, DETAIL_KEPT = timedelta(days=400), timedelta(days=1)
NOTICES = tuple(stops.STOP_NOTICES.values())


@prepared
def stored_cards(iccids: Collection[str]) -> QuerySet[IotCard]:
    return IotCard.objects.filter(iccid__any_of=iccids)


def alarm_subject(iccid: str) -> str:
    return f"card:{iccid}"


@contextmanager
def open_ledger(iccids: Collection[str]) -> Iterator["Ledger"]:
    with writing():
        ledger = Ledger(iccids)
        yield ledger
        ledger.save()


class Ledger:
    def __init__(self, iccids: Collection[str]) -> None:
        self.cards, self.configs, self.journal = bulk.Rows(stored_cards(iccids)), current_configs(), Journal()
        self.now = self.journal.now
        self._profiles = {card.iccid: card.profile() for card in self.cards}
        self._history: list[CardHistory] = []

    def config(self, card: IotCard) -> Config:
        return self.configs.matching(card.carrier)

    def note(self, card: IotCard, kind: str, text: str, **values: Any) -> None:
        kept_until = self.now + (DETAIL_KEPT if kind == Kind.CHECK else HISTORY_KEPT)
        self._history.append(
            CardHistory(None, card.iccid, self.now, str(kind), stored_message(text, **values), kept_until)
        )

    def reasons_now(self, card: IotCard) -> list[str]:
        return list(stops.stop_reasons(card.facts(), self.config(card), self.now))

    def observe(self, card: IotCard, status: int) -> bool:
        """Takes the carrier's word for the status. Returns whether that is a change."""
        if status == card.network_status:
            return False
        if status == card.wanted_status and (card.in_doubt or card.wanted_by == Party.PERSON):
            self.switched(card, Switch(status, card.wanted_by))
        else:
            self._set_status(card, status, Party.CARRIER)
        return True

    def switched(self, card: IotCard, switch: Switch) -> None:
        """The card is now in the state that it was to be put in."""
        card.switches, card.in_doubt = card.switches + 1, False
        if switch.status != card.network_status:
            self._set_status(card, *switch)
        card.stopped_by = str(switch.by) if switch.status == STOPPED else ""
        if switch == (card.wanted_status, card.wanted_by):
            self.want(card, None)
        facts, config = card.facts(), self.config(card)
        if stops.is_protected(facts, config, self.now) and switch == (card.protected_status, card.protected_by):
            card.corrected = True
        elif stops.protects(facts, config):
            card.protected_status, card.protected_by, card.corrected = switch.status, str(switch.by), False
            card.protected_until, card.review_at = self.now + timedelta(seconds=config.protect_period_s), self.now
        else:
            card.protected_until = None

    def _set_status(self, card: IotCard, status: int, by: str) -> None:
        card.network_status, card.stopped_by = status, str(by) if status == STOPPED else ""
        if status == STOPPED:
            self.note(
                card, Kind.STATUS, gettext_noop("Stopped: %(why)s."), why=labels.why_stopped(by, card.stop_reasons)
            )
        elif by == Party.CARRIER:
            self.note(card, Kind.STATUS, gettext_noop("The carrier reports it online."))
        else:
            self.note(card, Kind.STATUS, gettext_noop("Resumed."))
        self.journal.record(
            "card.status_changed",
            iccid=card.iccid,
            network_status=status,
            by=str(by),
            reasons=card.stop_reasons if (status, by) == (STOPPED, Party.RULE) else [],
            device_code=card.device_id,
        )

    def want(self, card: IotCard, switch: Switch | None) -> None:
        status, by = switch or (None, "")
        if (status, by) == (card.wanted_status, card.wanted_by):
            return
        card.wanted_status, card.wanted_by = status, str(by)
        card.failed_attempts, card.in_doubt, card.finished_device = 0, False, ""
        if switch:
            self.call_soon(card)

    def call_soon(self, card: IotCard) -> None:
        """A call that is under way ends first."""
        card.switch_at = card.switch_at or self.now

    def evaluate(self, card: IotCard) -> None:
        """Applies the stop and resume rules."""
        config, reasons = self.config(card), self.reasons_now(card)
        if has_new_reasons := reasons != card.stop_reasons:
            card.reason_codes = " ".join(reasons)
            if reasons:
                self.note(card, Kind.FINDING, gettext_noop("To be stopped: %(why)s."), why=labels.all_of(reasons))
            else:
                self.note(card, Kind.FINDING, gettext_noop("No reason to stop it is left."))
        self.want(card, stops.switch_for(card.facts(), config, self.now))
        trouble = stops.trouble_with(card.facts(), config, self.now)
        # An acknowledged notice comes back only at the moment when a rule would have resumed the card.
        is_news = trouble != card.trouble or trouble not in NOTICES or (has_new_reasons and not reasons)
        if trouble and is_news:
            self.journal.raise_alarm(_alarm(card, trouble))
        elif card.trouble and not trouble:
            self.journal.close_alarm(alarm_subject(card.iccid))
        card.trouble = str(trouble or "")

    def save(self) -> None:
        profiles = {iccid: self.cards[iccid].profile() for iccid in self._profiles}
        changed = {iccid: profile for iccid, profile in profiles.items() if profile != self._profiles[iccid]}
        self.cards.save()
        bulk.insert(self._history)
        self.journal.save()
        if changed:
            transaction.on_commit(lambda: cache.write(changed), robust=True)


def _alarm(card: IotCard, trouble: CardAlarm) -> Alarm:
    why = labels.why_stopped(Party.RULE, card.stop_reasons)
    return Alarm(
        kind=trouble.value,
        subject=alarm_subject(card.iccid),
        phrase=stored_message(labels.ALARMS[trouble], iccid=card.iccid, device=card.device_id or "", why=why),
        device_code=card.device_id or "",
        is_notice=trouble in NOTICES,
    )
