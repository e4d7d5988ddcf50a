from datetime import UTC

from rest_framework import serializers

from wes_core.api.serializers import TextOrNull
from wes_core.events.models import Alarm, Event


class EventSerializer(serializers.ModelSerializer):
    at = serializers.DateTimeField(default_timezone=UTC)

    class Meta:
        model = Event
        fields = ["seq", "type", "at", "data"]


class AlarmSerializer(serializers.ModelSerializer):
    alarm_id = serializers.CharField(source="id")
    message = serializers.CharField()
    task_id = TextOrNull()
    device_code = TextOrNull()
    container_code = TextOrNull()
    acknowledged_by = TextOrNull()

    class Meta:
        model = Alarm
        fields = [
            *("alarm_id", "kind", "message", "task_id", "device_code", "container_code"),
            *("raised_at", "closed_at", "acknowledged_by"),
        ]
