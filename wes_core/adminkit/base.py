"""The base of every model admin."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.admin import ShowFacets
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.contrib.admin.utils import quote, unquote
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import path, reverse
from django.utils.encoding import escape_uri_path
from django.utils.translation import gettext as _
from unfold.admin import ModelAdmin

from wes_core import ids, limits
from wes_core.accounts.actors import actor
from wes_core.accounts.groups import SEE_THE_FLOOR
from wes_core.adminkit import preconditions
from wes_core.adminkit.editing import EditingAdmin
from wes_core.adminkit.operations import Operation, OperationForm, OperationResult, attempt, perform
from wes_core.db.locks import writing
from wes_core.errors import Refusal
from wes_core.redaction import UNSEARCHABLE

FILLED_IN = "_filled_in"


class ServiceAdmin(EditingAdmin):
    """It changes records only through services, and offers each operation as a button and as a list action."""

    operations: Sequence[Operation] = ()
    change_form_outer_before_template = "admin/operations.html"
    show_full_result_count = False
    show_facets = ShowFacets.NEVER
    list_per_page = 50
    empty_value_display = "–"

    def lookup_allowed(self, lookup: str, value: Any, request: Any = None) -> bool:
        """Django filters by any column that an address names, which would spell out a secret letter by letter."""
        return UNSEARCHABLE.isdisjoint(lookup.split("__")) and super().lookup_allowed(lookup, value, request)

    def get_model_perms(self, request: HttpRequest) -> dict[str, bool]:
        """Django's indexes leave out a model for which this is empty. Its pages stay open to links."""
        return dict(super().get_model_perms(request)) if self.opts.label_lower in settings.LISTED_MODELS else {}

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        shown_for = {"shown_for": preconditions.newest_action()} if self.operations else {}
        return super().changelist_view(request, (extra_context or {}) | shown_for)

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        """The heading offers "Show all" wherever these two counts differ."""
        listing = super().get_changelist_instance(request)
        is_narrowed = listing.query or listing.get_filters_params()
        if not is_narrowed or listing.result_count == getattr(listing.paginator, "cap", None):
            listing.full_result_count = listing.result_count
        return listing

    def timeline(self, row: Any) -> str | None:
        """The path of the record's page on the dashboard."""
        return None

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
        if row and (timeline := self.timeline(row)) and request.user.has_perm(SEE_THE_FLOOR):
            context["timeline"] = escape_uri_path(timeline)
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
        if not (operation := next((one for one in self.operations if one.name == name), None)):
            raise Http404
        find = partial(self.get_object, request, unquote(object_id))
        outcome = attempt(request, operation, find, partial(self.run_operation, request, operation))
        if (row := outcome.row) is None:
            raise Http404
        back = reverse(f"admin:{self.opts.app_label}_{self.opts.model_name}_change", args=[quote(row.pk)])
        if outcome.is_done:
            messages.success(request, _("%(operation)s: accepted.") % {"operation": operation.label})
            is_gone = not self.model._default_manager.filter(pk=row.pk).exists()
            return redirect(f"admin:{self.opts.app_label}_{self.opts.model_name}_changelist" if is_gone else back)
        return self.operation_page(request, operation, outcome, back)

    def operation_page(
        self, request: HttpRequest, operation: Operation, outcome: OperationResult, back: str
    ) -> TemplateResponse:
        """It is drawn without the write lock."""
        row = outcome.row
        page = {"title": f"{operation.label}: {row}", "opts": self.opts, "original": row, "operation": operation}
        context = self.admin_site.each_context(request) | page | outcome._asdict() | {"back": back}
        return TemplateResponse(request, "admin/operation.html", context)

    def run_operation(self, request: HttpRequest, operation: Operation, row: Any, values: dict[str, Any]) -> Any:
        return operation.run(row, actor(request), **values)

    def get_actions(self, request: HttpRequest) -> dict[str, Any]:
        actions = super().get_actions(request)
        for operation in self.operations if self.may_operate(request) else ():
            if (operation.form is OperationForm or operation.suits_many) and not operation.is_test:
                actions[operation.name] = (self._as_action(operation), operation.name, operation.label)
        return dict(actions)

    def _as_action(self, operation: Operation) -> Callable[..., HttpResponse | None]:
        def run(admin: ModelAdmin, request: HttpRequest, rows: QuerySet[Any]) -> HttpResponse | None:
            if len(chosen := list(rows[: limits.BATCH + 1])) > limits.BATCH:
                messages.error(request, _("Choose %(most)d records at most.") % {"most": limits.BATCH})
                return None
            form = operation.form(request.POST if FILLED_IN in request.POST else None, None)
            if operation.suits_many and not form.is_valid():
                return self._selection_page(request, operation, form, chosen)
            refusals = []
            for row in chosen:
                try:
                    self._operate_from_list(request, operation, row.pk, form if operation.suits_many else None)
                except Refusal as refusal:
                    refusals.append(f"{row}: {refusal.detail}")
            counts = {"operation": operation.label, "done": len(chosen) - len(refusals), "count": len(chosen)}
            summary = _("%(operation)s: accepted for %(done)d of %(count)d.") % counts
            messages.add_message(
                request, messages.WARNING if refusals else messages.SUCCESS, " ".join([summary, *refusals[:5]])
            )
            return None

        return run

    def _selection_page(
        self, request: HttpRequest, operation: Operation, form: OperationForm, chosen: Sequence[Any]
    ) -> TemplateResponse:
        """It names each record, so that none which has joined the list since is changed."""
        hidden = [
            ("action", operation.name),
            (FILLED_IN, "1"),
            *((ACTION_CHECKBOX_NAME, str(row.pk)) for row in chosen),
        ]
        page = {
            "title": f"{operation.label}: {self.opts.verbose_name_plural} ({len(chosen)})",
            "opts": self.opts,
            "operation": operation,
            "form": form,
            "hidden": hidden,
            "shown_for": request.POST.get(preconditions.FIELD),
            "back": request.get_full_path(),
        }
        return TemplateResponse(request, "admin/operation.html", self.admin_site.each_context(request) | page)

    @writing()
    def _operate_from_list(
        self, request: HttpRequest, operation: Operation, key: Any, form: OperationForm | None
    ) -> None:
        row = self.get_object(request, str(key))
        if row and (newest := ids.parse(request.POST.get(preconditions.FIELD, ""))) is not None:
            preconditions.require_no_action_since(row, newest)
        perform(request, operation, row, partial(self.run_operation, request, operation), form)
