"""What a workbook's cell shows. A code such as 001-234 may be stored as the number 1234 with the format 000-000."""

import re
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

TOKEN = re.compile(r'"[^"]*"|\\.|[_*].|\[[^\]]*\]|General|.', re.IGNORECASE | re.DOTALL)
# Padding, colours and the language.
INVISIBLE = re.compile(r"[_*].|\[([a-z]+|color ?\d+|\$-[\w-]+)\]", re.IGNORECASE)
DIGITS = ("0", "#", "?")
WHOLE_VALUE = ("@", "general")


@dataclass(frozen=True)
class Formatted:
    number: int | float
    format: str

    def __str__(self) -> str:
        return str(self.number)

    @property
    def is_percentage(self) -> bool:
        return "%" in _sections(self.format)[0]

    @property
    def shown(self) -> str | None:
        """None where the format rounds, scales, or depends on the reader's language."""
        sections, text = _sections(self.format), f"{Decimal(str(self.number)):f}"
        tokens = sections[0]
        if self.number < 0 or (self.number == 0 and len(sections) > 2):
            return None
        if any(token.lower() in WHOLE_VALUE for token in tokens):
            return _around(tokens, text)
        if self.number < 1000 and re.search("[#0],[#0]", self.format):
            tokens = [token for token in tokens if token != ","]
        if any(token in ",%/Ee" or token.startswith("[") for token in tokens) or tokens.count(".") > 1:
            return None
        point = tokens.index(".") if "." in tokens else len(tokens)
        whole, _point, decimals = text.partition(".")
        before, after = tokens[:point], tokens[point:]
        if len(decimals) > sum(token in DIGITS for token in after) or not set(before) & set(DIGITS):
            return None
        return (
            "".join(reversed(_filled(before[::-1], whole.lstrip("0")[::-1]))) + "".join(_filled(after, decimals))
        ).strip()


def shown_text(text: str, number_format: str) -> str:
    """A format may put words around a text too."""
    tokens = _sections(number_format)[-1]
    return _around(tokens, text) if text and "@" in tokens else text


@lru_cache(maxsize=1000)
def _sections(number_format: str) -> list[list[str]]:
    """For positive numbers, negative ones, zero and text."""
    sections: list[list[str]] = [[]]
    for token in TOKEN.findall(number_format):
        if token == ";":
            sections.append([])
        elif not INVISIBLE.fullmatch(token):
            sections[-1].append(token)
    return sections


def _literal(token: str) -> str:
    return token[1:] if token.startswith("\\") else token.strip('"')


def _around(tokens: list[str], value: str) -> str:
    return "".join(value if token.lower() in WHOLE_VALUE else _literal(token) for token in tokens).strip()


def _filled(tokens: list[str], digits: str) -> list[str]:
    """Both run away from the decimal point. The last placeholder takes all the digits that are left."""
    places = [at for at, token in enumerate(tokens) if token in DIGITS]
    parts = [token.strip("#?") if token in DIGITS else _literal(token) for token in tokens]
    for at, digit in zip(places, digits, strict=False):
        parts[at] = digit
    if len(digits) > len(places):
        parts[places[-1]] = digits[len(places) - 1 :][::-1]
    return parts
