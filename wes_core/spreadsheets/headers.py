"""Which row of a sheet is its header, and which column holds what."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from wes_core.errors import BadInput
from wes_core.spreadsheets.grid import RawRow, Sheet

ROWS_ABOVE_HEADER = 50
TITLE_LENGTH = 200


@lru_cache(maxsize=4096, typed=True)
def plain(title: Any) -> str:
    """A title as it is compared: without case, spaces or punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", str(title)[:TITLE_LENGTH]).casefold()))


@dataclass(frozen=True)
class Columns:
    titles: Mapping[str, str]  # Each field's title in the file.
    required: Collection[str]
    also: Mapping[str, Sequence[str]] = field(default_factory=dict)  # Other titles of an optional field, best first.
    amounts: Collection[str] = ()  # Fields that add up, so that one value cannot hold for several rows.
    watched: re.Pattern[str] | None = None  # Further columns to keep, by their plain titles.

    def missing_from(self, header: RawRow) -> list[str]:
        present = set(map(plain, header.cells.values()))
        return [self.titles[name] for name in self.required if plain(self.titles[name]) not in present]

    def positions(self, header: RawRow) -> dict[str, int]:
        found = {}
        for name, own_title in self.titles.items():
            for title in (own_title, *self.also.get(name, ())):
                places = [at for at, cell in header.cells.items() if plain(cell) == plain(title)]
                if len(places) > 1:
                    raise BadInput("bad_header", _("Two columns are called %(title)s.") % {"title": title})
                if places:
                    found[name] = places[0]
                    break
        return found


class Candidate(NamedTuple):
    """A row near the top of a sheet."""

    row: RawRow
    known: int  # How many of the expected titles it has.
    words: int
    is_caption: bool  # It looks like part of a title block, such as "Location: Main".

    @property
    def likeness(self) -> tuple[int, bool, int]:
        return 0 if self.is_caption else self.known, not self.is_caption, self.words


def candidates(sheet: Sheet, expected: Iterable[str], down_to: int = 0) -> list[Candidate]:
    titles, found, widest_below = set(map(plain, expected)), [], 0
    for row in reversed(list(islice(sheet.skim(), ROWS_ABOVE_HEADER + down_to))):
        texts = [cell for cell in row.cells.values() if isinstance(cell, str)]
        words = {word for text in texts if any(map(str.isalpha, word := plain(text)))}
        known, filled = len(words & titles), len(row.cells)
        is_mostly_titles = known > 1 and 2 * known > filled
        is_caption = 2 * filled <= widest_below or any(text.endswith((":", "：")) for text in texts)
        found.append(Candidate(row, known, len(words), is_caption and not is_mostly_titles))
        widest_below = max(widest_below, filled)
    return found[::-1]


def header_among(rows: Sequence[Candidate], columns: Columns) -> Candidate | None:
    fitting = [one for one in rows if not columns.missing_from(one.row)]
    first_sound = next((one for one in fitting if not one.is_caption), None)
    return first_sound or max(fitting, key=lambda one: (one.known, one.words), default=None)
