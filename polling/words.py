"""What people read for the rules' terms."""

from collections.abc import Sequence

from django.utils.translation import gettext_lazy as _
from django.utils.translation import gettext_noop

from polling.rules.checks import Check
from polling.rules.stops import ONLINE, STOPPED, Party, Reason, Trouble
from wes_site.core.phrases import Phrase, phrase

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
    Trouble.STOPPED_BY_CARRIER: gettext_noop(
        "The carrier has stopped SIM card %(iccid)s, so no rule will resume it. Ask the carrier why, then resume the "
        "card, or acknowledge this to leave it stopped."
    ),
    Trouble.STOPPED_BY_PERSON: gettext_noop(
        "A person has stopped SIM card %(iccid)s, so no rule will resume it. Resume the card, or acknowledge this to "
        "leave it stopped."
    ),
    Trouble.WOULD_STRAND: gettext_noop(
        "SIM card %(iccid)s should be stopped (%(why)s), but that would strand %(device)s. Clear the cause, or stop "
        "the card from its page."
    ),
    Trouble.SWITCH_FAILED: gettext_noop(
        "The gateway keeps failing to stop or resume SIM card %(iccid)s. It is tried again. "
        "The card's history has the errors."
    ),
}


def all_of(reasons: Sequence[str]) -> Phrase:
    first = phrase(REASONS[reasons[0]])
    return phrase(gettext_noop("%(one)s, and %(more)s"), one=first, more=all_of(reasons[1:])) if reasons[1:] else first


def why_stopped(by: str, reasons: Sequence[str]) -> Phrase:
    return all_of(reasons) if by == Party.RULE and reasons else phrase(STOPPERS[by])
