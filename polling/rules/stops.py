"""Whether a card is to be stopped or resumed, and what that means for its device."""

from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from dispatch.fleet.rules.devices import DeviceState
from polling.rules.checks import Check, Config

STOPPED, ONLINE = 0, 1
FAILURES_BEFORE_ALARM = 3


class Reason(StrEnum):
    USED_UP = "used_up"
    EXPIRED = "expired"
    UNVERIFIED = "unverified"


class Party(StrEnum):
    RULE = "rule"
    PERSON = "person"
    CARRIER = "carrier"
    UNKNOWN = "unknown"  # It was stopped already when it was added.


class CardAlarm(StrEnum):
    STOPPED_BY_CARRIER = "card_stopped_by_carrier"
    STOPPED_BY_PERSON = "card_stopped_by_person"
    STOPPED_BY_RULE = "card_stopped_by_rule"
    WOULD_STRAND = "card_stop_would_strand"
    SWITCH_FAILED = "card_switch_failed"


STOP_NOTICES: dict[str, CardAlarm] = {
    Party.CARRIER: CardAlarm.STOPPED_BY_CARRIER,
    Party.PERSON: CardAlarm.STOPPED_BY_PERSON,
    Party.RULE: CardAlarm.STOPPED_BY_RULE,
}


class CardFacts(NamedTuple):
    """Named as on the card."""

    network_status: int = ONLINE
    polling_enabled: bool = True
    device_id: str | None = None
    data_limit_mb: float | None = None
    used_mb: float = 0
    package_expires_at: datetime | None = None
    realname_verified: bool | None = None
    stopped_by: str = ""
    wanted_status: int | None = None
    wanted_by: str = ""
    failed_attempts: int = 0
    protected_status: int | None = None
    protected_by: str = ""
    protected_until: datetime | None = None
    corrected: bool = False


class Switch(NamedTuple):
    status: int
    by: str


def stop_reasons(card: CardFacts, config: Config, now: datetime) -> list[Reason]:
    """A name that has not been checked yet is no reason."""
    holds = {
        Reason.USED_UP: card.data_limit_mb is not None and card.used_mb >= card.data_limit_mb,
        Reason.EXPIRED: card.package_expires_at is not None and card.package_expires_at <= now,
        Reason.UNVERIFIED: config.requires_realname and card.realname_verified is False,
    }
    return [reason for reason in Reason if holds[reason]]


def protects(card: CardFacts, config: Config) -> bool:
    return card.polling_enabled and Check.PROTECT in config.intervals and config.protect_period_s > 0


def is_protected(card: CardFacts, config: Config, now: datetime) -> bool:
    return protects(card, config) and card.protected_until is not None and card.protected_until > now


def deserves_stop(card: CardFacts, config: Config, now: datetime) -> bool:
    return card.polling_enabled and bool(config.intervals) and bool(stop_reasons(card, config, now))


def would_strand(card: CardFacts, config: Config) -> bool:
    return bool(card.device_id) and not config.stops_device_cards


def switch_for(card: CardFacts, config: Config, now: datetime) -> Switch | None:
    if card.wanted_by == Party.PERSON and card.wanted_status is not None:
        return Switch(card.wanted_status, Party.PERSON)
    if is_protected(card, config, now):
        by_person, has_drifted = card.protected_by == Party.PERSON, card.network_status != card.protected_status
        if by_person and not has_drifted:
            return None
        if by_person and card.protected_status == STOPPED:
            return Switch(STOPPED, Party.PERSON)
        # Once, since the resume may not have taken. If the card goes off again, the carrier means it.
        may_resume = not card.corrected and (by_person or not stop_reasons(card, config, now))
        if has_drifted and card.protected_status == ONLINE and may_resume:
            return Switch(ONLINE, card.protected_by)
    if card.network_status == ONLINE:
        stops = deserves_stop(card, config, now) and not would_strand(card, config)
        return Switch(STOPPED, Party.RULE) if stops else None
    resumes = card.stopped_by == Party.RULE and card.polling_enabled and not stop_reasons(card, config, now)
    return Switch(ONLINE, Party.RULE) if resumes else None


def trouble_with(card: CardFacts, config: Config, now: datetime) -> CardAlarm | None:
    if card.wanted_status is not None:
        return CardAlarm.SWITCH_FAILED if card.failed_attempts >= FAILURES_BEFORE_ALARM else None
    if card.network_status == ONLINE:
        return CardAlarm.WOULD_STRAND if deserves_stop(card, config, now) and would_strand(card, config) else None
    return STOP_NOTICES.get(card.stopped_by)


def next_deadline(card: CardFacts, now: datetime) -> datetime | None:
    """When the passing of time alone may next change what the rules want."""
    return min((time for time in (card.protected_until, card.package_expires_at) if time and time > now), default=None)


class Hold(StrEnum):
    FINISHING = "finishing"
    CUT_OFF = "cut_off"


def hold_for(network_status: int, stopped_by: str, device: DeviceState) -> Hold | None:
    """For the device of a card that is stopped, or about to be."""
    if network_status == STOPPED and not device.online:
        return Hold.CUT_OFF
    if device.holding and not device.busy:
        return None  # Held, it could not set its load down. It takes nothing else until it has.
    if network_status == ONLINE:
        return Hold.FINISHING
    # A device that goes on reporting after someone else's stop has another way to the network.
    return Hold.CUT_OFF if stopped_by in (Party.RULE, Party.PERSON) else None


def has_finished(device: DeviceState) -> bool:
    return not (device.busy or device.holding or device.unaccounted)
