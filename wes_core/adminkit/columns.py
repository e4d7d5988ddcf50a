"""List columns and filters that show labels in place of stored codes."""

from collections.abc import Iterable, Mapping
from typing import Any

from django.contrib import admin
from django.contrib.admin.utils import quote
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html, format_html_join
from django.utils.text import capfirst

from wes_core.accounts.actors import name_of
from wes_core.labels import RECORDS


def link_to(model: str, key: Any, text: Any = None) -> str:
    """`model` is an app's label and a model's name, joined by an underscore."""
    if not key:
        return "–"
    page = reverse(f"admin:{model}_change", args=[quote(key)])
    return format_html('<a class="text-primary-600" href="{}">{}</a>', page, text or key)


def link_by_field(field: str, key: Any) -> str:
    """To the record that this field of an event names, whichever app has registered it."""
    return link_to(RECORDS[field].replace(".", "_"), key)


def person(field: str, title: Any) -> Any:
    """A column for a field that holds an actor."""

    @admin.display(description=title, ordering=field)
    def column(model_admin: admin.ModelAdmin, row: Any) -> str:
        return name_of(getattr(row, field))

    return column


def facts(pairs: Iterable[tuple[Any, Any]]) -> str:
    one = '<span style="overflow-wrap: anywhere"><span class="text-subtle">{}:</span> {}</span> '
    spans = format_html_join("", one, ((capfirst(label), value) for label, value in pairs))
    return format_html('<span class="flex flex-wrap" style="gap: 0 1rem">{}</span>', spans) if spans else "–"


def state_filter(name: str, heading: Any, states: Mapping[str, tuple[Any, Q]]) -> type[admin.SimpleListFilter]:
    """A filter with fixed choices. Django's own would search the whole table for its values."""

    class StateFilter(admin.SimpleListFilter):
        title, parameter_name = heading, name

        def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
            return [(value, label) for value, (label, _test) in states.items()]

        def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
            if not (value := self.value()):
                return queryset
            return queryset.filter(states[value][1]) if value in states else queryset.none()

    return StateFilter


def label_filter(field: str, heading: Any, labels: Mapping[str, Any]) -> type[admin.SimpleListFilter]:
    """`labels` is read for each page, because apps register theirs after the admin has loaded."""

    class LabelFilter(admin.SimpleListFilter):
        title, parameter_name = heading, field

        def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
            return sorted(labels.items())

        def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
            return queryset.filter(**{field: self.value()}) if self.value() else queryset

    return LabelFilter
