"""A service names fields as the API does. A form shows its refusal with the labels that the person sees."""

import re
from collections.abc import Mapping
from typing import Any

from django.utils.text import capfirst

from wes_core.errors import Fault, Refusal, in_row
from wes_core.labels import FIELDS

NAME_IN_TEXT = re.compile(r"\b[a-z]+(?:_[a-z]+)+\b")


def with_labels(refusal: Refusal, labels: Mapping[str, Any]) -> list[str]:
    """The refusal's lines. `labels` are the form's, by field name."""
    if refusal.faults:
        return [_labelled(fault, labels) for fault in refusal.faults]
    return [_with_quoted_labels(line, labels) for line in refusal.detail.splitlines()]


def _labelled(fault: Fault, labels: Mapping[str, Any]) -> str:
    if not (names := [step for step in fault.path if isinstance(step, str)]):
        return _with_quoted_labels(str(fault), labels)
    text = fault.under(str(capfirst(labels.get(names[-1]) or FIELDS.get(names[-1], names[-1]))))
    match fault.path:
        case (str(), int(position), str(), *_rest):  # A field of an inline's row.
            return in_row(position + 1, text)
    return text


def _with_quoted_labels(text: str, labels: Mapping[str, Any]) -> str:
    return NAME_IN_TEXT.sub(lambda name: f"“{capfirst(labels[name[0]])}”" if name[0] in labels else name[0], text)


def labels_of(form: Any) -> dict[str, Any]:
    return {field.name: field.label for field in form}
