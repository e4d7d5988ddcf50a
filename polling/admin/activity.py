from typing import Any

import redis
from django.contrib import admin
from django.http import HttpRequest, HttpResponse

from polling import labels
from polling.models import QueueEntry, SlotLease, Tally
from polling.services import activity
from wes_core.adminkit import RecordsAdmin


@admin.register(Tally)
class ActivityAdmin(RecordsAdmin):
    list_before_template = "admin/polling/queues.html"
    list_display = fields = ["minute", "type", "succeeded", "failed"]
    list_filter = ["type", "minute"]
    search_fields = ["type"]
    ordering = ["-minute", "type"]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        try:
            state = activity.state()
        except redis.RedisError:
            return super().changelist_view(request)
        queues = [(labels.CHECKS[queue.type], queue) for queue in state.queues]
        return super().changelist_view(request, {"polling": state, "queues": queues})


@admin.register(QueueEntry)
class QueueEntryAdmin(RecordsAdmin):
    list_display = fields = ["iccid", "type", "due"]
    list_filter = ["type"]
    search_fields = ["iccid"]


@admin.register(SlotLease)
class SlotLeaseAdmin(RecordsAdmin):
    list_display = fields = ["holder", "slots", "expires"]
    list_filter = ["slots"]
    search_fields = ["holder"]
