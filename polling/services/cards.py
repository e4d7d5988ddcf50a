"""What people and upstream systems do to cards."""

from collections.abc import Collection, Sequence
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from dispatch.models import Device
from polling import cache, labels
from polling.models import CardHistory, IotCard
from polling.queues import queues, with_commit
from polling.rules import stops
from polling.rules.checks import Check
from polling.rules.stops import ONLINE, STOPPED, Party, Switch
from polling.services.ledger import Kind, Ledger, alarm_subject, open_ledger, stored_cards
from polling.services.setup import current_configs, current_settings
from wes_core import clock, idempotency
from wes_core.audit import tracking
from wes_core.db.locks import in_turns, parts_of, writing
from wes_core.db.upsert import refuse_duplicates
from wes_core.errors import BadInput, Conflict, NotFound
from wes_core.events.services import Journal, record
from wes_core.messages import translated

# What a site file resets by leaving it out. Polling that a person has switched off stays off.
DEFAULTS = {"carrier": "", "device_id": None, "data_limit_mb": None, "package_expires_at": None}
CONFIGURATION = (*DEFAULTS, "polling_enabled")


def store(entries: Sequence[dict[str, Any]]) -> int:
    """Adds cards, and changes the given fields of known ones, but never their status. Returns how many were new."""
    refuse_duplicates(entry["iccid"] for entry in entries)
    new = 0
    for chunk in in_turns(parts_of(entries)):
        iccids = [entry["iccid"] for entry in chunk]
        with tracking.watching(IotCard.objects.filter(iccid__any_of=iccids)), open_ledger(iccids) as ledger:
            refuse_unknown_devices(chunk)
            for entry in chunk:
                if card := ledger.cards.get(entry["iccid"]):
                    _configure(ledger, card, entry)
                else:
                    card = ledger.cards.add(IotCard(**entry, review_at=ledger.now))
                    card.stopped_by = Party.UNKNOWN.value if card.network_status == STOPPED else ""
                    new += 1
    return new


def import_cards(entries: Sequence[dict[str, Any]], by: str) -> int:
    new = store(entries)
    with writing():
        record("cards.imported", added=new, known=len(entries) - new, by=by)
    return new


def refuse_unknown_devices(entries: Sequence[dict[str, Any]], coming: Collection[str] = ()) -> None:
    named = {entry["device_id"] for entry in entries if entry.get("device_id")} - set(coming)
    for code in sorted(named - set(Device.objects.filter(code__any_of=named).values_list("code", flat=True))):
        raise BadInput("unknown_device", _("There is no device %(code)s.") % {"code": code})


def _configure(ledger: Ledger, card: IotCard, entry: dict[str, Any]) -> None:
    changed = [name for name in CONFIGURATION if name in entry and entry[name] != getattr(card, name)]
    for name in changed:
        setattr(card, name, entry[name])
    if changed:
        card.review_at = ledger.now
        ledger.evaluate(card)
        if card.wanted_status is not None:
            ledger.call_soon(card)  # It may have been waiting for a device that it no longer belongs to.


@writing()
def load_cards(entries: Sequence[dict[str, Any]]) -> None:
    store([DEFAULTS | entry for entry in entries])


@writing()
def create(entries: Sequence[dict[str, Any]]) -> list[IotCard]:
    def fingerprint(card: IotCard) -> tuple[str, str]:
        return card.iccid, idempotency.fingerprint([getattr(card, name) for name in CONFIGURATION])

    known = dict(map(fingerprint, stored_cards([entry["iccid"] for entry in entries])))
    new = idempotency.new_positions([fingerprint(IotCard(**entry)) for entry in entries], known)
    store([entries[position] for position in new])
    return stored_cards([entries[position]["iccid"] for position in new])


@writing()
def change(iccid: str, values: dict[str, Any]) -> None:
    store([values | {"iccid": _existing(iccid).iccid}])


def _existing(iccid: str) -> IotCard:
    if not (found := stored_cards([iccid])):
        raise NotFound("not_found", _("There is no card %(iccid)s.") % {"iccid": iccid})
    return found[0]


@writing()
def delete(iccids: Collection[str], by: str) -> None:
    """Should Redis miss this, a worker drops each entry when it falls due."""
    journal = Journal()
    for card in stored_cards(iccids):
        journal.close_alarm(alarm_subject(card.iccid))
        journal.record("card.deleted", iccid=card.iccid, by=by)
    IotCard.objects.filter(iccid__any_of=iccids).delete()
    CardHistory.objects.filter(iccid__any_of=iccids).delete()
    journal.save()
    with_commit(lambda: queues().remove(list(Check), iccids), may_be_lost=True)
    transaction.on_commit(lambda: cache.forget(iccids), robust=True)


def _refuse_without_gateway() -> None:
    if not current_settings().gateway_url:
        raise Conflict("no_gateway", _("The polling settings have no gateway address."))


def check_now(iccid: str) -> None:
    """Puts the card at the head of the queue of each check that it gets."""
    _refuse_without_gateway()
    card, configs, now = _existing(iccid).profile(), current_configs(), clock.now().timestamp()
    if not (checks := [check for check in Check if configs.interval(check, card, now)]):
        message = _("Card %(iccid)s gets no checks: its polling is off, or no config with an interval matches it.")
        raise Conflict("not_polled", message % {"iccid": iccid})

    def move_forward() -> None:
        earliest = queues().earliest()
        for check in checks:
            queues().add(check, {iccid: min(now, earliest.get(check, now)) - 0.001})

    with_commit(move_forward)


def stop(iccid: str, by: str) -> None:
    """A card's device finishes its work first."""
    _ask_for(iccid, STOPPED, by, gettext_noop("%(by)s asked to stop it."))


def resume(iccid: str, by: str) -> None:
    _ask_for(iccid, ONLINE, by, gettext_noop("%(by)s asked to resume it."))


def _ask_for(iccid: str, status: int, by: str, text: str) -> None:
    _refuse_without_gateway()
    with open_ledger([iccid]) as ledger:
        card = ledger.cards.get(iccid) or _existing(iccid)
        facts, config = card.facts(), ledger.config(card)
        is_futile = stops.deserves_stop(facts, config, ledger.now) and not stops.would_strand(facts, config)
        if status == ONLINE and is_futile and not stops.protects(facts, config):
            message = _(
                "A rule would stop card %(iccid)s again at once: %(why)s. Clear that, or switch its polling off."
            )
            why = translated(labels.all_of(ledger.reasons_now(card)))
            raise Conflict("stop_reason_remains", message % {"iccid": iccid, "why": why})
        card.protected_until = None
        ledger.want(card, Switch(status, Party.PERSON))
        ledger.note(card, Kind.SWITCH, text, by=by)
        ledger.journal.record("card.stop_asked" if status == STOPPED else "card.resume_asked", iccid=iccid, by=by)
