"""Request templates: a JSON object with placeholders in its strings."""

import json
import re
from collections.abc import Mapping
from typing import Any

PLACEHOLDER = re.compile(r"\{(from|to|page|auth)\}")


def placeholders(template: str) -> set[str]:
    return set(PLACEHOLDER.findall(template))


def fill(template: str, values: Mapping[str, Any]) -> dict[str, Any]:
    """Values go in after parsing, so none can change the shape. A placeholder that stands alone keeps its type."""

    def filled(node: Any) -> Any:
        if isinstance(node, dict):
            return {name: filled(value) for name, value in node.items()}
        if isinstance(node, list):
            return [filled(value) for value in node]
        if not isinstance(node, str):
            return node
        if alone := PLACEHOLDER.fullmatch(node):
            return values[alone[1]]
        return PLACEHOLDER.sub(lambda found: "" if values[found[1]] is None else str(values[found[1]]), node)

    return dict(filled(json.loads(template)))


def as_query(parameters: Mapping[str, Any]) -> dict[str, str]:
    """A null is left out, and whatever else is not text is written as JSON."""
    return {
        name: value if isinstance(value, str) else json.dumps(value)
        for name, value in parameters.items()
        if value is not None
    }
