"""What a person can ask of one record."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django import forms
from unfold import widgets

WIDGETS: dict[Any, Any] = {
    forms.TextInput: widgets.UnfoldAdminTextInputWidget,
    forms.NumberInput: widgets.UnfoldAdminIntegerFieldWidget,
    forms.CheckboxInput: widgets.UnfoldBooleanWidget,
    forms.Select: widgets.UnfoldAdminSelectWidget,
}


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
