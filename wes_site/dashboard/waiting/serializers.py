from rest_framework import serializers

from wes_core.api.serializers import TextOrNull


class FixSerializer(serializers.Serializer):
    action = serializers.CharField(help_text="Stable, such as `raise-limit`. `open` leads to an admin page.")
    key = TextOrNull(help_text="The record that it changes.")
    text = serializers.CharField(source="label")
    url = serializers.CharField(help_text="The page on which a person does it.")


class ChainLinkSerializer(serializers.Serializer):
    kind = serializers.CharField(source="node.kind", help_text="Such as `order`, `container`, `device` or `card`.")
    code = TextOrNull(source="node.code")
    cause = serializers.CharField(help_text="Stable. Programs should look at this.")
    text = serializers.CharField()
    url = TextOrNull()
    fixes = FixSerializer(many=True)


class ChainSerializer(serializers.Serializer):
    line_nos = serializers.ListField(child=serializers.IntegerField(), help_text="For an order: the lines concerned.")
    waits = serializers.BooleanField(help_text="False while the work is simply under way.")
    needs_person = serializers.BooleanField(source="root.needs_person")
    links = ChainLinkSerializer(many=True, help_text="The last is the root cause.")


class ChainsSerializer(serializers.Serializer):
    chains = ChainSerializer(many=True, help_text="Empty for work that has ended.")


class WaitingGroupSerializer(serializers.Serializer):
    cause = ChainLinkSerializer(source="root")
    needs_person = serializers.BooleanField(source="root.needs_person")
    size = serializers.IntegerField()
    counts = serializers.DictField(
        child=serializers.IntegerField(),
        help_text="`order`, `delivery_line`, `task`, and `container` if any stand at entries.",
    )
    work = serializers.DictField(
        source="codes", child=serializers.ListField(child=serializers.CharField()), help_text="The first 20 of each."
    )
    example = ChainLinkSerializer(source="chain.links", many=True)


class WaitingGroupsSerializer(serializers.Serializer):
    count = serializers.IntegerField(help_text="Of all groups, including those past `limit`.")
    results = WaitingGroupSerializer(many=True)
    next = TextOrNull(help_text="Always null: groups change too fast to be paged.")
