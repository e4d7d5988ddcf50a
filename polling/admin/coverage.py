"""Saying what is not known about a card, and why."""

from collections.abc import Sequence
from typing import NamedTuple

from django.utils.translation import gettext as _

from polling.models import IotCard
from polling.rules.checks import Check, Configs
from polling.services.setup import current_configs, current_settings

STATUS_CHECKS, USAGE_CHECKS = [Check.CARD_STATUS], [Check.CARDDATA, Check.PACKAGE]


def was_checked(card: IotCard, checks: Sequence[Check]) -> bool:
    return any(getattr(card, check.last_check_field) for check in checks)


class Coverage(NamedTuple):
    has_gateway: bool
    configs: Configs

    @classmethod
    def current(cls) -> "Coverage":
        return cls(bool(current_settings().gateway_url), current_configs())

    def gap(self, card: IotCard, checks: Sequence[Check]) -> str:
        """Why none of these checks keeps the card up to date. Empty if one does."""
        config = self.configs.matching(card.carrier)
        if not card.polling_enabled:
            return _("its polling is off")
        if not self.has_gateway:
            return _("no gateway is set")
        if not config.name:
            return _("no config matches its carrier")
        if not (active := [check for check in checks if check in config.intervals]):
            return _("the config %(name)s has no interval for it") % {"name": config.name}
        if any(was_checked(card, [check]) and check not in card.failed_checks for check in active):
            return ""
        if errors := [card.failed_checks[check] for check in active if check in card.failed_checks]:
            return _("the last check failed (%(error)s)") % {"error": errors[0]}
        return _("its first check is still to come")
