from typing import Any

from django.apps import apps
from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.utils.translation import gettext_lazy as _

from wes_site.core.models import Pulse, Site, Token
from wes_site.core.operations import OneRowAdmin, RecordsAdmin, ServiceAdmin
from wes_site.core.people import admin as people_admin  # noqa: F401  # Registers its pages.
from wes_site.core.services import change_site, issue_token

# django-q2's screens let a user schedule any Python function.
admin.site.unregister(
    [model for model in apps.get_app_config("django_q").get_models() if admin.site.is_registered(model)]
)

SITE_SECTIONS = {
    _("Devices"): ["offline_after_s", "min_battery"],
    _("Commands and steps"): ["ack_timeout_ms", "ack_retries", "step_timeout_s", "sweep_interval_s", "retry_limit"],
}


@admin.register(Site)
class SiteAdmin(OneRowAdmin):
    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        placed = {name for names in SITE_SECTIONS.values() for name in names}
        general = [name for name in self.get_fields(request, obj) if name not in placed]
        return [(title, {"fields": names}) for title, names in [(None, general), *SITE_SECTIONS.items()]]

    def save_model(self, request: HttpRequest, obj: Site, form: Any, change: bool) -> None:
        change_site(**form.cleaned_data)


@admin.register(Token)
class TokenAdmin(ServiceAdmin):
    """Deleting a token revokes it."""

    list_display = ["name", "role", "created_at"]
    list_filter = ["role"]
    search_fields = ["name"]

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        obj.secret = issue_token(obj)

    def response_add(self, request: HttpRequest, obj: Any, post_url_continue: Any = None) -> HttpResponse:
        page = {"title": _("The token of %(name)s") % {"name": obj.name}, "opts": self.opts, "secret": obj.secret}
        return TemplateResponse(request, "admin/new_token.html", self.admin_site.each_context(request) | page)


@admin.register(Pulse)
class PulseAdmin(RecordsAdmin):
    list_display = ["name", "at"]
    search_fields = ["name"]
