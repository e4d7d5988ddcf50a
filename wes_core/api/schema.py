"""What the OpenAPI schema says about tokens, errors and creates."""

from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.utils import PolymorphicProxySerializer, extend_schema
from rest_framework import serializers


class ProblemSerializer(serializers.Serializer):
    status = serializers.IntegerField()
    title = serializers.CharField()
    code = serializers.CharField(help_text="Stable. Programs should look at this.")
    detail = serializers.CharField()


class BearerScheme(OpenApiAuthenticationExtension):
    target_class = "wes_core.api.access.BearerAuthentication"
    name = "bearer"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


def creates(name: str, body: type[serializers.Serializer], answer: type[serializers.Serializer]) -> Any:
    def one_or_many(suffix: str, shape: type[serializers.Serializer]) -> PolymorphicProxySerializer:
        return PolymorphicProxySerializer(name + suffix, [shape, shape(many=True)], None, many=False)

    created = one_or_many("Created", answer)
    return extend_schema(request=one_or_many("ToCreate", body), responses={200: created, 201: created})
