"""Every use of drf-spectacular's private names. `tests/core/test_internals.py` notices when one moves."""

from typing import Any

from drf_spectacular.openapi import AutoSchema

from wes_core.accounts.models import Role
from wes_core.api.access import SUPERVISORS
from wes_core.api.schema import ProblemSerializer


class Schema(AutoSchema):
    def get_description(self) -> str:  # type: ignore[override]
        """Says which roles may make the call, unless an upstream system may."""
        roles, text = getattr(self.view, "roles", SUPERVISORS), super().get_description()
        names = " and ".join(f"`{role}`" for role in sorted(roles))
        return text if Role.UPSTREAM in roles else f"{text}\n\nOnly for {names} tokens.".strip()

    def _get_response_bodies(self, direction: Any = "response") -> Any:
        content = {"application/problem+json": {"schema": self.resolve_serializer(ProblemSerializer(), direction).ref}}
        return super()._get_response_bodies(direction) | {"default": {"description": "A refusal.", "content": content}}
