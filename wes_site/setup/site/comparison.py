"""What loading a site file changes, section by section."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from wes_site.setup.site.export import PARTS


class Difference(NamedTuple):
    title: Any
    new: list[str]
    changed: list[str]
    removed: list[str]


def compare(before: Mapping[str, Any], after: Mapping[str, Any]) -> list[Difference]:
    differences = []
    for section in after:
        old, new = _by_name(section, before[section]), _by_name(section, after[section])
        changed = [name for name in new if name in old and old[name] != new[name]]
        added, removed = [name for name in new if name not in old], [name for name in old if name not in new]
        differences.append(Difference(PARTS[section].title, added, changed, removed))
    return differences


def _by_name(section: str, content: Any) -> dict[str, Any]:
    if isinstance(content, list):
        return {" → ".join(entry[name] for name in PARTS[section].key): entry for entry in content}
    return content if isinstance(content, dict) else {section: content}
