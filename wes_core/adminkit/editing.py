"""Change forms and deletions that run under the write lock, and only on the facts that their page showed."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import nullcontext
from typing import Any

from django import forms
from django.apps import apps
from django.contrib import messages
from django.contrib.admin import actions
from django.contrib.admin.utils import flatten_fieldsets, unquote
from django.db.models import CASCADE, ManyToOneRel, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from wes_core import limits
from wes_core.adminkit import preconditions
from wes_core.adminkit.logged import LoggedAdmin
from wes_core.adminkit.preconditions import Precondition, PreconditionFailed, Preconditions
from wes_core.adminkit.wording import labels_of, with_labels
from wes_core.db.locks import writing
from wes_core.errors import Refusal

USES_SHOWN = 20
UNBOUND = {"data": None, "files": None}


class EditingAdmin(LoggedAdmin):
    """A refusal undoes the whole save, and is shown on the form."""

    # What a deletion takes along although nobody may delete it by itself: a text, or a method that gets the record.
    goes_with_it: Any = ""
    # A method that deletes the bulk of that in parts, before the transaction that deletes the record.
    clear_out: Any = None

    def changeform_view(
        self, request: Any, object_id: str | None = None, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        def view(facts: Preconditions) -> HttpResponse:
            context = (extra_context or {}) | {"shown_for": preconditions.token(facts)}
            return super(EditingAdmin, self).changeform_view(request, object_id, form_url, context)

        if request.method == "POST":
            try:
                with writing():
                    preconditions.require(request, facts := self._editable_facts(request, object_id))
                    return view(facts)
            except Refusal as refusal:
                request.refusal = refusal
        return view(self._editable_facts(request, object_id))

    def _editable_facts(self, request: HttpRequest, object_id: str | None) -> Preconditions:
        row = self.get_object(request, unquote(object_id)) if object_id else None
        if row is None or not self.has_change_permission(request, row):
            return {}
        fields = flatten_fieldsets(self.get_fieldsets(request, row))
        facts = preconditions.of_form(self.get_form(request, row, change=True, fields=fields)(instance=row))
        for formset, inline in self.get_formsets_with_inlines(request, row):
            if inline.has_change_permission(request, row) or inline.has_delete_permission(request, row):
                options = self.get_formset_kwargs(request, row, inline, formset.get_default_prefix())
                facts |= preconditions.of_formset(formset(**options | UNBOUND))
        return facts

    def get_form(self, request: Any, *args: Any, **kwargs: Any) -> Any:
        form = super().get_form(request, *args, **kwargs)
        if not (refusal := getattr(request, "refusal", None)):
            return form

        labels = self._inline_labels(request, args[0] if args else None)

        def clean(self: Any) -> None:
            # A field that someone else changed shows its new value, so that saving again does not undo that.
            for name in self.fields.keys() & _outdated(request):
                self.fields[name].bound_data = lambda data, initial: initial
            raise forms.ValidationError(with_labels(refusal, labels | labels_of(self)))

        return type(form.__name__, (form,), {"clean": clean})

    def _inline_labels(self, request: HttpRequest, row: Any) -> dict[str, Any]:
        """A service calls an inline's list by the name of its relation."""
        labels = {}
        for inline in self.get_inlines(request, row):
            for field in inline.model._meta.concrete_fields:
                labels[field.name] = field.verbose_name
                if field.related_model is self.model:
                    labels[field.remote_field.name] = inline.model._meta.verbose_name_plural
        return labels

    def get_formset_kwargs(self, request: HttpRequest, obj: Any, inline: Any, prefix: str) -> dict[str, Any]:
        kwargs: dict[str, Any] = super().get_formset_kwargs(request, obj, inline, prefix)
        if prefix in _outdated(request):
            return kwargs | UNBOUND
        is_read_only = not (inline.has_add_permission(request, obj) or inline.has_change_permission(request, obj))
        if is_read_only and "data" in kwargs and f"{prefix}-TOTAL_FORMS" not in request.POST:
            # It has appeared since the page was drawn, as a device's holds do. That does not bear on the form.
            return kwargs | {"data": {f"{prefix}-TOTAL_FORMS": 0, f"{prefix}-INITIAL_FORMS": 0}}
        return kwargs

    def delete_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        if request.method != "POST":
            shown_for = preconditions.token(self._deletion_facts(request, self._keys_of(request, object_id)))
            return super().delete_view(request, object_id, (extra_context or {}) | {"shown_for": shown_for})
        try:
            if request.POST:
                self._clear_out(request, self._keys_of(request, object_id))
            with writing():
                if self.has_delete_permission(request):
                    preconditions.require(request, self._deletion_facts(request, self._keys_of(request, object_id)))
                return super().delete_view(request, object_id, extra_context)
        except Refusal as refusal:
            messages.error(request, refusal.detail)
            return redirect(request.get_full_path())

    def _clear_out(self, request: HttpRequest, keys: Sequence[Any]) -> None:
        if self.clear_out and self.has_delete_permission(request):
            with writing():
                preconditions.require(request, self._deletion_facts(request, keys))
            for key in keys:
                self.clear_out(key)

    def kept_by(self, rows: Sequence[Any]) -> Sequence[Any]:
        """What stands in the way of deleting these, beyond their foreign keys."""
        return []

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        if uses := self.kept_by(objs):
            return _refused_for(uses)
        if note := self.goes_with_it:
            listed = [item for row in objs for item in (str(row), [note(row) if callable(note) else note])]
            return listed, {self.opts.verbose_name_plural: len(objs)}, set(), []
        deleted, counts, lacking, protected = super().get_deleted_objects(objs, request)
        if uses := sorted(protected) or self._read_only_among(lacking, counts):
            return _refused_for(uses)
        return deleted, counts, lacking, []

    def _read_only_among(self, lacking: Collection[Any], counts: Mapping[Any, int]) -> list[str]:
        """Django blames permissions for records that nobody may delete. Those use this one, so name them as that."""
        site = self.admin_site
        pages = (site.get_model_admin(one) for one in apps.get_models() if site.is_registered(one))
        options = (page.opts for page in pages if getattr(page, "is_read_only", False))
        names = (one.verbose_name_plural for one in options if one.verbose_name in lacking)
        return [f"{capfirst(name)}: {counts[name]}" for name in names]

    def _keys_of(self, request: HttpRequest, object_id: str) -> list[Any]:
        return [row.pk] if (row := self.get_object(request, unquote(object_id))) else []

    def _deletion_facts(self, request: HttpRequest, keys: Sequence[Any]) -> Preconditions:
        """What people last did to these records, and the configuration that would be deleted with them."""
        facts, site = preconditions.of_last_action(self.model, keys), self.admin_site
        links = (one for one in self.opts.get_fields(include_hidden=True) if isinstance(one, ManyToOneRel))
        for relation in (link for link in links if link.on_delete is CASCADE):
            model: Any = relation.related_model
            if site.is_registered(model) and site.get_model_admin(model).has_change_permission(request):
                rows = model._default_manager.filter(**{f"{relation.field.name}__any_of": keys}).order_by("pk")
                names, found = ", ".join(map(str, rows)), [row.pk for row in rows]
                facts[str(relation.field)] = Precondition(model._meta.verbose_name_plural, names, found)
        return facts

    def get_actions(self, request: HttpRequest) -> dict[str, Any]:
        offered = dict(super().get_actions(request))
        if "delete_selected" in offered:
            offered["delete_selected"] = (EditingAdmin._delete_selected, *offered["delete_selected"][1:])
        return offered

    def _delete_selected(self, request: HttpRequest, rows: QuerySet[Any]) -> HttpResponse | None:
        keys, is_confirmed = list(rows.values_list("pk", flat=True)), bool(request.POST.get("post"))
        try:
            if is_confirmed:
                self._clear_out(request, keys)
            # A longer deletion would hold up dispatch, and its service takes the lock a part at a time.
            with writing() if is_confirmed and len(keys) <= limits.BATCH else nullcontext():
                facts = self._deletion_facts(request, keys)
                if is_confirmed:
                    preconditions.require(request, facts)
                confirmation = actions.delete_selected(self, request, rows)
        except Refusal as refusal:
            messages.error(request, refusal.detail)
            return None
        if confirmation:
            confirmation.context_data["shown_for"] = preconditions.token(facts)  # type: ignore[index]
        return confirmation


def _refused_for(uses: Sequence[Any]) -> Any:
    more = [_("and %(count)d more") % {"count": len(uses) - USES_SHOWN}] if len(uses) > USES_SHOWN else []
    return [], {}, set(), [*uses[:USES_SHOWN], *more]


def _outdated(request: HttpRequest) -> set[str]:
    refusal = getattr(request, "refusal", None)
    return set(refusal.names) if isinstance(refusal, PreconditionFailed) else set()
