"""Binding a device token to the controllers that it may report for."""

from collections.abc import Collection

from django.utils.translation import gettext as _

from dispatch.models import Controller
from wes_core.accounts.models import Role, Token
from wes_core.accounts.tokens import issue_token
from wes_core.db.locks import writing
from wes_core.errors import BadInput


@writing()
def issue(token: Token, controllers: Collection[str], secret: str = "") -> str:
    """Returns the secret. A device token that is made before any controller has nothing to be bound to."""
    token.controllers = _binding(token.role, controllers)
    return issue_token(token, secret)


@writing()
def rebind(token: Token, controllers: Collection[str]) -> None:
    token.controllers = _binding(token.role, controllers)
    token.save(update_fields=["controllers"])


def _binding(role: str, named: Collection[str]) -> list[str] | None:
    if role != Role.DEVICE:
        if named:
            raise BadInput("invalid", _("Only a device token is bound to controllers."))
        return None
    known = list(Controller.objects.order_by("code").values_list("code", flat=True))
    for code in sorted(set(named) - set(known)):
        raise BadInput("unknown_controller", _("There is no controller %(code)s.") % {"code": code})
    if not named and len(known) > 1:
        message = _("Name the controllers that this token reports for. The site has: %(codes)s.")
        raise BadInput("controller_needed", message % {"codes": ", ".join(known)})
    return sorted(set(named)) or known or None
