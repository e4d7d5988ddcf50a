"""Sends what Django's admin would log to the log of changes instead, with old and new values."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.admin.utils import flatten_fieldsets, unquote
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import urlencode
from django.utils.translation import gettext_noop
from unfold.admin import ModelAdmin

from wes_core.accounts.actors import actor
from wes_core.audit import changes, log, tracking


def tracked(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """For a page that changes records through services, and has no model form to log."""

    @wraps(view)
    def acting(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        with tracking.acting_as(actor(request)):
            return view(request, *args, **kwargs)

    return acting


class LoggedAdmin(ModelAdmin):
    def construct_change_message(self, request: HttpRequest, form: Any, formsets: Any, add: bool = False) -> Any:
        own = changes.entered_in(form) if add else changes.edited_in(form)
        return own + [change for formset in formsets or () for change in changes.in_rows(formset)]

    def log_addition(self, request: HttpRequest, obj: Any, message: Any) -> None:
        self._log(request, gettext_noop("Added"), obj, message)

    def log_change(self, request: HttpRequest, obj: Any, message: Any) -> None:
        if message:
            self._log(request, gettext_noop("Changed"), obj, message)

    def _log(self, request: HttpRequest, verb: str, row: Any, message: Any) -> None:
        """A message that is a text names an action."""
        if isinstance(message, list):
            log.note(actor(request), verb, row, message)
        else:
            log.note(actor(request), message, row)

    def log_deletions(self, request: HttpRequest, queryset: Any) -> None:
        shown = flatten_fieldsets(self.get_fieldsets(request))
        entries = ((row, changes.deleted_values(row, shown)) for row in queryset)
        log.note_each(actor(request), gettext_noop("Deleted"), entries)

    def history_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        record = {"model": self.opts.concrete_model._meta.label_lower, "key": unquote(object_id)}
        return redirect(f"{reverse('admin:core_auditentry_changelist')}?{urlencode(record)}")

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], **kwargs: Any) -> HttpResponse:
        context["show_history"] = request.user.has_perm("core.view_auditentry")
        return super().render_change_form(request, context, **kwargs)
