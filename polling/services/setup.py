"""The polling settings and the configs."""

from base64 import b64encode
from collections.abc import Sequence
from datetime import datetime
from typing import Any
from urllib.parse import unquote, urlsplit

from django.core.exceptions import ValidationError
from django.db.models import F, QuerySet
from django.utils.translation import gettext as _

from polling.models import PollingConfig, PollingSettings
from polling.rules.checks import Configs
from wes_core import clock, limits
from wes_core.db.fields import validate_http_url
from wes_core.db.locks import writing
from wes_core.db.prepared import prepared
from wes_core.db.upsert import refuse_duplicates
from wes_core.errors import BadInput
from wes_core.events.services import Journal
from wes_core.redaction import is_same_host

GATEWAY_ALARM, CHECKS_ALARM = "card_gateway", "card_checks"
TOKEN_LENGTH = 4000


@prepared
def _settings() -> QuerySet[PollingSettings]:
    return PollingSettings.objects.all()


@prepared
def _configs() -> QuerySet[PollingConfig]:
    return PollingConfig.objects.all()


def current_settings() -> PollingSettings:
    return next(iter(_settings()), None) or PollingSettings(id=1)


def current_configs() -> Configs:
    return Configs.of(config.as_rule() for config in _configs())


def may_call(settings: PollingSettings, now: datetime) -> bool:
    return bool(settings.gateway_url) and not (settings.paused_until and settings.paused_until > now)


@writing()
def change_settings(gateway_url: str | None = None, gateway_token: str | None = None, **values: Any) -> None:
    """What is left out stays as it is, except that credentials do not follow the gateway to another host."""
    settings = current_settings()
    before = settings.gateway_url, settings.credentials
    if gateway_url is not None:
        settings.gateway_url, login = _split_address(gateway_url)
        if login or not is_same_host(settings.gateway_url, before[0]):
            settings.credentials = login
    if gateway_token is not None:
        settings.credentials = _bearer(gateway_token)
    if (settings.gateway_url, settings.credentials) != before:
        settings.setbacks, settings.paused_until, settings.streaks = 0, None, {}
        journal = Journal()
        journal.close_alarm(GATEWAY_ALARM)
        journal.close_alarm(CHECKS_ALARM)
        journal.save()
    for name, value in values.items():
        setattr(settings, name, value)
    settings.save()


def _split_address(address: str) -> tuple[str, str]:
    """Takes a user and password out of the address. No message here repeats the input: it may hold a secret."""
    if not address:
        return "", ""
    try:
        validate_http_url(address)
    except ValidationError as error:
        raise BadInput("invalid", f"gateway_url: {error.messages[0]}") from None
    url = urlsplit(address)
    if url.query or url.fragment or len(address) > limits.TEXT_LENGTH:
        message = _("gateway_url: The address has %(most)d characters at most, and no ? or # part.")
        raise BadInput("invalid", message % {"most": limits.TEXT_LENGTH})
    login = f"{unquote(url.username or '')}:{unquote(url.password or '')}".encode()
    bare = url._replace(netloc=url.netloc.rpartition("@")[2]).geturl()
    return bare, f"Basic {b64encode(login).decode()}" if "@" in url.netloc else ""


def _bearer(token: str) -> str:
    if len(token) > TOKEN_LENGTH or not all("!" <= character <= "~" for character in token):
        message = _("gateway_token: A token is ASCII without spaces, %(most)d characters at most.")
        raise BadInput("invalid", message % {"most": TOKEN_LENGTH})
    return token and f"Bearer {token}"


@writing()
def load_polling(section: dict[str, Any]) -> None:
    """A config is known by its name. A field that it leaves out goes back to its default."""
    change_settings(**{name: value for name, value in section.items() if name != "configs"})
    entries = section.get("configs", [])
    refuse_duplicates(entry["name"] for entry in entries)
    known = dict(PollingConfig.objects.values_list("name", "id"))
    save_configs([PollingConfig(id=known.get(entry["name"]), **entry) for entry in entries])


@writing()
def save_configs(configs: Sequence[PollingConfig]) -> None:
    before = current_configs()
    for config in configs:
        config.save()
    if current_configs() != before:
        ask_for_load()


@writing()
def delete_configs(configs: QuerySet[PollingConfig]) -> None:
    configs.delete()
    ask_for_load()


@writing()
def ask_for_load() -> None:
    """Has the initializer go through all cards, from the first."""
    PollingSettings.objects.get_or_create(id=1)
    PollingSettings.objects.update(
        load_round=F("load_round") + 1, load_asked_at=clock.now(), is_loading=True, loaded_up_to=""
    )
