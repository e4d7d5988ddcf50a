"""Adds the introduction, descriptions and examples to the schema that drf-spectacular has made."""

from pathlib import Path
from typing import Any

from django.utils import translation

from wes_core.labels import EVENT_TYPES
from wes_site.api_reference import events
from wes_site.api_reference.descriptions import CALLS, FIELDS, RESOURCES
from wes_site.api_reference.examples import BODIES


def describe(result: dict[str, Any], **context: Any) -> dict[str, Any]:
    introduction = Path(__file__).with_name("introduction.md").read_text(encoding="utf-8")
    result["info"]["description"] = f"{introduction.strip()}\n\n{_event_table()}\n{events.NOTES}"
    for name, schema in result["components"]["schemas"].items():
        for field, shape in schema.get("properties", {}).items():
            _describe_field(shape, FIELDS.get(f"{name}.{field}") or FIELDS.get(field))
    for path, operations in result["paths"].items():
        for operation in operations.values():
            _describe_call(path.removeprefix("/api/v1"), operation)
    return result


@translation.override(None)
def _event_table() -> str:
    rows = (
        f"| `{kind}` | {EVENT_TYPES[kind]} | {', '.join(f'`{name}`' for name in data.split())} |"
        for kind, data in events.EVENT_DATA.items()
    )
    return "\n".join(["| Type | What happened | Data |", "| --- | --- | --- |", *rows])


def _describe_field(shape: dict[str, Any], text: str | None) -> None:
    if text and not shape.get("description"):
        if "$ref" in shape:  # OpenAPI 3.0 ignores whatever stands beside a reference.
            shape["allOf"] = [{"$ref": shape.pop("$ref")}]
        shape["description"] = text


def _describe_call(path: str, operation: dict[str, Any]) -> None:
    if path in CALLS:
        operation["description"] = f"{CALLS[path]}\n\n{operation.get('description', '')}".strip()
    elif text := RESOURCES.get(path.split("/")[1]):
        operation.setdefault("description", text)
    for parameter in operation.get("parameters", ()):
        _describe_field(parameter, FIELDS.get(parameter["name"]))
    if "requestBody" in operation and path in BODIES:
        operation["requestBody"]["content"]["application/json"]["example"] = BODIES[path]
