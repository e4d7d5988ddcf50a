"""The five types of check, and when a card is due for each."""

import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

RETRY_S = 60


class Check(StrEnum):
    CARD_STATUS = "polling:card_status"
    REALNAME = "polling:realname"
    CARDDATA = "polling:carddata"
    PACKAGE = "polling:package"
    PROTECT = "polling:protect"

    @property
    def interval_field(self) -> str:
        return f"{self.name.lower()}_check_interval"

    @property
    def last_check_field(self) -> str:
        return f"last_{self.name.lower()}_check_at"


@dataclass(frozen=True)
class Config:
    """The default is for a card that no config matches."""

    name: str = ""
    carrier: str = ""
    priority: int = 0
    intervals: Mapping[Check, int] = field(default_factory=dict)  # Only the types that are on.
    requires_realname: bool = False
    stops_device_cards: bool = False
    protect_period_s: int = 0


class Profile(NamedTuple):
    """What a worker needs to know of a card before it asks the gateway."""

    carrier: str
    polling_enabled: bool
    protected_until: float
    network_status: int = 1
    switches: int = 0


@dataclass
class Configs:
    ranked: list[Config]
    _by_carrier: dict[str, Config] = field(default_factory=dict, compare=False)

    @classmethod
    def of(cls, configs: Iterable[Config]) -> "Configs":
        """At equal priority, a config that names the carrier comes before one for any carrier."""
        return cls(sorted(configs, key=lambda config: (-config.priority, not config.carrier, config.name)))

    def matching(self, carrier: str) -> Config:
        if carrier not in self._by_carrier:
            fitting = (config for config in self.ranked if config.carrier.casefold() in ("", carrier.casefold()))
            self._by_carrier[carrier] = next(fitting, Config())
        return self._by_carrier[carrier]

    def interval(self, check: Check, card: Profile, now: float) -> int | None:
        """None if the card does not get this check."""
        if not card.polling_enabled or (check is Check.PROTECT and card.protected_until <= now):
            return None
        return self.matching(card.carrier).intervals.get(check)


def first_due(iccid: str, interval: int, now: float) -> float:
    """Each card has its own moment in the interval, so loading twice gives the same time twice."""
    offset = zlib.crc32(iccid.encode()) / 2**32 * interval
    return now + (offset - now) % interval


def next_due(interval: int, now: float, succeeded: bool) -> float:
    return now + (interval if succeeded else min(interval, RETRY_S))
