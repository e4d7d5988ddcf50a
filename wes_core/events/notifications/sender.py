"""Sending through apprise, which is imported only when it is needed: that takes half a second."""

import logging
import re
from typing import Any
from urllib.parse import unquote

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

TIMEOUT_S = 20
SHORTEST_SECRET = 4
# In a chat, these would call everybody. A zero-width space keeps them text.
MENTION = re.compile(r"@(?=everyone|here|all|channel|room)|<(?=[!@])")


def _plugin(address: str) -> Any:
    from apprise import Apprise, AppriseAsset

    logging.getLogger("apprise").propagate = False  # It quotes parts of an address that it cannot use.
    asset = AppriseAsset(app_id="Berthline", app_desc="Berthline", app_url="", image_url_mask="", image_url_logo="")
    plugin = Apprise.instantiate(address, asset=asset) if address and address.isprintable() else None
    return plugin if plugin is not None and plugin.enabled else None


def service_of(address: str) -> str:
    """Such as "E-Mail". Blank if apprise cannot use the address."""
    return "" if (plugin := _plugin(address)) is None else str(plugin.service_name)


def validate_address(address: str) -> None:
    if not service_of(address):
        message = _("Apprise cannot use this address. It is such as mailtos://user:password@host?to=lead@example.com.")
        raise ValidationError(message, code="invalid")


def send(address: str, title: str, body: str) -> str:
    """Returns what went wrong, or nothing. It waits on the network."""
    from apprise import Apprise, NotifyFormat, NotifyType

    if (plugin := _plugin(address)) is None:
        return _("Apprise cannot use its address.")
    text = MENTION.sub("\\g<0>\u200b", body)
    result = Apprise(plugin).notify(text, title, NotifyType.WARNING, NotifyFormat.TEXT, timeout=TIMEOUT_S)
    return (
        "" if result else _without_parts_of(address, " ".join(one.message for one in result.logs())) or _("No answer.")
    )


def _without_parts_of(address: str, text: str) -> str:
    """Each service has its key in another part of the address."""
    parts = re.split(r"[:/@?&=#]+", address.partition("://")[2])
    for part in sorted({*parts, *map(unquote, parts)}, key=len, reverse=True):
        text = text.replace(part, "…") if len(part) >= SHORTEST_SECRET else text
    return text
