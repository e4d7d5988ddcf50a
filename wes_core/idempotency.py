"""A create that is sent twice takes effect once."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import Any

from django.utils.translation import gettext as _

from wes_core.errors import Conflict

PRUNED = "pruned"  # In place of a fingerprint. There is no record to answer a repeat with.


def fingerprint(body: Any) -> str:
    return hashlib.sha256(json.dumps(body, sort_keys=True, default=str).encode()).hexdigest()


def new_positions(prints: Sequence[tuple[str, str]], stored: Mapping[str, str]) -> list[int]:
    """The positions of the (key, fingerprint) pairs whose key is new. A known key with another body is refused."""
    seen, positions = dict(stored), []
    for position, (key, body) in enumerate(prints):
        if key not in seen:
            seen[key] = body
            positions.append(position)
        elif seen[key] == PRUNED:
            raise record_pruned(key)
        elif seen[key] != body:
            raise key_reused(key)
    return positions


def key_reused(key: str) -> Conflict:
    return Conflict("key_reused", _("%(key)s already exists with other contents.") % {"key": key})


def record_pruned(key: str) -> Conflict:
    return Conflict("record_pruned", _("%(key)s ended long ago, and its record has been pruned.") % {"key": key})
