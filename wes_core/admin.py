from django.apps import apps
from django.contrib import admin

import wes_core.accounts.admin
import wes_core.audit.admin  # noqa: F401  # They register their pages.
from wes_core.adminkit import RecordsAdmin
from wes_core.models import WorkerHeartbeat

# django-q2's screens let a user schedule any Python function.
admin.site.unregister(
    [model for model in apps.get_app_config("django_q").get_models() if admin.site.is_registered(model)]
)


@admin.register(WorkerHeartbeat)
class WorkerHeartbeatAdmin(RecordsAdmin):
    list_display = ["name", "at"]
    search_fields = ["name"]
