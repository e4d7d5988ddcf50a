"""The panel's actions. They are the admin's own, so that they check and log alike wherever they are started."""

from typing import Any, NamedTuple
from urllib.parse import urlencode

from django.contrib import admin
from django.contrib.admin.utils import quote
from django.db.models import Model
from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import gettext as _

from wes_core.adminkit import Operation, OperationForm


class PanelAction(NamedTuple):
    label: str
    address: str
    hint: str = ""
    # Set for one that needs only a yes, which can be given without leaving the map.
    subject: str = ""
    shown_for: str = ""


def operations(request: HttpRequest, row: Model) -> list[PanelAction]:
    model_admin: Any = admin.site.get_model_admin(type(row))

    def action(operation: Operation) -> PanelAction:
        address = _page(row, "operate", quote(row.pk), operation.name)
        if operation.form is not OperationForm:
            return PanelAction(operation.label, address, operation.hint)
        return PanelAction(operation.label, address, operation.hint, str(row), operation.shown_for(row))

    return (
        [action(one) for one in model_admin.operations if one.applies(row)] if model_admin.may_operate(request) else []
    )


def adding(request: HttpRequest, model: type[Model], label: str, **filled_in: str) -> list[PanelAction]:
    may_add = admin.site.get_model_admin(model).has_add_permission(request)
    return [PanelAction(label, f"{_page(model, 'add')}?{urlencode(filled_in)}")] if may_add else []


def editing(request: HttpRequest, row: Model) -> list[PanelAction]:
    may_change = admin.site.get_model_admin(type(row)).has_change_permission(request, row)
    return [PanelAction(_("Settings"), _page(row, "change", quote(row.pk)))] if may_change else []


def _page(model: Any, name: str, *args: Any) -> str:
    return reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_{name}", args=args)
