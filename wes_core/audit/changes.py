"""What a form or an import changed, in the shape that the log stores. No secret gets past this module."""

from collections.abc import Collection
from contextlib import suppress
from datetime import datetime
from typing import Any, NotRequired, TypedDict

from django import forms
from django.contrib.auth.models import Permission
from django.core.exceptions import FieldDoesNotExist
from django.db.models import Model
from django.forms.utils import pretty_name
from django.utils import timezone, translation
from django.utils.translation import gettext, gettext_noop

from wes_core.redaction import ADDRESS_FIELDS, SECRET_FIELDS, without_keys

# A user's text stays as it is. A message id is wrapped, so that it is translated when it is read.
Value = str | dict[str, str]


class FieldChange(TypedDict):
    label: str
    old: NotRequired[Value]
    new: NotRequired[Value]


def translated_value(value: Value) -> str:
    return gettext(value["word"]) if isinstance(value, dict) else value or "–"


def stored_value(name: str, value: Any, choices: Any = ()) -> Value:
    if value is None or value == "":
        return ""
    if isinstance(value, bool):
        return {"word": gettext_noop("Yes") if value else gettext_noop("No")}
    if isinstance(value, datetime):
        return timezone.localtime(value).isoformat(" ", "seconds")
    if isinstance(value, float):
        return f"{value:.12g}"
    if isinstance(value, list):
        return ", ".join(one.name if isinstance(one, Permission) else str(one) for one in value)
    if label := next((label for key, label in choices or () if str(key) == str(value)), None):
        return {"word": str(label)}
    return without_keys(value) if name in ADDRESS_FIELDS else str(value)


def choices_of(field: Any) -> Any:
    """Not those of a link to another table, which would read all of that table."""
    return field.choices if type(field) in (forms.ChoiceField, forms.TypedChoiceField) else ()


def _label(form: Any, name: str) -> str:
    with suppress(AttributeError, FieldDoesNotExist):
        return str(form.instance._meta.get_field(name).verbose_name)
    return str(form.fields[name].label or pretty_name(name))


def _new_secret(label: str) -> FieldChange:
    return {"label": label, "new": {"word": gettext_noop("a new one, not shown")}}


def _change(form: Any, name: str, with_old: bool) -> FieldChange | None:
    field, label = form.fields[name], _label(form, name)
    old, new = form.initial.get(name) if with_old else None, form.cleaned_data.get(name, form[name].data)
    if field.widget.is_hidden or name in ("DELETE", "password2", "usable_password"):
        return None
    if isinstance(field.widget, forms.PasswordInput) or name in SECRET_FIELDS:
        return _new_secret(label) if new else None
    if isinstance(field, forms.ModelMultipleChoiceField):
        # Only what went and what came: a group has hundreds of permissions.
        old, new = [one for one in old or () if one not in new], [one for one in new if one not in (old or ())]
    before, after = (stored_value(name, value, choices_of(field)) for value in (old, new))
    if before == after and not (name in ADDRESS_FIELDS and (old or "") != new):
        return None
    return {"label": label, "old": before, "new": after} if with_old else {"label": label, "new": after}


@translation.override(None)
def entered_in(form: Any) -> list[FieldChange]:
    return [change for name in form.fields if (change := _change(form, name, with_old=False))]


@translation.override(None)
def edited_in(form: Any) -> list[FieldChange]:
    # Django's password form names a field that it does not have as the changed one.
    names = form.changed_data if isinstance(form, forms.ModelForm) else form.fields
    return [change for name in names if (change := _change(form, name, with_old=True))]


@translation.override(None)
def in_rows(formset: Any) -> list[FieldChange]:
    """One change for each row of an inline."""

    def summary(form: Any, values: dict[str, Any]) -> str:
        names = [field.name for field in form.visible_fields() if field.name != "DELETE"]
        return " · ".join(str(values[name]) for name in names if values.get(name) not in (None, ""))

    label, changes = str(formset.model._meta.verbose_name), list[FieldChange]()
    for form in formset.forms:
        if form.has_changed():
            new = "" if form.cleaned_data.get("DELETE") else summary(form, form.cleaned_data)
            is_old = form in formset.initial_forms
            changes.append(
                {"label": label, "old": summary(form, form.initial), "new": new}
                if is_old
                else {"label": label, "new": new}
            )
    return changes


@translation.override(None)
def deleted_values(row: Model, shown: Collection[str]) -> list[FieldChange]:
    """The values of a row that is about to be deleted."""
    fields = [field for field in row._meta.concrete_fields if field.name in shown and field.name not in SECRET_FIELDS]
    values = [(field, stored_value(field.name, field.value_from_object(row), field.choices)) for field in fields]
    return [{"label": str(field.verbose_name), "old": value} for field, value in values if value]


def settings_of(row: Model) -> dict[str, Any]:
    """What people may set on a record. A model names in `logged_rows` the related rows that count as part of it."""
    fields = (field for field in row._meta.concrete_fields if field.editable or field.name in SECRET_FIELDS)
    related = {name: [*map(str, getattr(row, name).order_by("pk"))] for name in getattr(row, "logged_rows", ())}
    return {field.name: field.value_from_object(row) for field in fields} | related


def between(row: Model, old: dict[str, Any], new: dict[str, Any]) -> list[FieldChange]:
    """The differences between two results of `settings_of`."""

    def change(field: Any) -> FieldChange:
        name, choices = field.name, getattr(field, "choices", ())
        label = str(field.verbose_name if field.concrete else field.related_model._meta.verbose_name_plural)
        if name in SECRET_FIELDS:
            return _new_secret(label)
        before, after = (stored_value(name, values[name], choices) for values in (old, new))
        return {"label": label, "old": before, "new": after}

    return [change(row._meta.get_field(name)) for name in new if old[name] != new[name]]
