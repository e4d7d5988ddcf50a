from typing import Any

from django.contrib import admin
from django.db.models import Prefetch, QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _
from unfold.admin import TabularInline

from dispatch.models import ExitRule, ExitShare
from dispatch.tasks import exits
from wes_core.adminkit import ServiceAdmin


class ShareInline(TabularInline):
    model = ExitShare
    fields = ["exit", "weight", "tasks"]
    readonly_fields = ["tasks"]
    autocomplete_fields = ["exit"]
    ordering = ["id"]
    hide_title = True
    extra = 1


@admin.register(ExitRule)
class ExitRuleAdmin(ServiceAdmin):
    list_display = ["key", "position", "tasks_by_exit"]
    list_filter = [("shares__exit", admin.RelatedOnlyFieldListFilter)]
    search_fields = ["key", "shares__exit__code"]
    ordering = ["position", "id"]
    inlines = [ShareInline]

    def get_queryset(self, request: HttpRequest) -> QuerySet[ExitRule]:
        return ExitRule.objects.prefetch_related(Prefetch("shares", ExitShare.objects.order_by("id")))

    def save_formset(self, request: HttpRequest, form: Any, formset: Any, change: bool) -> None:
        kept = [row for row in formset.forms if row.instance.exit_id and row not in formset.deleted_forms]
        exits.set_shares(form.instance, [row.instance for row in kept])

    @admin.display(description=_("tasks by exit"))
    def tasks_by_exit(self, rule: ExitRule) -> str:
        return ", ".join(f"{share.exit_id}: {share.tasks}" for share in rule.shares.all()) or str(_("the default exit"))
