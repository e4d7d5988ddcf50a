from typing import Any

import axes.admin  # noqa: F401  # It must have registered its pages before they are replaced.
from axes.models import AccessAttempt, AccessFailureLog, AccessLog
from django.apps import apps
from django.contrib import admin
from django.contrib.auth import admin as auth_admin
from django.contrib.auth.models import Group, Permission, User
from django.db.models import Count, QuerySet
from django.forms import ModelForm
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from unfold import forms
from unfold.widgets import UnfoldAdminCheckboxSelectMultipleWidget

from wes_core.accounts.groups import DESCRIPTIONS, lowest_group
from wes_core.accounts.models import ReadyGroup
from wes_core.accounts.services import refuse_lockout
from wes_core.adminkit import Operation, RecordsAdmin, ServiceAdmin

admin.site.unregister([User, Group, AccessAttempt, AccessFailureLog, AccessLog])
# The libraries' own names would head these pages.
apps.get_app_config("auth").verbose_name = _("People and access")
apps.get_app_config("axes").verbose_name = _("Login lockouts")


class AccessAdmin(ServiceAdmin):
    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        if change:
            refuse_lockout(request.user, f"auth.change_{self.opts.model_name}")

    def formfield_for_manytomany(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.related_model is Group:
            field = db_field.formfield(
                widget=UnfoldAdminCheckboxSelectMultipleWidget, queryset=Group.objects.order_by("id")
            )
            field.label_from_instance = lambda group: DESCRIPTIONS.get(group.name, group.name)
            field.help_text = _("One group is enough to log in.")
            return field
        names = Permission.objects.values_list("id", "content_type__app_label", "content_type__model", "codename")
        field = super().formfield_for_manytomany(db_field, request, **kwargs)
        field.queryset = field.queryset.filter(id__in=[key for key, *name in names if lowest_group(*name)])
        return field


@admin.register(User)
class UserAdmin(auth_admin.UserAdmin, AccessAdmin):  # type: ignore[misc]
    form = ModelForm  # Django's own shows part of the password's hash.
    add_form = forms.UserCreationForm
    change_password_form = forms.AdminPasswordChangeForm
    list_display = ["username", "first_name", "last_name", "member_of", "is_active", "last_login"]
    list_filter = ["groups", "is_active"]
    filter_horizontal = ["user_permissions"]
    readonly_fields = ["new_password", "last_login"]
    add_fieldsets = ((None, {"fields": ["username", "password1", "password2", "groups"]}),)
    fieldsets = [
        (None, {"fields": ["username", "new_password", "groups", "is_active", "last_login"]}),
        (_("Personal info"), {"fields": ["first_name", "last_name", "email"]}),
        (_("Beyond the groups"), {"fields": ["is_superuser", "user_permissions"], "classes": ["collapse"]}),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        return User.objects.prefetch_related("groups")

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        obj.is_staff = True
        obj.save()

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return obj != request.user and super().has_delete_permission(request, obj)

    @admin.display(description=_("password"))
    def new_password(self, user: User) -> str:
        page = reverse("admin:auth_user_password_change", args=[user.pk])
        return format_html('<a class="text-primary-600" href="{}">{}</a>', page, _("Set a new password"))

    @admin.display(description=_("groups"))
    def member_of(self, user: User) -> str:
        return gettext("Superuser") if user.is_superuser else ", ".join(group.name for group in user.groups.all())


@admin.register(Group)
class GroupAdmin(auth_admin.GroupAdmin, AccessAdmin):  # type: ignore[misc]
    list_display = ["name", "purpose", "members"]
    ordering = ["id"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Group]:
        return Group.objects.annotate(members=Count("user")).order_by("id")

    def has_delete_permission(self, request: Any, obj: Any = None) -> bool:
        is_own = obj and not request.user.is_superuser and request.user.groups.contains(obj)
        return not is_own and super().has_delete_permission(request, obj)

    @admin.display(description=_("made for"))
    def purpose(self, group: Group) -> Any:
        return DESCRIPTIONS.get(group.name)

    @admin.display(description=_("members"), ordering="members")
    def members(self, group: Any) -> int:
        return int(group.members)


@admin.register(ReadyGroup)
class ReadyGroupAdmin(RecordsAdmin):
    list_display = fields = ["name", "group"]
    list_select_related = ["group"]
    search_fields = ["name"]


@admin.register(AccessAttempt)
class FailedLoginAdmin(RecordsAdmin):
    # Not what was posted: a password typed into the wrong box would be in it.
    list_display = fields = ["username", "ip_address", "failures_since_start", "attempt_time"]
    search_fields = ["username", "ip_address"]
    ordering = ["-attempt_time"]
    operations = [
        Operation(
            "lift",
            _("Lift the lockout"),
            lambda attempt, by: AccessAttempt.objects.filter(
                username=attempt.username, ip_address=attempt.ip_address
            ).delete(),
            hint=_("This person can try to log in again at once."),
        )
    ]

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.has_perm("axes.delete_accessattempt")
