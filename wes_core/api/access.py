"""Who may use the API."""

from typing import Any

from django.utils.translation import gettext_lazy as _
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.permissions import BasePermission
from rest_framework.request import Request

from wes_core.accounts.models import Role, Token
from wes_core.accounts.tokens import token_for

UPSTREAM = frozenset({Role.UPSTREAM, Role.SUPERVISOR})
DEVICES = frozenset({Role.DEVICE, Role.SUPERVISOR})
SUPERVISORS = frozenset({Role.SUPERVISOR})


class BearerAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[None, Token] | None:
        header = request.META.get("HTTP_AUTHORIZATION")
        if not header:
            return None
        if token := token_for(header):
            return None, token
        raise AuthenticationFailed(_("The token is not known."))

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class HasRole(BasePermission):
    """A view names its `roles`. One that does not is for supervisors."""

    message = _("This token's role may not make this call.")

    def has_permission(self, request: Request, view: Any) -> bool:
        return isinstance(request.auth, Token) and request.auth.role in getattr(view, "roles", SUPERVISORS)


def actor(request: Request) -> str:
    """The name that the event log records."""
    return f"token:{request.auth}"
