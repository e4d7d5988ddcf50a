from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _
from unfold.widgets import UnfoldAdminPasswordWidget, UnfoldBooleanSwitchWidget

from polling.models import PollingConfig, PollingSettings
from polling.rules.checks import Check
from polling.services import setup
from wes_core.adminkit import ConnectionAdmin, OneRowAdmin, ServiceAdmin

INTERVALS = [check.interval_field for check in Check]


@admin.register(PollingConfig)
class PollingConfigAdmin(ServiceAdmin):
    list_display = ["name", "carrier", "priority", *INTERVALS]
    list_filter = ["carrier", "requires_realname", "stops_device_cards"]
    search_fields = ["name", "carrier"]
    ordering = ["-priority", "name"]
    fieldsets = [
        (None, {"fields": ["name", "carrier", "priority"]}),
        (_("Intervals"), {"fields": INTERVALS, "description": _("A check is on only if its interval is above 0.")}),
        (_("Stopping"), {"fields": ["requires_realname", "stops_device_cards", "protect_period_s"]}),
    ]

    def save_model(self, request: HttpRequest, obj: PollingConfig, form: Any, change: bool) -> None:
        setup.save_configs([obj])

    def delete_model(self, request: HttpRequest, obj: PollingConfig) -> None:
        setup.delete_configs(PollingConfig.objects.filter(pk=obj.pk))

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[PollingConfig]) -> None:
        setup.delete_configs(queryset)


class SettingsForm(forms.ModelForm):
    new_token = forms.CharField(
        label=_("New token"),
        required=False,
        widget=UnfoldAdminPasswordWidget(attrs={"autocomplete": "new-password"}),
        help_text=_("Sent as a bearer token, and never shown. Left empty, it stays until the gateway's host changes."),
    )
    forget_credentials = forms.BooleanField(
        label=_("Forget the credentials"), required=False, widget=UnfoldBooleanSwitchWidget
    )


@admin.register(PollingSettings)
class PollingSettingsAdmin(OneRowAdmin, ConnectionAdmin):
    address_name = "gateway_url"
    form = SettingsForm
    readonly_fields = ["has_credentials"]
    tuning = ["timeout_s", "max_concurrency", "detail_logging"]

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        secrets = ["new_token", "forget_credentials"] if self.has_change_permission(request) else []
        return [self.address_field(request, obj), "has_credentials", *secrets, *self.tuning]

    def save_model(self, request: HttpRequest, obj: PollingSettings, form: Any, change: bool) -> None:
        typed = form.cleaned_data
        token = typed["new_token"] or ("" if typed["forget_credentials"] else None)
        setup.change_settings(typed.get("gateway_url"), token, **{name: typed[name] for name in self.tuning})

    @admin.display(description=_("credentials"))
    def has_credentials(self, settings: PollingSettings) -> str:
        return str(_("Stored") if settings.credentials else _("None"))
