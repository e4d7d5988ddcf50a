from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _
from unfold.widgets import UnfoldAdminPasswordWidget, UnfoldBooleanSwitchWidget

from polling import labels
from polling.models import IotCard, PollingConfig, PollingSettings
from polling.models.cards import validate_iccid
from polling.rules.checks import Check
from polling.services import setup
from polling.services.calls import Answer
from polling.services.probe import probe
from wes_core.adminkit import ConnectionAdmin, OneRowAdmin, Operation, OperationForm, ServiceAdmin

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


def _some_card() -> str | None:
    return IotCard.objects.filter(polling_enabled=True).values_list("iccid", flat=True).first()


class ProbeForm(OperationForm):
    iccid = forms.CharField(
        label="ICCID", initial=_some_card, validators=[validate_iccid], help_text=_("A card that the carrier knows.")
    )


def _outcome(check: Check, answer: Answer) -> str:
    if answer.error:
        return _("%(check)s failed: %(result)s.") % {"check": labels.CHECKS[check], "result": answer.error}
    readings = {
        Check.CARD_STATUS: labels.STATUSES.get(answer.value),
        Check.REALNAME: _("Yes") if answer.value else _("No"),
        Check.CARDDATA: f"{answer.value:.10g} MB",
    }
    return _("%(check)s gave %(result)s.") % {"check": labels.CHECKS[check], "result": readings[check]}


@admin.register(PollingSettings)
class PollingSettingsAdmin(OneRowAdmin, ConnectionAdmin):
    address_name = "gateway_url"
    form = SettingsForm
    readonly_fields = ["has_credentials"]
    tuning = ["timeout_s", "max_concurrency", "detail_logging"]
    operations = [
        Operation(
            "test",
            _("Test"),
            lambda settings, by, iccid: probe(settings, iccid),
            applies=lambda settings: settings.gateway_url,
            hint=_(
                "Asks the saved gateway about one card, and changes nothing. HTTP 404 means a wrong path or an unknown "
                "card, 301 to 308 an address that redirects, and 401 or 403 a wrong token."
            ),
            form=ProbeForm,
            is_test=True,
        )
    ]

    def run_operation(self, request: HttpRequest, operation: Operation, row: Any, values: dict[str, Any]) -> None:
        for check, answer in super().run_operation(request, operation, row, values).items():
            messages.add_message(request, messages.ERROR if answer.error else messages.SUCCESS, _outcome(check, answer))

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
