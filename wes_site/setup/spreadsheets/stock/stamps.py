"""The last column of a stock export. It tells a person's edits from what has happened in the site since."""

import re
from collections.abc import Mapping
from datetime import datetime
from hashlib import blake2b
from typing import Any, NamedTuple, Self

from django.utils.translation import gettext as _

# Without digits or vowels, so that neither a spreadsheet nor a search and replace takes it for something else.
LETTERS, LENGTH = "bcdfghjklmnpqrstvwxz", 7


def checksum(*values: Any) -> str:
    """Times count to the minute, since a spreadsheet may drop the seconds."""
    text = repr([value.timestamp() // 60 if isinstance(value, datetime) else value for value in values])
    return "".join(LETTERS[byte % len(LETTERS)] for byte in blake2b(text.encode(), digest_size=LENGTH).digest())


class Stamp(NamedTuple):
    """Checksums of a row as it was exported."""

    lot: str  # Of the container, the SKU and the batch.
    qty: str
    received_at: str
    outbound_at: str

    @classmethod
    def of(cls, row: Mapping[str, Any]) -> Self:
        return cls(
            checksum(row["container"], row["sku"], row["batch"]), *(checksum(row[name]) for name in cls._fields[1:])
        )

    @classmethod
    def parse(cls, text: str) -> Self:
        if not re.fullmatch("-".join([f"[{LETTERS}]{{{LENGTH}}}"] * len(cls._fields)), text):
            raise ValueError(_("An export writes this cell. Leave it as it was, or empty it."))
        return cls(*text.split("-"))

    def __str__(self) -> str:
        return "-".join(self)

    def had(self, name: str, value: Any) -> bool:
        return bool(getattr(self, name) == checksum(value))
