"""Changes and notes as lines of a command's output."""

from collections.abc import Iterable, Iterator

from django.utils.translation import gettext as _

from wes_site.setup.lif.notes import Note

SHOWN_NAMES = 30


def some_of(names: list[str], shows_all: bool) -> str:
    shown = names if shows_all else names[:SHOWN_NAMES]
    more = _("and %(count)d more, which -v 2 lists") % {"count": len(names) - len(shown)}
    return ", ".join([*shown, more] if shown != names else shown)


def lines_of(notes: Iterable[Note], shows_all: bool) -> Iterator[str]:
    for note in notes:
        yield f"{note.text}\n  {some_of(note.names, shows_all)}"
