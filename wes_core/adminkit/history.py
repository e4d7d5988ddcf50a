"""Change lists for append-only tables. The cost of a page does not grow with the table."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from django.contrib import messages
from django.contrib.admin.utils import get_fields_from_path
from django.contrib.admin.views.main import ORDER_VAR, PAGE_VAR
from django.core.paginator import Paginator
from django.db.models import CharField, DateField, IntegerField, QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.html import format_html
from django.utils.translation import gettext as _
from unfold.views import ChangeList

from wes_core import ids
from wes_core.adminkit.records import RecordsAdmin

COUNTED = 10_000
WINDOW = 50_000
EVERYTHING = "everything"


class CappedPaginator(Paginator):
    """Counts no further than COUNTED rows beyond the pages already turned."""

    template_name = "admin/capped_pagination.html"

    def __init__(self, rows: QuerySet[Any], per_page: int, page: int) -> None:
        super().__init__(rows, per_page)
        self.rows, self.cap = rows, COUNTED + per_page * min(max(page - 1, 0), 2**32)

    @cached_property
    def count(self) -> int:
        return self.rows.values("pk").order_by()[: self.cap].count()


class HistoryList(ChangeList):
    """A search, filter or sorting that no index serves looks at the newest WINDOW rows, unless asked for all."""

    is_windowed = False
    queryset: QuerySet[Any]

    def get_filters_params(self, params: Any = None) -> dict[str, Any]:
        return {name: value for name, value in super().get_filters_params(params).items() if name != EVERYTHING}

    def get_results(self, request: HttpRequest) -> None:
        everything = self.queryset
        if (last_left_out := self._last_left_out(request)) is not None:
            self.queryset, self.is_windowed = everything.filter(pk__gt=last_left_out), True
        super().get_results(request)
        self.queryset = everything  # An export takes all that matches.

    def _last_left_out(self, request: HttpRequest) -> Any:
        used = [spec for spec in self.filter_specs if spec.used_parameters]
        indexed = [spec for spec in used if spec.expected_parameters()[0] in self.model_admin.indexed_filters]
        must_scan = self.query or ORDER_VAR in self.params or len(indexed) < len(used)
        # Another page links here with a key of its own, which has an index.
        is_linked = self.get_filters_params().keys() - {name for spec in used for name in spec.used_parameters}
        if not must_scan or is_linked or EVERYTHING in self.params or hasattr(request, "found_by_index"):
            return None
        rows = self.root_queryset
        for spec in indexed:
            rows = spec.queryset(request, rows)
        return next(iter(rows.order_by("-pk").values_list("pk", flat=True)[WINDOW : WINDOW + 1]), None)


class HistoryAdmin(RecordsAdmin):
    ordering: Sequence[str] = ["-pk"]
    # A whole code is looked up in these, over the whole table. Where that finds nothing, `search_fields` are scanned.
    indexed_search: Sequence[str] = ()
    # By the name of their parameter.
    indexed_filters: Sequence[str] = ()

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[HistoryList]:
        return HistoryList

    def get_sortable_by(self, request: HttpRequest) -> list[str]:
        """To sort by a code, the database would walk that code's index through all the old rows."""
        fields = [field for field in self.opts.concrete_fields if isinstance(field, DateField | IntegerField)]
        return [field.name for field in fields if not field.choices]

    def get_paginator(self, request: HttpRequest, queryset: Any, per_page: int, *more: Any) -> CappedPaginator:
        return CappedPaginator(queryset, per_page, ids.parse(request.GET.get(PAGE_VAR, "")) or 1)

    def get_search_results(self, request: Any, queryset: QuerySet[Any], search_term: str) -> tuple[Any, bool]:
        if keys := self._look_up(search_term.strip()):
            request.found_by_index = True
            return queryset.filter(pk__any_of=keys), False
        return super().get_search_results(request, queryset, search_term)

    def _look_up(self, term: str) -> set[Any]:
        """One query for each index: joined by OR, the database would use none of them."""
        keys: set[Any] = set()
        for name in self.indexed_search if term else ():
            field = get_fields_from_path(self.model, name)[-1]
            is_text = isinstance(getattr(field, "target_field", field), CharField)
            if (value := term if is_text else ids.parse(term)) is not None:
                keys.update(self.model.objects.filter(**{name: value}).values_list("pk", flat=True))
        return keys

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        response = super().changelist_view(request, extra_context)
        listing = getattr(response, "context_data", {}).get("cl")
        if listing and listing.is_windowed:
            notice = _("Only the newest %(count)s records were looked at.") % {"count": f"{WINDOW:,}"}
            link = listing.get_query_string({EVERYTHING: "yes"}), _("Look at all of them, which takes longer.")
            messages.info(request, format_html('{} <a class="underline" href="{}">{}</a>', notice, *link))
        return response
