"""What loading a site file changes, section by section."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from wes_site.setup.site.export import PARTS


class Difference(NamedTuple):
    title: Any
    new: list[str]
    changed: list[str]
    removed: list[str]
    overwritten: dict[str, Any]  # By name, the stored values that would be lost.


def compare(before: Mapping[str, Any], after: Mapping[str, Any]) -> list[Difference]:
    differences = []
    for section in after:
        old, new = _by_name(section, before[section]), _by_name(section, after[section])
        changed = [name for name in new if name in old and old[name] != new[name]]
        added, removed = [name for name in new if name not in old], [name for name in old if name not in new]
        overwritten = {name: _differing(old[name], new.get(name)) for name in (*changed, *removed)}
        differences.append(Difference(PARTS[section].title, added, changed, removed, overwritten))
    return differences


def _differing(old: Any, new: Any) -> Any:
    """Only the fields that the file changes, so that the engine's work on the others does not outdate a preview."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {name: value for name, value in old.items() if new.get(name) != value}
    return old


def _by_name(section: str, content: Any) -> dict[str, Any]:
    if isinstance(content, list):
        return {" → ".join(entry[name] for name in PARTS[section].key): entry for entry in content}
    return content if isinstance(content, dict) else {section: content}
