"""Optimistic concurrency for pages: a form carries the facts that it was drawn for, and is refused if they changed.

As with HTTP's If-Match, a request that carries none is taken as it stands.
"""

from collections.abc import Callable, Collection
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlencode

from django import forms
from django.db.models import BooleanField, Model
from django.http import HttpRequest
from django.utils import timezone, translation
from django.utils.crypto import salted_hmac
from django.utils.text import Truncator, capfirst
from django.utils.translation import gettext as _

from wes_core.accounts.actors import name_of
from wes_core.audit import changes
from wes_core.audit.models import AuditEntry
from wes_core.errors import Conflict

FIELD = "_shown_for"
LONGEST_TEXT = 300


class Precondition(NamedTuple):
    label: Any
    text: Any  # What a person is told when it has changed.
    value: Any  # What is compared. It must not depend on the reader's language.


Preconditions = dict[str, Precondition]
PreconditionsOf = Callable[[Any], Preconditions]
_registered: dict[tuple[type[Model], str], PreconditionsOf] = {}


class PreconditionFailed(Conflict):
    def __init__(self, changed: Preconditions) -> None:
        lines = [
            f"{capfirst(fact.label)}: {Truncator(str(fact.text or '–')).chars(LONGEST_TEXT)}."
            for fact in changed.values()
        ]
        lead = _("Nothing was done, because this has changed since the page was opened. It now stands as follows.")
        super().__init__("changed_meanwhile", "\n".join([lead, *lines]))
        self.names = changed.keys()


def _digest(fact: Precondition) -> str:
    """Keyed, because a value may be one that the reader must not see or guess."""
    return salted_hmac(FIELD, repr(fact.value), algorithm="sha256").hexdigest()[:16]


def token(facts: Preconditions) -> str:
    """The value of the hidden field."""
    return urlencode({name: _digest(fact) for name, fact in facts.items()})


def require(request: HttpRequest, facts: Preconditions) -> None:
    """Call under the write lock."""
    if FIELD in request.POST:
        shown = dict(parse_qsl(request.POST[FIELD]))
        if changed := {name: fact for name, fact in facts.items() if shown.get(name) != _digest(fact)}:
            raise PreconditionFailed(changed)


def depends_on(model: type[Model], *operations: str) -> Callable[[PreconditionsOf], PreconditionsOf]:
    """Says which facts bear on these operations, in place of the record's status fields."""

    def register(facts_of: PreconditionsOf) -> PreconditionsOf:
        _registered.update({(model, name): facts_of for name in operations})
        return facts_of

    return register


def of_operation(name: str, row: Model, form: forms.Form) -> Preconditions:
    """The record's state, what people last did to it, and any ticks that the form will replace."""
    ticks = {
        key: Precondition(field.label, ", ".join(ticked), ticked)
        for key, field in form.fields.items()
        if isinstance(field, forms.MultipleChoiceField)
        for ticked in [sorted(map(str, form.get_initial_for_field(field, key) or ()))]
    }
    return _registered.get((type(row), name), of_status)(row) | ticks | of_last_action(type(row), [row.pk])


def of_status(row: Model) -> Preconditions:
    """Its flags and choices. The engine's own bookkeeping is in fields that are not editable."""
    fields = [one for one in row._meta.concrete_fields if one.choices or isinstance(one, BooleanField)]
    return {
        field.name: Precondition(field.verbose_name, _readable(field.name, value, field.choices), _comparable(value))
        for field in fields
        if field.editable
        for value in [field.value_from_object(row)]
    }


def of_last_action(model: type[Model], keys: Collection[Any], after: int = 0) -> Preconditions:
    """From the log of changes, so that a hold which was released and placed again is seen to be another."""
    label = (model._meta.concrete_model or model)._meta.label_lower
    entries = AuditEntry.objects.filter(model=label, key__any_of=[str(key) for key in keys], id__gt=after)
    if not (entry := entries.order_by("-id").first()):
        return {"last_action": Precondition(_("last action"), "", None)}
    who = f"{name_of(entry.by)}, {timezone.localtime(entry.at):%m-%d %H:%M:%S}"
    return {"last_action": Precondition(_("last action"), f"{entry} ({who})", entry.id)}


def newest_action() -> int:
    return AuditEntry.objects.order_by("-id").values_list("id", flat=True).first() or 0


def require_no_action_since(row: Model, newest: int) -> None:
    """For a list, which carries only the number of the newest entry in the log of changes."""
    facts = of_last_action(type(row), [row.pk], after=newest)
    if facts["last_action"].value:
        raise PreconditionFailed(facts)


def of_form(form: forms.BaseForm) -> Preconditions:
    """The stored values that saving this model form would overwrite."""
    return {
        name: Precondition(
            form[name].label, _readable(name, value, changes.choices_of(form.fields[name])), _comparable(value)
        )
        for name, value in form.initial.items()
        if name in form.fields
    }


def of_formset(formset: Any) -> Preconditions:
    """An inline's rows, as one fact."""
    texts, values = [], []
    for form in formset.initial_forms:
        row = [fact for name, fact in of_form(form).items() if not form[name].is_hidden]
        texts.append(" · ".join(fact.text for fact in row))
        values.append([form.instance.pk, *(fact.value for fact in row)])
    return {formset.prefix: Precondition(formset.model._meta.verbose_name_plural, "; ".join(texts), values)}


def _readable(name: str, value: Any, choices: Any) -> str:
    with translation.override(None):
        stored = changes.stored_value(name, value, choices)
    return changes.translated_value(stored)


def _comparable(value: Any) -> Any:
    if isinstance(value, list) and all(isinstance(one, Model) for one in value):
        return sorted(one.pk for one in value)
    # A default is an int or an enum until it has been stored, and a float or a text afterwards.
    return float(value) if type(value) is int else str(value) if isinstance(value, str) else value
