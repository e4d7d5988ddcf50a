"""Holding the API's answers to its own OpenAPI schema."""

import json
from functools import cache

import jsonschema_rs
from django.urls import resolve
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.renderers import OpenApiJsonRenderer


@cache
def openapi():
    return json.loads(OpenApiJsonRenderer().render(SchemaGenerator().get_schema(public=True), renderer_context={}))


def _as_json_schema(shape):
    """Strict: an answer may have no field that the schema lacks."""
    if isinstance(shape, list):
        return list(map(_as_json_schema, shape))
    if not isinstance(shape, dict):
        return shape
    plain = {key: _as_json_schema(value) for key, value in shape.items()}
    if "properties" in shape:
        plain.setdefault("additionalProperties", False)
    return {"anyOf": [{"type": "null"}, plain]} if shape.get("nullable") is True else plain


@cache
def _validator(shape):
    components = {"schemas": _as_json_schema(openapi()["components"]["schemas"])}
    return jsonschema_rs.Draft4Validator(_as_json_schema(json.loads(shape)) | {"components": components})


@cache
def _operations_by_route():
    def example(path):
        return "/".join("1" if part.startswith("{") else part for part in path.split("/"))

    return {resolve(example(path)).route: operations for path, operations in openapi()["paths"].items()}


def assert_fits_the_schema(answer):
    """Takes an answer of Django's test client."""
    method, status = answer.request["REQUEST_METHOD"].lower(), answer.status_code
    if status >= 400 or not (operation := _operations_by_route()[answer.resolver_match.route].get(method)):
        return
    assert str(status) in operation["responses"], f"The schema has no {status} for {operation['operationId']}."
    if content := operation["responses"][str(status)].get("content"):
        errors = _validator(json.dumps(content["application/json"]["schema"])).iter_errors(answer.json())
        assert [f"{error.instance_path}: {error.message[:300]}" for error in errors] == [], operation["operationId"]
