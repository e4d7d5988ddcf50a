"""A service names fields as the API does. A form shows its refusal with the labels that the person sees."""

import re
from collections.abc import Mapping
from typing import Any

from django.utils.text import capfirst
from django.utils.translation import gettext as _

from wes_core.labels import FIELDS

# The start of a line from `validated`, such as `stock[2].qty = 0: `.
FIELD_AT_FAULT = re.compile(r"(?:\w+\[(?P<row>\d+)\]\.)?(?P<name>[a-z_]+)(?:\[\d+\])?(?= = |: )")
NAME_IN_TEXT = re.compile(r"\b[a-z]+(?:_[a-z]+)+\b")


def with_labels(detail: str, labels: Mapping[str, Any]) -> list[str]:
    """The refusal's lines. `labels` are the form's, by field name."""

    def line(text: str) -> str:
        if not (found := FIELD_AT_FAULT.match(text)):
            return NAME_IN_TEXT.sub(
                lambda name: f"“{capfirst(labels[name[0]])}”" if name[0] in labels else name[0], text
            )
        text = (
            capfirst(str(labels.get(found["name"]) or FIELDS.get(found["name"], found["name"]))) + text[found.end() :]
        )
        return _("Row %(row)d: %(cause)s") % {"row": int(found["row"]) + 1, "cause": text} if found["row"] else text

    return [line(text) for text in detail.splitlines()]


def labels_of(form: Any) -> dict[str, Any]:
    return {field.name: field.label for field in form}
