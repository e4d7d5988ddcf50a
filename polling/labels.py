"""What people read for the rules' terms."""

from collections.abc import Sequence

from django.utils.translation import gettext_lazy as _
from django.utils.translation import gettext_noop

from polling.rules.checks import Check
from polling.rules.stops import ONLINE, STOPPED, CardAlarm, Party, Reason
from wes_core import labels
from wes_core.messages import StoredMessage, stored_message

CHECKS = {
    Check.CARD_STATUS.value: _("Card status"),
    Check.REALNAME.value: _("Real name"),
    Check.CARDDATA.value: _("Data usage"),
    Check.PACKAGE.value: _("Plan"),
    Check.PROTECT.value: _("Protection"),
}
STATUSES = {ONLINE: _("Online"), STOPPED: _("Stopped")}
PARTIES = {
    Party.RULE.value: _("A rule"),
    Party.PERSON.value: _("A person"),
    Party.CARRIER.value: _("The carrier"),
    Party.UNKNOWN.value: _("Unknown"),
}
REASONS: dict[str, str] = {
    Reason.USED_UP: gettext_noop("its plan is used up"),
    Reason.EXPIRED: gettext_noop("its plan has expired"),
    Reason.UNVERIFIED: gettext_noop("its holder is not verified"),
}
STOPPERS: dict[str, str] = {
    Party.RULE: gettext_noop("a rule stopped it"),
    Party.PERSON: gettext_noop("a person stopped it"),
    Party.CARRIER: gettext_noop("the carrier stopped it"),
    Party.UNKNOWN: gettext_noop("it was stopped before it was added"),
}
ALARMS = {
    CardAlarm.STOPPED_BY_CARRIER: gettext_noop(
        "The carrier has stopped SIM card %(iccid)s, so no rule will resume it. Ask the carrier why, then resume the "
        "card, or acknowledge this to leave it stopped."
    ),
    CardAlarm.STOPPED_BY_PERSON: gettext_noop(
        "A person has stopped SIM card %(iccid)s, so no rule will resume it. Resume the card, or acknowledge this to "
        "leave it stopped."
    ),
    CardAlarm.STOPPED_BY_RULE: gettext_noop(
        "SIM card %(iccid)s has been stopped: %(why)s. Clear the cause and it is resumed, or acknowledge this to leave "
        "it stopped until then."
    ),
    CardAlarm.WOULD_STRAND: gettext_noop(
        "SIM card %(iccid)s should be stopped (%(why)s), but that would strand %(device)s. Clear the cause, or stop "
        "the card from its page."
    ),
    CardAlarm.SWITCH_FAILED: gettext_noop(
        "The gateway keeps failing to stop or resume SIM card %(iccid)s. It is tried again. "
        "The card's history has the errors."
    ),
}


def all_of(reasons: Sequence[str]) -> StoredMessage:
    first = stored_message(REASONS[reasons[0]])
    return (
        stored_message(gettext_noop("%(one)s, and %(more)s"), one=first, more=all_of(reasons[1:]))
        if reasons[1:]
        else first
    )


def why_stopped(by: str, reasons: Sequence[str]) -> StoredMessage:
    return all_of(reasons) if by == Party.RULE and reasons else stored_message(STOPPERS[by])


labels.register(
    events={
        "card.status_changed": _("SIM card changed status"),
        "card.stop_asked": _("SIM card asked to stop"),
        "card.resume_asked": _("SIM card asked to resume"),
        "card.deleted": _("SIM card deleted"),
        "cards.imported": _("SIM cards imported"),
    },
    alarms={
        "card_gateway_down": _("SIM gateway down"),
        "card_stop_would_strand": _("SIM stop would strand a device"),
        "card_stopped_by_carrier": _("SIM card stopped by the carrier"),
        "card_stopped_by_person": _("SIM card stopped by a person"),
        "card_stopped_by_rule": _("SIM card stopped by a rule"),
        "card_queues_lost": _("SIM check queues lost"),
        "card_switch_failed": _("SIM stop or resume failed"),
    },
    fields={
        "iccid": _("SIM card"),
        "network_status": _("status"),
        "reasons": _("reason"),
    },
    records={"iccid": "polling.iotcard"},
)
