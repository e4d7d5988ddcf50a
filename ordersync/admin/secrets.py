"""Keeping a typed secret while its form is corrected. It waits in the session, and never goes back to the browser."""

import secrets
from typing import Any

from django.http import HttpRequest

FIELD, TICKET, SESSION_KEY = "new_auth_value", "_typed_secret", "ordersync.typed_secret"


def carry_over(request: Any) -> str:
    """Puts into the posted form what was typed into the page before it. Returns the ticket for the next page."""
    ticket, kept = request.session.get(SESSION_KEY, (None, ""))
    if request.POST.get(FIELD):
        request.session[SESSION_KEY] = (ticket := secrets.token_urlsafe(), request.POST[FIELD])
    elif ticket and request.POST.get(TICKET) == ticket and not request.POST.get("no_auth"):
        request.POST = request.POST.copy()
        request.POST[FIELD] = kept
    else:
        return ""
    return str(ticket)


def forget(request: HttpRequest) -> None:
    request.session.pop(SESSION_KEY, None)
