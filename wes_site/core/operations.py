"""Admin screens that change things only through services."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.admin.utils import quote, unquote
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import path, reverse
from django.utils.html import format_html
from django.utils.translation import gettext as _
from unfold import widgets
from unfold.admin import ModelAdmin, TabularInline

from wes_site.core import limits
from wes_site.core.errors import Refusal
from wes_site.core.locks import writing

WIDGETS: dict[Any, Any] = {
    forms.TextInput: widgets.UnfoldAdminTextInputWidget,
    forms.NumberInput: widgets.UnfoldAdminIntegerFieldWidget,
    forms.CheckboxInput: widgets.UnfoldBooleanWidget,
    forms.Select: widgets.UnfoldAdminSelectWidget,
}


def actor(request: HttpRequest) -> str:
    """The name that the event log records."""
    return f"user:{request.user.get_username()}"


def link_to(model: str, key: Any, text: Any = None) -> str:
    """`model` is a name such as "dispatch_task", since a lower app cannot import a higher one's."""
    if not key:
        return "–"
    page = reverse(f"admin:{model}_change", args=[quote(key)])
    return format_html('<a class="text-primary-600" href="{}">{}</a>', page, text or key)


class OperationForm(forms.Form):
    def __init__(self, data: Any, row: Any) -> None:
        super().__init__(data)
        self.row = row
        for field in self.fields.values():
            if styled := WIDGETS.get(type(field.widget)):
                choices = {"choices": field.choices} if isinstance(field, forms.ChoiceField) else {}
                field.widget = styled(attrs=field.widget.attrs, **choices)


@dataclass(frozen=True)
class Operation:
    """A button on a record's page. One without a form of its own is an action on the list as well."""

    name: str
    label: Any
    run: Callable[..., object]  # Gets the record, who asks, and the form's values by name.
    applies: Callable[[Any], object] = lambda row: True
    hint: Any = ""
    form: type[OperationForm] = OperationForm


class ServiceAdmin(ModelAdmin):
    """A refusal by a service undoes the whole save, and is shown on the form."""

    operations: Sequence[Operation] = ()
    change_form_outer_before_template = "admin/operations.html"
    show_full_result_count = False

    def changeform_view(self, request: Any, *args: Any, **kwargs: Any) -> HttpResponse:
        if request.method == "POST":
            try:
                with writing():
                    return super().changeform_view(request, *args, **kwargs)
            except Refusal as refusal:
                request.refusal = refusal
        return super().changeform_view(request, *args, **kwargs)

    def get_form(self, request: Any, *args: Any, **kwargs: Any) -> Any:
        form = super().get_form(request, *args, **kwargs)
        if not hasattr(request, "refusal"):
            return form

        def clean(self: forms.Form) -> None:
            raise forms.ValidationError(request.refusal.detail.splitlines())

        return type(form.__name__, (form,), {"clean": clean})

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        """Saving under another code would make a second record, not rename this one."""
        return [*self.readonly_fields, *(["code"] if obj and self.opts.pk.name == "code" else [])]

    def may_operate(self, request: Any) -> bool:
        return bool(request.user.has_perm(f"{self.opts.app_label}.change_{self.opts.model_name}"))

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], **kwargs: Any) -> HttpResponse:
        if (row := kwargs.get("obj")) and self.may_operate(request):
            context["operations"] = [
                (operation.label, reverse(f"admin:{self._url_name}", args=[quote(row.pk), operation.name]))
                for operation in self.operations
                if operation.applies(row)
            ]
        return super().render_change_form(request, context, **kwargs)

    @property
    def _url_name(self) -> str:
        return f"{self.opts.app_label}_{self.opts.model_name}_operate"

    def get_urls(self) -> list[Any]:
        view = self.admin_site.admin_view(self.operation_view)
        return [path("<str:object_id>/do/<slug:name>/", view, name=self._url_name), *super().get_urls()]

    def operation_view(self, request: HttpRequest, object_id: str, name: str) -> HttpResponse:
        if not self.may_operate(request):
            raise PermissionDenied
        row = self.get_object(request, unquote(object_id))
        operation = next((one for one in self.operations if one.name == name), None)
        if row is None or operation is None:
            raise Http404
        back = reverse(f"admin:{self.opts.app_label}_{self.opts.model_name}_change", args=[quote(row.pk)])
        form = operation.form(request.POST if request.method == "POST" else None, row)
        if form.is_valid():
            try:
                self._operate(request, operation, row, form.cleaned_data)
            except Refusal as refusal:
                form.add_error(None, refusal.detail)
            else:
                messages.success(request, _("%(operation)s: accepted.") % {"operation": operation.label})
                is_gone = not self.model._default_manager.filter(pk=row.pk).exists()
                return redirect(f"admin:{self.opts.app_label}_{self.opts.model_name}_changelist" if is_gone else back)
        page = {"title": f"{operation.label}: {row}", "opts": self.opts, "original": row, "operation": operation}
        context = self.admin_site.each_context(request) | page | {"form": form, "back": back}
        return TemplateResponse(request, "admin/operation.html", context)

    def _operate(self, request: HttpRequest, operation: Operation, row: Any, values: dict[str, Any]) -> None:
        with writing():
            operation.run(row, actor(request), **values)
            self.log_change(request, row, str(operation.label))

    def get_actions(self, request: HttpRequest) -> dict[str, Any]:
        actions = super().get_actions(request)
        for operation in self.operations if self.may_operate(request) else ():
            if operation.form is OperationForm:
                actions[operation.name] = (self._as_action(operation), operation.name, operation.label)
        return dict(actions)

    def _as_action(self, operation: Operation) -> Callable[..., None]:
        def run(admin: ModelAdmin, request: HttpRequest, rows: QuerySet[Any]) -> None:
            if len(chosen := list(rows[: limits.BATCH + 1])) > limits.BATCH:
                messages.error(request, _("Choose %(most)d records at most.") % {"most": limits.BATCH})
                return
            refusals = []
            for row in chosen:
                try:
                    self._operate(request, operation, row, {})
                except Refusal as refusal:
                    refusals.append(refusal.detail)
            told = {"operation": operation.label, "done": len(chosen) - len(refusals), "count": len(chosen)}
            summary = _("%(operation)s: accepted for %(done)d of %(count)d.") % told
            messages.add_message(
                request, messages.WARNING if refusals else messages.SUCCESS, " ".join([summary, *refusals[:5]])
            )

        return run


class ReadOnly:
    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class RecordsAdmin(ReadOnly, ServiceAdmin):
    """For state, which no form may edit."""

    compressed_fields = False


class RecordsInline(ReadOnly, TabularInline):
    """Part of a record's page, for whoever may see that page."""

    hide_title = True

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

    def construct_change_message(self, *args: Any) -> list[dict[str, Any]]:
        return [{"added": {}}]
