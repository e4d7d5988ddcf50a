"""Issuing API tokens, and checking the one that a request presents."""

import hashlib
import secrets

from django.db.models import QuerySet

from wes_core.accounts.models import Token
from wes_core.db.locks import writing
from wes_core.db.prepared import prepared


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
