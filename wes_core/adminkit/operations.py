"""Operations: the buttons on a record, each with its form, its precondition and its entry in the log of changes."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any, NamedTuple

from django import forms
from django.http import HttpRequest
from django.utils.translation import gettext as _
from unfold import widgets

from wes_core.accounts.actors import actor
from wes_core.adminkit import preconditions
from wes_core.adminkit.wording import labels_of, with_labels
from wes_core.audit import log
from wes_core.audit.changes import entered_in
from wes_core.db.locks import writing
from wes_core.errors import Conflict, Refusal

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
    # It stores nothing, so it runs without the write lock and may wait on a network. Its page shows the outcome.
    is_test: bool = False
    # Its form needs no record, so it is an action on the list too, and is filled in once for the selection.
    suits_many: bool = False

    def shown_for(self, row: Any) -> str:
        """The precondition that a page sends along with this operation."""
        return preconditions.token(preconditions.of_operation(self.name, row, self.form(None, row)))


class OperationResult(NamedTuple):
    row: Any
    form: OperationForm | None = None  # None once it is done, or if it does not apply.
    shown_for: str = ""
    refusals: Sequence[str] = ()
    is_done: bool = False
    answer: Any = None  # What a test gave.


Run = Callable[[Any, dict[str, Any]], object]  # Gets the record and the form's values.


def attempt(request: HttpRequest, operation: Operation, find: Callable[[], Any], run: Run) -> OperationResult:
    """Draws the operation's form, or carries out what was posted. Every page that has such a form comes here."""
    is_posted = request.method == "POST"
    with writing() if is_posted and not operation.is_test else nullcontext():
        if (row := find()) is None or not operation.applies(row):
            return OperationResult(row, refusals=[_not_applicable().detail])
        form = operation.form(request.POST if is_posted else None, row)
        facts = preconditions.of_operation(operation.name, row, form)
        try:
            if operation.is_test:
                return OperationResult(row, form, answer=run(row, form.cleaned_data) if form.is_valid() else None)
            preconditions.require(request, facts)
            if form.is_valid():
                perform(request, operation, row, run, form)
                return OperationResult(row, is_done=True)
        except preconditions.PreconditionFailed as refusal:
            # The answer was to another question, so it is not filled in again.
            return OperationResult(
                row, operation.form(None, row), preconditions.token(facts), refusal.detail.splitlines()
            )
        except Refusal as refusal:
            form.add_error(None, forms.ValidationError(with_labels(refusal, labels_of(form))))
        return OperationResult(row, form, preconditions.token(facts))


def perform(request: HttpRequest, operation: Operation, row: Any, run: Run, form: OperationForm | None = None) -> None:
    """Call under the write lock, with the record as read under it."""
    if row is None or not operation.applies(row):
        raise _not_applicable()
    with log.action(actor(request), operation.label, row, entered_in(form) if form else []):
        run(row, form.cleaned_data if form else {})


def _not_applicable() -> Conflict:
    return Conflict("not_applicable", _("This is no longer needed. Things have changed, or someone else has done it."))
