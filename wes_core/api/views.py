"""What the API's views and filters share."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import cache
from typing import Any

from django import forms
from django.db.models import BigIntegerField
from django.http import Http404
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers, viewsets
from rest_framework.request import Request
from rest_framework.response import Response

from wes_core import ids, limits
from wes_core.api.access import UPSTREAM, actor
from wes_core.api.serializers import BoundedList, validated
from wes_core.audit import tracking

Store = Callable[[list[Any]], Sequence[Any]]  # Takes bodies, and returns the rows of those that were new.


@cache
def _readers_of(shape: type[serializers.Serializer]) -> tuple[serializers.Field, serializers.Field]:
    """Making a serializer costs more than using one."""
    return shape(), BoundedList(shape(), limits.BATCH, allow_empty=False)


class RecordViewSet(viewsets.ReadOnlyModelViewSet):
    roles = UPSTREAM
    shows_rows_as_created = False  # Or they are read again, with all that the queryset prefetches.
    lookup_value_regex = ".+"  # Order numbers and codes may hold slashes and dots.

    def dispatch(self, request: Any, *args: Any, **kwargs: Any) -> Any:
        with ExitStack() as self._until_answered:
            return super().dispatch(request, *args, **kwargs)

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self._until_answered.enter_context(tracking.acting_as(actor(request)))

    def get_object(self) -> Any:
        key = self.kwargs[self.lookup_url_kwarg or self.lookup_field]
        if self.lookup_field == "pk" and isinstance(self.get_queryset().model._meta.pk, BigIntegerField):
            key = ids.parse(key)
        if key is None or not (row := self.find(self.lookup_field, [key]).get(key)):
            raise Http404
        return row

    def find(self, field: str, keys: list[Any]) -> dict[Any, Any]:
        return {getattr(row, field): row for row in self.get_queryset().filter(**{f"{field}__any_of": keys})}

    def show(self, status: int = 200) -> Response:
        return Response(self.get_serializer(self.get_object()).data, status)

    def create_from(self, shape: type[serializers.Serializer], store: Store, key: str) -> Response:
        """Answers a create of one body or an array."""
        body: Any = self.request.data
        is_array = isinstance(body, list)
        one, several = _readers_of(shape)
        bodies = validated(several, body) if is_array else [validated(one, body)]
        created, keys = store(bodies), [body[key] for body in bodies]
        found = {getattr(row, key): row for row in created} if self.shows_rows_as_created else {}
        if unread := [name for name in keys if name not in found]:
            found |= self.find(key, unread)
        shown = self.get_serializer([found[name] for name in keys], many=True).data
        return Response(shown if is_array else shown[0], 201 if created else 200)


@extend_schema_field(str)
class IdFilter(filters.Filter):
    field_class = forms.IntegerField

    def __init__(self) -> None:
        super().__init__(min_value=0, max_value=2**63 - 1)


@extend_schema_field(bool)
class YesNoFilter(filters.TypedChoiceFilter):
    """The stock boolean filter ignores a value that it cannot read, and answers with every row."""

    def __init__(self, field_name: str | None = None, lookup_expr: str | None = None) -> None:
        words = {"true": True, "True": True, "1": True, "false": False, "False": False, "0": False}
        super().__init__(field_name, lookup_expr, choices=[(word, word) for word in words], coerce=words.get)
