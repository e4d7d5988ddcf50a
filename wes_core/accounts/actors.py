from django.http import HttpRequest
from django.utils.translation import gettext as _


def actor(request: HttpRequest) -> str:
    """The name that events and the log of changes record."""
    return f"user:{request.user.get_username()}"


def name_of(by: str) -> str:
    """An actor as a page shows it."""
    kind, _colon, name = by.partition(":")
    if kind == "token":
        return _("%(name)s (API token)") % {"name": name}
    if kind == "command":
        return _("%(name)s (command)") % {"name": name}
    return name if kind == "user" else by or "–"
