"""Finding the AutoOutboundTask section in a .NET appsettings.json. The rest may hold passwords, and is never kept."""

import re
from collections.abc import Collection
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from outbound.automatic.serializers import SECTION, AutoOutboundInput
from wes_core.api.serializers import shorten, validated
from wes_core.errors import BadInput, TooLarge
from wes_core.files import parse_json

LARGEST_BYTES = 2**20

# Strings are matched first, so that the // of an address is not taken for a comment.
_STRING = r'(?P<string>"(?:[^"\\]|\\.)*+"?)'
_COMMENT = re.compile(_STRING + r"|//[^\r\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TRAILING_COMMA = re.compile(_STRING + r"|,(?=\s*+[\]}])", re.DOTALL)


class Found(NamedTuple):
    section: dict[str, Any]
    ignored: list[str]  # Fields of the section that Berthline does not know.


def read_section(content: bytes) -> Found:
    if len(content) > LARGEST_BYTES:
        raise TooLarge("file_too_large", _("The file is larger than %(most)d MB.") % {"most": LARGEST_BYTES >> 20})
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise BadInput("malformed_json", _("The JSON is not UTF-8 text. Save it as UTF-8.")) from None
    document = parse_json(_TRAILING_COMMA.sub(_blank, _COMMENT.sub(_blank, text)))
    section = _spelt_as([SECTION], document).get(SECTION) if isinstance(document, dict) else None
    if not isinstance(section, dict):
        raise BadInput("no_section", _("The file has no %(name)s section at its top level.") % {"name": SECTION})
    shape = AutoOutboundInput()
    fields = _spelt_as(shape.fields, section)
    known = {name: value for name, value in fields.items() if name in shape.fields}
    return Found(validated(shape, known, SECTION), [shorten(name) for name in fields if name not in known])


def _blank(match: re.Match[str]) -> str:
    """Spaces take its place, so that an error still names the right line and column."""
    return match["string"] or re.sub(r"[^\n]", " ", match[0])


def _spelt_as(names: Collection[str], fields: dict[str, Any]) -> dict[str, Any]:
    """.NET does not mind the case of a name."""
    spellings, spelt = {name.lower(): name for name in names}, {}
    for written, value in fields.items():
        if (name := spellings.get(written.lower(), written)) in spelt:
            raise BadInput("malformed_json", _('"%(name)s" stands twice in one object') % {"name": name})
        spelt[name] = value
    return spelt
