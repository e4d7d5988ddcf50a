from django.contrib import admin
from django.utils.translation import gettext_lazy as _

from dispatch.fleet import pickers
from dispatch.models import SignOn
from wes_core.accounts.actors import name_of
from wes_core.adminkit import Operation, RecordsAdmin


@admin.register(SignOn)
class SignOnAdmin(RecordsAdmin):
    list_display = fields = ["device", "who", "on_break", "since"]
    list_select_related = ["device"]
    search_fields = ["device__code", "picker"]
    ordering = ["device"]
    operations = [
        Operation(
            "sign-off",
            _("Sign the picker off"),
            lambda row, by: pickers.sign_off(SignOn.objects.filter(pk=row.pk), by),
            hint=_("For a picker who has left. Orders that have not begun go to other stations."),
        )
    ]

    @admin.display(description=_("picker"))
    def who(self, row: SignOn) -> str:
        return name_of(row.picker)
