"""Taking addresses and secrets from a person without ever showing a secret again."""

from typing import Any
from urllib.parse import urlsplit

import httpx
from django import forms
from django.core.exceptions import ValidationError
from django.db import models
from django.utils.text import capfirst
from django.utils.translation import gettext as _
from rest_framework import serializers
from rest_framework.fields import empty
from unfold.widgets import UnfoldAdminPasswordWidget

from wes_core.db.fields import validate_http_url
from wes_core.errors import BadInput


def validate_plain_url(address: str) -> None:
    validate_http_url(address)
    if "@" in urlsplit(address).netloc:
        raise ValidationError(_("An address is shown on pages, so it cannot hold a login."), code="invalid")
    try:
        httpx.Request("GET", address)
    except (httpx.InvalidURL, ValueError):
        raise ValidationError(_("The host in this address is not a valid name."), code="invalid") from None


class Unquoted(serializers.CharField):
    """Takes a model field's bounds. A refusal names this field, but not its value as it does for others."""

    def __init__(self, model: type[models.Model], name: str, **options: Any) -> None:
        field: Any = model._meta.get_field(name)
        super().__init__(validators=list(field.validators), allow_blank=field.blank, **options)

    def run_validation(self, data: Any = empty) -> Any:
        try:
            return super().run_validation(data)
        except serializers.ValidationError as error:
            raise BadInput("invalid", f"{self.field_name}: {' '.join(map(str, error.detail))}") from None


def secret_form_field(model: type[models.Model], name: str, help_text: Any) -> forms.CharField:
    field: Any = model._meta.get_field(name)
    widget = UnfoldAdminPasswordWidget(attrs={"autocomplete": "new-password"})
    label = capfirst(field.verbose_name)
    return forms.CharField(label=label, required=False, widget=widget, validators=field.validators, help_text=help_text)
