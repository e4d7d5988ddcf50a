"""The building blocks of every input: API bodies, site files and imported rows."""

import math
import re
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

from django.core.exceptions import ValidationError as DjangoValidationError
from django.db import models
from django.utils.translation import gettext as _
from rest_framework import serializers
from rest_framework.fields import empty
from rest_framework.settings import api_settings

from wes_core import limits
from wes_core.db.fields import validate_code
from wes_core.errors import BadInput, Fault, TooLarge

SHOWN_FAULTS = 20
PLAIN_CODE = re.compile(r"[\w-]+")  # Passes every check, and so needs none.
SECRET = re.compile(r"(token|secret|password|auth)\w*$")  # Fields whose value an error must not repeat.


class Code(serializers.CharField):
    def __init__(self, **options: Any) -> None:
        super().__init__(max_length=limits.CODE_LENGTH, validators=[validate_code], **options)

    def run_validation(self, data: Any = empty) -> Any:
        is_plain = isinstance(data, str) and len(data) <= limits.CODE_LENGTH and PLAIN_CODE.fullmatch(data)
        return data if is_plain else super().run_validation(data)


def optional_code() -> Code:
    return Code(default="", allow_blank=True)


class Quantity(serializers.IntegerField):
    def __init__(self, min_value: int = 1, **options: Any) -> None:
        super().__init__(min_value=min_value, max_value=limits.QUANTITY, **options)


class Priority(serializers.IntegerField):
    def __init__(self) -> None:
        super().__init__(min_value=0, max_value=limits.PRIORITY, default=0)


class Number(serializers.FloatField):
    def to_internal_value(self, data: Any) -> float:
        number = super().to_internal_value(data)
        if isinstance(data, bool) or not math.isfinite(number):
            self.fail("invalid")
        return number


class Instant(serializers.DateTimeField):
    """A time without an offset is in the active time zone, which the caller sets to the site's."""

    def to_internal_value(self, value: Any) -> datetime:
        instant = super().to_internal_value(value)
        if not 1900 <= instant.year <= 9000:
            self.fail("overflow")
        return instant.astimezone(UTC)


class Input(serializers.Serializer):
    """A null stands for a field left out. A misspelt field is refused rather than ignored."""

    ignores_unknown_fields = False

    @cached_property
    def _readers(self) -> list[tuple[str, serializers.Field, Any, bool]]:
        """Each field with its `validate_` method, and whether anything follows from leaving it out."""
        return [
            (name, field, getattr(self, f"validate_{name}", None), field.required or field.default is not empty)
            for name, field in self.fields.items()
            if not field.read_only
        ]

    def to_internal_value(self, data: Any) -> Any:
        """DRF's own does the same, but raises an exception for each absent field, which is most of a report's cost."""
        if not isinstance(data, Mapping):
            return super().to_internal_value(data)
        values, errors = {}, self._unknown_fields(data)
        for name, field, check, matters_if_absent in self._readers:
            given = data.get(name, empty)
            given = empty if given is None and not field.allow_null else given
            if given is empty and not matters_if_absent:
                continue
            try:
                value = field.run_validation(given)
                values[field.source] = check(value) if check else value
            except serializers.ValidationError as error:
                errors[name] = error.detail
            except DjangoValidationError as error:
                errors[name] = error.messages
        if errors:
            raise serializers.ValidationError(errors)
        return values

    def _unknown_fields(self, data: Mapping[str, Any]) -> dict[str, Any]:
        if self.ignores_unknown_fields or not (unknown := [name for name in data if name not in self.fields]):
            return {}
        # Told of the object and not of the field, whose value may be a secret under a misspelt name.
        message = _("Unknown field %(unknown)s. The fields are: %(names)s.")
        told = {"unknown": ", ".join(map(shorten, unknown[:SHOWN_FAULTS])), "names": ", ".join(self.fields)}
        return {api_settings.NON_FIELD_ERRORS_KEY: [message % told]}

    def run_validators(self, value: Any) -> None:
        if self.validators:
            super().run_validators(value)


class ModelInput(Input, serializers.ModelSerializer):
    """Takes its bounds from the model, as the admin does. Keys may exist already: loading again updates."""

    serializer_field_mapping = {
        **serializers.ModelSerializer.serializer_field_mapping,
        models.FloatField: Number,
    }

    def build_standard_field(self, field_name: str, model_field: Any) -> Any:
        kind, options = super().build_standard_field(field_name, model_field)
        if model_field.primary_key:
            return Code, {}
        return kind, options

    def get_validators(self) -> list[Any]:
        return []


class BoundedList(serializers.ListField):
    """A list that is refused by its length before any item is read, and that stops at a screenful of faults."""

    def __init__(self, child: serializers.Field, most: int | None = None, **options: Any) -> None:
        super().__init__(child=child, max_length=most, **options)
        self.most = most

    def to_internal_value(self, data: Any) -> list[Any]:
        if not isinstance(data, list):
            self.fail("not_a_list", input_type=type(data).__name__)
        if self.most and len(data) > self.most:
            raise TooLarge(
                "too_many_items",
                _("%(name)s has %(count)d items. The limit is %(most)d.")
                % {"name": self.field_name or _("The list"), "count": len(data), "most": self.most},
            )
        return super().to_internal_value(data)

    def run_child_validation(self, data: list[Any]) -> list[Any]:
        values, errors = [], {}
        for index, item in enumerate(data):
            try:
                values.append(self.child.run_validation(item))
            except serializers.ValidationError as error:
                errors[index] = error.detail
                if len(errors) == SHOWN_FAULTS:
                    break
        if errors:
            raise serializers.ValidationError(errors)
        return values


def shorten(value: object) -> str:
    text = str(value).encode(errors="backslashreplace").decode()
    return text if len(text) <= 60 else text[:57] + "…"


def _faults_in(detail: Any, data: Any = empty, path: tuple[str | int, ...] = ()) -> Iterator[Fault]:
    """A validation error, field by field."""
    if isinstance(detail, Mapping):
        for key, inner in detail.items():
            if key == api_settings.NON_FIELD_ERRORS_KEY:
                yield from _faults_in(inner, data, path)
            elif isinstance(key, int):
                yield from _faults_in(inner, data[key] if isinstance(data, list) else empty, (*path, key))
            else:
                yield from _faults_in(inner, data.get(key, empty) if isinstance(data, Mapping) else empty, (*path, key))
    elif isinstance(detail, list):
        for inner in detail:
            yield from _faults_in(inner, data, path)
    else:
        is_shown = isinstance(data, str | int | float) and not (path and SECRET.search(str(path[-1])))
        yield Fault(path, shorten(repr(data)) if is_shown else "", str(detail))


def faults(detail: Any, data: Any = empty, path: str = "") -> Iterator[str]:
    """A validation error as sentences, each naming the field and the value that it had."""
    return map(str, _faults_in(detail, data, (path,) if path else ()))


def validated(shape: serializers.Field, data: Any, path: str = "") -> Any:
    try:
        return shape.run_validation(data)
    except (serializers.ValidationError, DjangoValidationError) as error:
        detail = error.detail if isinstance(error, serializers.ValidationError) else error.messages
        found = list(_faults_in(detail, data, (path,) if path else ()))[:SHOWN_FAULTS]
        raise BadInput("invalid", "\n".join(map(str, found)), found) from None


class TextOrNull(serializers.CharField):
    """For answers: a blank is null, and an id is text, because JavaScript cannot hold 64 bits."""

    def __init__(self, **options: Any) -> None:
        super().__init__(allow_null=True, **options)

    def to_representation(self, value: Any) -> Any:
        return str(value) or None
