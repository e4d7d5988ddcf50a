"""Sentences that are stored now and read later, in the reader's language."""

from typing import Any, TypedDict

from django.utils.translation import gettext


class Phrase(TypedDict):
    text: str
    values: dict[str, Any]


def phrase(text: str, **values: Any) -> Phrase:
    """Mark `text` with `gettext_noop` where it is written."""
    return {"text": text, "values": values}


def spoken(stored: Phrase) -> str:
    return gettext(stored["text"]) % stored["values"]
