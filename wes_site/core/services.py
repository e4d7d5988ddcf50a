import hashlib
import secrets
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from copy import copy
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from wes_site.core.errors import BadInput
from wes_site.core.locks import writing
from wes_site.core.models import Site, Token
from wes_site.core.people.secrecy import SECRET_FIELDS, is_same_host
from wes_site.core.queries import prepared
from wes_site.core.rows import M, Rows
from wes_site.core.signals import wake_engine


@prepared
def _sites() -> QuerySet[Site]:
    return Site.objects.all()


def current_site() -> Site:
    return next(iter(_sites()), None) or Site(id=1)


@writing()
def change_site(**values: Any) -> None:
    Site.objects.update_or_create(id=1, defaults=values)
    wake_engine()


def configure(
    model: type[M], entries: Sequence[dict[str, Any]], sticky: Collection[str] = ()
) -> list[tuple[M | None, M]]:
    """Create or update rows by `code`, and return each as it was and as it is.

    A field that an entry leaves out goes back to its default, unless it is `sticky` or is state, which no form edits.
    """
    refuse_repeats(entry["code"] for entry in entries)
    stored = Rows(model._default_manager.filter(code__any_of=[entry["code"] for entry in entries]))
    fields = [field for field in model._meta.concrete_fields if field.editable]
    pairs: list[tuple[M | None, M]] = []
    for entry in entries:
        if (row := stored.get(entry["code"])) is None:
            pairs.append((None, stored.add(model(**entry))))
            continue
        _keep_secrets_at_home(row, entry)
        pairs.append((copy(row), row))
        for field in fields:
            if field.attname in entry or field.name not in sticky:
                setattr(row, field.attname, entry.get(field.attname, field.get_default()))
    stored.save()
    wake_engine()
    return pairs


def _keep_secrets_at_home(row: Any, entry: dict[str, Any]) -> None:
    """Or whoever may load a site file could read a stored secret by having it sent to them."""
    if "url" in entry and not is_same_host(entry["url"], row.url):
        for name in sorted(SECRET_FIELDS - entry.keys()):
            if getattr(row, name, ""):
                message = _("The address of %(code)s has another host now. Give its %(field)s again.")
                raise BadInput("invalid", message % {"code": entry["code"], "field": name})


def refuse_repeats(codes: Iterable[str]) -> None:
    for code, count in Counter(codes).most_common(1):
        if count > 1:
            raise BadInput("invalid", _("The code %(code)s stands twice.") % {"code": code})


def _digest(secret: str) -> str:
    """A fast hash is enough: the secret is 256 random bits, not a password."""
    return hashlib.sha256(secret.encode()).hexdigest()


@writing()
def issue_token(token: Token) -> str:
    """Store the token and return its secret, which cannot be shown again."""
    secret = f"wes_{secrets.token_urlsafe(32)}"
    token.digest = _digest(secret)
    token.save()
    return secret


@prepared
def _tokens(digest: str) -> QuerySet[Token]:
    return Token.objects.filter(digest=digest)


def token_for(authorization: str) -> Token | None:
    """The token that an Authorization header presents."""
    scheme, _, secret = authorization.partition(" ")
    return next(iter(_tokens(_digest(secret.strip()))), None) if scheme.lower() == "bearer" else None
