from django.contrib import admin

from dispatch.models import UnknownVehicle
from wes_core.adminkit import RecordsAdmin


@admin.register(UnknownVehicle)
class UnknownVehicleAdmin(RecordsAdmin):
    list_display = ["serial_number", "manufacturer", "controller", "vda_version", "series", "heard_at"]
    search_fields = ["serial_number", "manufacturer"]
