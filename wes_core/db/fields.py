"""Model fields and validators that every app uses."""

from typing import Any
from urllib.parse import urlsplit
from zoneinfo import available_timezones

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from wes_core import limits


def between(low: float, high: float) -> list[MinValueValidator | MaxValueValidator]:
    return [MinValueValidator(low), MaxValueValidator(high)]


def validate_timezone(name: str) -> None:
    if name not in available_timezones():
        raise ValidationError(_("%(name)s is not a time zone such as Asia/Shanghai."), params={"name": name})


def validate_code(code: str) -> None:
    # Browsers and HTTP clients drop "." and ".." from an address, so such a code could never be looked up.
    if not code.replace("\u00a0", " ").replace("\u3000", " ").isprintable() or {".", ".."} & set(code.split("/")):
        raise ValidationError(_("A code cannot hold control characters, or be only dots."), code="invalid")


def validate_http_url(address: str) -> None:
    """Django's own check refuses a host without a dot, which is common on a plant's network."""
    try:
        url = urlsplit(address)
        is_sound = url.scheme in ("http", "https") and url.hostname and url.port != 0 and address.isprintable()
    except ValueError:
        is_sound = False
    if not is_sound or " " in address:
        raise ValidationError(_("Enter an address that starts with http:// or https://."), code="invalid")


def code_key() -> "models.CharField[str, str]":
    """A code is the primary key, so that commands and events need no joins."""
    return models.CharField(_("code"), primary_key=True, max_length=limits.CODE_LENGTH, validators=[validate_code])


def optional_text(name: Any) -> "models.CharField[str, str]":
    return models.CharField(name, max_length=limits.CODE_LENGTH, blank=True, default="")
