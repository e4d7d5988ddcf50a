"""Issuing API tokens, and checking the one that a request presents."""

import hashlib
import secrets

from django.db.models import QuerySet
from django.utils.crypto import salted_hmac
from django.utils.http import urlsafe_base64_encode

from wes_core.accounts.models import Token
from wes_core.audit import tracking
from wes_core.db.locks import writing
from wes_core.db.prepared import prepared


def _digest(secret: str) -> str:
    """A fast hash is enough: the secret is 256 random bits, not a password."""
    return hashlib.sha256(secret.encode()).hexdigest()


@writing()
def issue_token(token: Token, secret: str = "") -> str:
    """Store the token and return its secret, which cannot be shown again."""
    secret = secret or f"wes_{secrets.token_urlsafe(32)}"
    token.digest = _digest(secret)
    token.save()
    tracking.added([token])
    return secret


def secret_from(seed: str) -> str:
    """The same for the same seed, which must hold 256 random bits that are stored nowhere."""
    return f"wes_{urlsafe_base64_encode(salted_hmac('token', seed, algorithm='sha256').digest())}"


@prepared
def _tokens(digest: str) -> QuerySet[Token]:
    return Token.objects.filter(digest=digest)


def token_for(authorization: str) -> Token | None:
    """The token that an Authorization header presents."""
    scheme, _, secret = authorization.partition(" ")
    return next(iter(_tokens(_digest(secret.strip()))), None) if scheme.lower() == "bearer" else None
