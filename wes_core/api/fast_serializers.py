"""Serializers for the answers that are given hundreds of times a second."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import cache
from typing import Any

from rest_framework import serializers

AS_STORED = (serializers.IntegerField, serializers.BooleanField, serializers.ChoiceField, serializers.ReadOnlyField)


class FastSerializer(serializers.ModelSerializer):
    """Each field is an attribute of the row. The fields are worked out once for the class, not for each request."""

    def to_representation(self, instance: Any) -> Any:
        row = instance.__dict__
        return {
            name: row[source] if formatter is None or row[source] is None else formatter(row[source])
            for name, source, formatter in _columns(type(self))
        }


@cache
def _columns(kind: type[FastSerializer]) -> list[tuple[str, Any, Callable[[Any], Any] | None]]:
    return [(name, field.source, _formatter_for(field)) for name, field in kind().fields.items()]


def _formatter_for(field: serializers.Field) -> Callable[[Any], Any] | None:
    if isinstance(field, serializers.DateTimeField):
        return _in_utc
    is_stock = type(field).to_representation in (kind.to_representation for kind in AS_STORED)
    return None if is_stock else field.to_representation


def _in_utc(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat().replace("+00:00", "Z")
