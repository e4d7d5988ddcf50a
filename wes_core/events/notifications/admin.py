from typing import Any

from django import forms
from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse
from django.utils import translation
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from unfold.widgets import UnfoldAdminCheckboxSelectMultipleWidget

from wes_core.adminkit import Operation, ServiceAdmin
from wes_core.events.notifications import sender, services
from wes_core.events.notifications.models import NotificationChannel
from wes_core.events.webhooks.credentials import secret_form_field
from wes_core.labels import ALARM_KINDS, label_of


class ChannelForm(forms.ModelForm):
    new_secret_url = secret_form_field(
        NotificationChannel,
        "secret_url",
        _(
            "Such as mailtos://user:password@mail.example.com?to=lead@example.com, or a chat's webhook address. "
            "It is never shown again. Left empty, it stays."
        ),
    )
    kinds = forms.MultipleChoiceField(
        label=_("Kinds of alarm"),
        required=False,
        choices=lambda: sorted(ALARM_KINDS.items(), key=lambda pair: str(pair[1])),
        widget=UnfoldAdminCheckboxSelectMultipleWidget,
        help_text=_("With none ticked, it gets every kind."),
    )

    def clean_new_secret_url(self) -> str:
        if not (address := self.cleaned_data["new_secret_url"]) and "code" in self.fields:
            raise forms.ValidationError(self.fields["new_secret_url"].error_messages["required"])
        return str(address)


def _send_test(channel: NotificationChannel, by: str) -> str:
    with translation.override(channel.language):
        words = gettext("Berthline: a test"), gettext("Alarms that nobody has acknowledged will arrive here.")
    return sender.send(channel.secret_url, *words)


@admin.register(NotificationChannel)
class ChannelAdmin(ServiceAdmin):
    form = ChannelForm
    list_display = ["code", "service", "wanted", "after_s", "standing"]
    readonly_fields = ["service", "standing"]
    list_filter = ["enabled"]
    search_fields = ["code"]
    operations = [
        Operation(
            "test",
            _("Send a test"),
            _send_test,
            applies=lambda channel: channel.secret_url,
            hint=_("One message is sent now. Nothing is stored."),
            is_test=True,
        )
    ]

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        state, timing = ["service", "standing"] if obj else [], ["after_s", "every_s", "language", "enabled"]
        if obj and not self.has_change_permission(request):
            return ["code", *state, *timing, "wanted"]
        return ["code", *state, "new_secret_url", *timing, "kinds"]

    def changeform_view(self, request: Any, *args: Any, **kwargs: Any) -> HttpResponse:
        sender.service_of(request.POST.get("new_secret_url", ""))  # Loads apprise before the write lock is taken.
        return super().changeform_view(request, *args, **kwargs)

    def save_model(self, request: HttpRequest, obj: NotificationChannel, form: Any, change: bool) -> None:
        obj.kinds = form.cleaned_data["kinds"]
        services.save(obj, form.cleaned_data["new_secret_url"])

    def run_operation(self, request: Any, operation: Operation, row: Any, values: dict[str, Any]) -> None:
        if error := super().run_operation(request, operation, row, values):
            messages.error(request, _("The test was not sent: %(error)s") % {"error": error})
        else:
            messages.success(request, _("The test was sent."))

    def delete_model(self, request: HttpRequest, obj: NotificationChannel) -> None:
        services.remove(obj.code)

    def delete_queryset(self, request: HttpRequest, queryset: Any) -> None:
        for channel in queryset:
            services.remove(channel.code)

    @admin.display(description=_("status"), ordering="enabled")
    def standing(self, channel: NotificationChannel) -> str:
        if not channel.enabled:
            return gettext("disabled")
        if not channel.secret_url:
            return gettext("has no address, so nothing is sent")
        return gettext("failing: %(error)s") % {"error": channel.error} if channel.error else gettext("enabled")

    @admin.display(description=_("kinds of alarm"))
    def wanted(self, channel: NotificationChannel) -> str:
        return ", ".join(label_of(ALARM_KINDS, kind) for kind in channel.kinds) or gettext("all")
