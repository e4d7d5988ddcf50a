"""Holds on the devices whose cards are stopped or about to be. This runs in the engine, which has the heartbeats."""

from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import QuerySet
from django.utils.translation import gettext_noop

from dispatch.engine_pass import Moment
from dispatch.fleet import services as fleet
from dispatch.models import DeviceHold
from polling import labels
from polling.models import IotCard
from polling.models.cards import CONCERNS_ITS_DEVICE
from polling.rules.stops import Hold, has_finished, hold_for
from polling.services.ledger import Kind, open_ledger
from wes_core.db.prepared import prepared
from wes_core.messages import StoredMessage, stored_message

SOURCE = "sim_card"
FINISHING = gettext_noop("SIM card %(iccid)s will be stopped when this device has finished its work")
CUT_OFF = gettext_noop("SIM card %(iccid)s is stopped (%(why)s)")


class HoldChange(NamedTuple):
    device: str
    words: StoredMessage | None = None  # None lifts the hold.
    cuts_off: bool = False
    free_to_stop: tuple[str, ...] = ()


@prepared
def _cards() -> QuerySet[IotCard]:
    return IotCard.objects.filter(CONCERNS_ITS_DEVICE, device__gt="")


@prepared
def _holds() -> QuerySet[DeviceHold]:
    return DeviceHold.objects.filter(source=SOURCE)


def changes(moment: Moment) -> list[HoldChange]:
    standing = {hold.device_id: HoldChange(hold.device_id, hold.phrase, hold.cuts_off) for hold in _holds()}
    cards = sorted(_cards(), key=lambda card: (-card.network_status, card.iccid))  # A stopped card has the last word.
    states = {state.code: state for state in fleet.device_states(moment.site, moment.now)} if cards else {}
    wanted = {code: HoldChange(code) for code in standing}
    for card in cards:
        device = states[str(card.device_id)]
        if hold := hold_for(card.network_status, card.stopped_by, device):
            free = wanted.get(device.code, HoldChange(device.code)).free_to_stop
            free += (card.iccid,) if card.awaits_device and has_finished(device) else ()
            wanted[device.code] = HoldChange(device.code, _words(card, hold), hold is Hold.CUT_OFF, free)
    return [change for code, change in wanted.items() if change != standing.get(code)]


def _words(card: IotCard, hold: Hold) -> StoredMessage:
    if hold is Hold.FINISHING:
        return stored_message(FINISHING, iccid=card.iccid)
    return stored_message(CUT_OFF, iccid=card.iccid, why=labels.why_stopped(card.stopped_by, card.stop_reasons))


def apply(found: Sequence[HoldChange], moment: Moment) -> None:
    for change in found:
        if change.words:
            fleet.hold_device(change.device, SOURCE, change.words, cuts_off=change.cuts_off)
        else:
            fleet.release_device(change.device, SOURCE)
    with open_ledger([iccid for change in found for iccid in change.free_to_stop]) as ledger:
        for card in ledger.cards:
            card.finished_device = str(card.device_id)
            ledger.note(card, Kind.SWITCH, gettext_noop("%(device)s has finished its work."), device=card.device_id)
            ledger.call_soon(card)
