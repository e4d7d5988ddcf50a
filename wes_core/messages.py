"""Sentences that are stored now and read later, in the reader's language."""

from typing import Any, TypedDict

from django.utils.translation import gettext

from wes_core.accounts.actors import name_of


class StoredMessage(TypedDict):
    text: str
    values: dict[str, Any]


def stored_message(text: str, **values: Any) -> StoredMessage:
    """Mark `text` with `gettext_noop` where it is written."""
    return {"text": text, "values": values}


def translated(stored: StoredMessage) -> str:
    """A value may be a phrase itself."""
    values = {name: translated(value) if isinstance(value, dict) else value for name, value in stored["values"].items()}  # type: ignore[arg-type]
    if "by" in values:
        values["by"] = name_of(values["by"])
    return gettext(stored["text"]) % values
