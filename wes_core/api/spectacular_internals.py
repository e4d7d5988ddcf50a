"""Every use of drf-spectacular's private names. `tests/core/test_internals.py` notices when one moves."""

from typing import Any

from drf_spectacular.openapi import AutoSchema

from wes_core.api.schema import ProblemSerializer


class Schema(AutoSchema):
    def _get_response_bodies(self, direction: Any = "response") -> Any:
        content = {"application/problem+json": {"schema": self.resolve_serializer(ProblemSerializer(), direction).ref}}
        return super()._get_response_bodies(direction) | {"default": {"description": "A refusal.", "content": content}}
