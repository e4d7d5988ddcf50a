from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import path, reverse
from django.utils.translation import gettext_lazy as _
from unfold.widgets import UnfoldAdminFileFieldWidget

from outbound.automatic import appsettings
from outbound.automatic.models import AutomaticOutbound, Shipment
from outbound.automatic.services import schedule
from wes_core.adminkit import OneRowAdmin, RecordsAdmin, link_to
from wes_core.errors import Refusal

UPLOAD = _("Load an appsettings.json")
# The file replaces the exit rules too.
UPLOAD_NEEDS = ["outbound.change_automaticoutbound", "dispatch.change_exitrule"]


class UploadForm(forms.Form):
    file = forms.FileField(label=_("File"), widget=UnfoldAdminFileFieldWidget)


@admin.register(AutomaticOutbound)
class AutomaticOutboundAdmin(OneRowAdmin):
    fields = ["enabled", "interval_s", "checked_at"]
    readonly_fields = ["checked_at"]

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        schedule.configure(**form.cleaned_data)

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], **kwargs: Any) -> HttpResponse:
        response: Any = super().render_change_form(request, context, **kwargs)
        if request.user.has_perms(UPLOAD_NEEDS):
            response.context_data["operations"] = [(UPLOAD, reverse("admin:outbound_appsettings"))]
        return response

    def get_urls(self) -> list[Any]:
        upload = path("upload/", self.admin_site.admin_view(self.upload_view), name="outbound_appsettings")
        return [upload, *super().get_urls()]

    def upload_view(self, request: HttpRequest) -> HttpResponse:
        if not request.user.has_perms(UPLOAD_NEEDS):
            raise PermissionDenied
        back = reverse("admin:outbound_automaticoutbound_change", args=[1])
        form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
        if form.is_valid():
            try:
                self._load(request, form.cleaned_data["file"].read(appsettings.LARGEST_BYTES + 1))
            except Refusal as refusal:
                form.add_error(None, forms.ValidationError(refusal.detail.splitlines()))
            else:
                return redirect(back)
        page = {"title": UPLOAD, "opts": self.opts, "form": form, "back": back}
        return TemplateResponse(request, "admin/outbound/upload.html", self.admin_site.each_context(request) | page)

    def _load(self, request: HttpRequest, content: bytes) -> None:
        section, ignored = appsettings.read_section(content)
        schedule.load_section(section)
        self.log_change(request, self.get_object(request, "1"), UPLOAD)
        state = _("Automatic outbound is on.") if section["Enable"] else _("Automatic outbound is off.")
        told = {"count": len(section.get("TargetAddresses", ())), "state": state}
        messages.success(request, _("The file is loaded. Exit rules in it: %(count)d. %(state)s") % told)
        if ignored:
            names = {"names": ", ".join(ignored[:10])}
            messages.warning(request, _("These fields of AutoOutboundTask were ignored: %(names)s.") % names)


@admin.register(Shipment)
class ShipmentAdmin(RecordsAdmin):
    list_display = fields = ["container", "exit", "task", "created_at"]
    list_filter = ["exit"]
    search_fields = ["container__code", "exit"]
    ordering = ["-task_id"]

    @admin.display(description=_("task"))
    def task(self, shipment: Shipment) -> str:
        return link_to("dispatch_task", shipment.task_id)
