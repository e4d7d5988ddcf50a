from typing import Any

from axes import admin as axes_admin
from axes.models import AccessAttempt, AccessFailureLog, AccessLog
from django.apps import apps
from django.contrib import admin
from django.contrib.auth import admin as auth_admin
from django.contrib.auth.models import Group, User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils.translation import gettext as _
from unfold import forms
from unfold.admin import ModelAdmin

from wes_site.core.locks import writing
from wes_site.core.models import Pulse, Site, Token
from wes_site.core.operations import RecordsAdmin, ServiceAdmin
from wes_site.core.services import change_site, issue_token

# django-q2's screens let a user schedule any Python function.
admin.site.unregister(
    [model for model in apps.get_app_config("django_q").get_models() if admin.site.is_registered(model)]
)
admin.site.unregister([User, Group, AccessAttempt, AccessFailureLog, AccessLog])


@admin.register(User)
class UserAdmin(auth_admin.UserAdmin, ModelAdmin):
    form = forms.UserChangeForm
    add_form = forms.UserCreationForm
    change_password_form = forms.AdminPasswordChangeForm


@admin.register(Group)
class GroupAdmin(auth_admin.GroupAdmin, ModelAdmin):
    pass


@admin.register(AccessAttempt)
class FailedLoginAdmin(axes_admin.AccessAttemptAdmin, ModelAdmin):
    """Deleting a row lifts that lockout."""


@admin.register(Site)
class SiteAdmin(ServiceAdmin):
    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        with writing():
            Site.objects.get_or_create(id=1)
        return redirect("admin:core_site_change", 1)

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
