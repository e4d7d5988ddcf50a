"""Reading a user's text and JSON."""

import json
from pathlib import Path
from typing import Any

from django.utils.translation import gettext as _

from wes_core import limits
from wes_core.api.serializers import shorten
from wes_core.errors import BadInput, TooLarge


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(limits.FILE_BYTES + 1)
    except OSError as error:
        raise BadInput("unreadable_file", f"{path}: {error.strerror}") from None
    if len(content) > limits.FILE_BYTES:
        message = _("%(path)s is larger than %(most)d MB.") % {"path": path, "most": limits.FILE_BYTES >> 20}
        raise TooLarge("file_too_large", message)
    return content


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if name in fields:
            raise ValueError(_('"%(name)s" stands twice in one object') % {"name": shorten(name)})
        fields[name] = value
    return fields


def parse_json(content: bytes | str) -> Any:
    try:
        return json.loads(content, object_pairs_hook=_without_repeats)
    except RecursionError:
        raise BadInput("malformed_json", _("The JSON is nested too deeply.")) from None
    except UnicodeDecodeError:
        raise BadInput("malformed_json", _("The JSON is not UTF-8 text. Save it as UTF-8.")) from None
    except ValueError as error:
        raise BadInput("malformed_json", _("This is not valid JSON: %(cause)s.") % {"cause": error}) from None
