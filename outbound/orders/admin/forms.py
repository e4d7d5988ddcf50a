"""The forms that change when and with what an order goes."""

from datetime import datetime
from typing import Any

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.utils.translation import gettext_lazy as _
from unfold.widgets import INPUT_CLASSES

from wes_core import limits
from wes_core.adminkit import OperationForm
from wes_core.db.fields import validate_code


class InstantField(forms.DateTimeField):
    default_validators = [
        MinValueValidator(datetime.fromisoformat("1900-01-02T00:00Z")),
        MaxValueValidator(datetime.fromisoformat("9000-01-01T00:00Z")),
    ]

    def __init__(self, label: Any, help_text: Any) -> None:
        widget = forms.DateTimeInput({"type": "datetime-local", "class": " ".join(INPUT_CLASSES)}, "%Y-%m-%dT%H:%M")
        super().__init__(label=label, help_text=help_text, required=False, widget=widget)


class DueTimeForm(OperationForm):
    due_at = InstantField(_("Due time"), _("Left empty: its group's next cut-off."))

    def __init__(self, data: Any, row: Any) -> None:
        super().__init__(data, row)
        self.initial["due_at"] = getattr(row, "due_at", None)


class ReleaseTimeForm(OperationForm):
    release_at = InstantField(_("Release time"), _("Left empty: at once."))

    def __init__(self, data: Any, row: Any) -> None:
        super().__init__(data, row)
        self.initial["release_at"] = getattr(row, "release_at", None)


class GroupForm(OperationForm):
    group = forms.CharField(
        label=_("Order group"),
        required=False,
        max_length=limits.CODE_LENGTH,
        validators=[validate_code],
        help_text=_("A new name adds a group. Left empty: none."),
    )

    def __init__(self, data: Any, row: Any) -> None:
        super().__init__(data, row)
        self.initial["group"] = getattr(row, "group_id", None)
