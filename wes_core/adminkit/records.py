"""Model admins for live state, which no form may edit."""

from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest
from unfold.admin import ModelAdmin, TabularInline

from wes_core.adminkit.base import ServiceAdmin


class ReadOnly:
    is_read_only = True

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class RecordsAdmin(ReadOnly, ServiceAdmin):
    compressed_fields = False


class RecordsInline(ReadOnly, TabularInline):
    """Part of a record's page, for whoever may see that page."""

    hide_title = True

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        links = [field.name for field in self.opts.concrete_fields if field.is_relation]
        return super().get_queryset(request).select_related(*links)

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return True


class EntryInline(TabularInline):
    """The rows that are typed in with a new record."""

    extra = 3
    can_delete = False

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return True

    has_view_permission = has_add_permission


class CreatingAdmin(RecordsAdmin):
    """State that a person may create, through the same service as the API, but never edit."""

    add_fields: Sequence[str] = ()
    add_inlines: Sequence[type[EntryInline]] = ()

    def create(self, values: dict[str, Any], rows: list[dict[str, Any]]) -> Any:
        """Returns the new record's key."""
        raise NotImplementedError

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return bool(ModelAdmin.has_add_permission(self, request))

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Sequence[Any]:
        return super().get_fields(request, obj) if obj else self.add_fields

    def get_inlines(self, request: HttpRequest, obj: Any) -> Sequence[Any]:
        return self.inlines if obj else self.add_inlines

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        """Nothing yet: the service needs the rows too."""

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        def plain(typed: Any, names: Sequence[str]) -> dict[str, Any]:
            return {name: getattr(typed.cleaned_data[name], "pk", typed.cleaned_data[name]) for name in names}

        rows = [
            plain(row, inline.fields)
            for inline, formset in zip(self.add_inlines, formsets, strict=True)
            for row in formset.forms
            if row.has_changed()
        ]
        form.instance.pk = self.create(plain(form, self.add_fields), rows)
