from rest_framework import serializers

from wes_core.api.serializers import BoundedList, ModelInput
from wes_core.events.notifications import services
from wes_core.events.notifications.models import NotificationChannel, validate_alarm_kind
from wes_core.sections import Section

MOST_CHANNELS = 100


class ChannelInput(ModelInput):
    kinds = BoundedList(serializers.CharField(validators=[validate_alarm_kind]), default=list)

    class Meta:
        model = NotificationChannel
        fields = ["code", "secret_url", "kinds", "after_s", "every_s", "language", "enabled"]


SECTIONS = {"notifications": Section(BoundedList(ChannelInput(), MOST_CHANNELS), services.load)}
