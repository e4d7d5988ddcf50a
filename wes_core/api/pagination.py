"""Lists that are read by cursor, so that rows added meanwhile shift nothing."""

from collections.abc import Collection
from typing import Any

from django.conf import settings
from django.db.models import CharField, QuerySet
from django.utils.translation import gettext as _
from django_filters.rest_framework import DjangoFilterBackend
from rest_framework import serializers
from rest_framework.pagination import BasePagination
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from wes_core import limits
from wes_core.api.serializers import Code, shorten, validated
from wes_core.errors import BadInput

DEFAULT_LIMIT = 100
LIMIT = serializers.IntegerField(min_value=1, max_value=limits.PAGE)
CURSOR = serializers.IntegerField(min_value=0, max_value=2**63 - 1)


class AfterPagination(BasePagination):
    def paginate_queryset(self, queryset: QuerySet[Any], request: Request, view: Any = None) -> list[Any]:  # type: ignore[override]
        refuse_unknown_parameters(request, ["limit", "after", *_filters_of(view)])
        limit = validated(LIMIT, request.query_params.get("limit", DEFAULT_LIMIT), "limit")
        if (after := request.query_params.get("after")) is not None:
            key = queryset.model._meta.pk
            shape = Code() if isinstance(getattr(key, "target_field", key), CharField) else CURSOR
            queryset = queryset.filter(pk__gt=validated(shape, after, "after"))
        rows = list(queryset.order_by("pk")[: limit + 1])
        self.next = None
        if len(rows) > limit:
            self.next = replace_query_param(public_address(request), "after", rows[limit - 1].pk)
        return rows[:limit]

    def get_paginated_response(self, data: Any) -> Response:
        return Response({"results": data, "next": self.next})

    def get_paginated_response_schema(self, schema: Any) -> dict[str, Any]:
        fields = {"results": schema, "next": {"type": "string", "format": "uri", "nullable": True}}
        return {"type": "object", "required": list(fields), "properties": fields}

    def get_schema_operation_parameters(self, view: Any) -> list[dict[str, Any]]:
        limit = {"type": "integer", "minimum": 1, "maximum": limits.PAGE, "default": DEFAULT_LIMIT}
        return [
            {"name": "limit", "in": "query", "schema": limit},
            {
                "name": "after",
                "in": "query",
                "schema": {"type": "string"},
                "description": _("The cursor to go on from."),
            },
        ]


def refuse_unknown_parameters(request: Request, known: Collection[str]) -> None:
    """A filter that is ignored would pass for one that matches everything."""
    for name, values in request.query_params.lists():
        if name not in known:
            message = _("Unknown parameter %(name)s. The parameters are: %(names)s.")
            raise BadInput("invalid", message % {"name": shorten(name), "names": ", ".join(known)})
        if len(set(values)) > 1:
            raise BadInput("invalid", _("The parameter %(name)s takes one value.") % {"name": name})


def _filters_of(view: Any) -> list[str]:
    """A view that reads its query by itself names the `query_parameters`."""
    filter_set = view.action == "list" and DjangoFilterBackend().get_filterset_class(view, view.get_queryset())
    return list(filter_set.base_filters) if filter_set else getattr(view, "query_parameters", [])


def public_address(request: Request) -> str:
    """Behind a proxy that ends TLS, the request itself says http."""
    if settings.PUBLIC_ORIGIN.endswith(f"://{request.get_host()}"):
        return settings.PUBLIC_ORIGIN + request.get_full_path()
    return request.build_absolute_uri()
