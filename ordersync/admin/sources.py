from datetime import datetime
from typing import Any

from django.contrib import admin, messages
from django.contrib.admin.utils import quote
from django.db.models import Count, OuterRef, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils import timezone
from django.utils.formats import localize
from django.utils.html import format_html
from django.utils.http import urlencode
from django.utils.translation import gettext_lazy as _

from ordersync.admin import secrets
from ordersync.admin.forms import SourceForm, SpanForm
from ordersync.models import OrderSource, Part, SetAsideOrder
from ordersync.presets import PRESETS
from ordersync.rules import slicing
from ordersync.rules.slicing import Outcome, Span
from ordersync.services import preview, sources, sync
from warehouse.site import current_site
from wes_core import clock
from wes_core.adminkit import ConnectionAdmin, Operation
from wes_core.adminkit.operations import OperationResult
from wes_core.adminkit.preconditions import Precondition, Preconditions, depends_on, of_status

OUTCOMES = {
    Outcome.FIRST_RUN: _("The first slice has started."),
    Outcome.RUNNING: _("Work is in progress, so nothing was started."),
    Outcome.RERUN: _("The parts that failed run again."),
    Outcome.NEXT_PERIOD: _("The next slice has started."),
    Outcome.UP_TO_DATE: _("It is up to date: the next slice is not due yet."),
}
SCHEDULE = ["start_at", ("slice_s", "parts", "every_s"), ("lag_s", "overlap_s", "alarm_after_s")]
REQUEST = [
    "method",
    "request_template",
    ("from_param", "to_param"),
    ("time_format", "timezone"),
    ("paging", "page_param", "first_page"),
]
REPLY = [
    ("orders_path", "error_path"),
    ("next_path", "more_path", "total_path"),
    ("order_id_path", "updated_at_path", "updated_at_format"),
    ("canceled_path", "hold_path", "shipped_path"),
    ("priority_path", "end_point_path"),
    ("due_at_path", "release_at_path", "group_path"),
    ("on_short_path", "attributes_path"),
    ("lines_path", "row_per_line"),
    ("sku_path", "batch_path"),
    ("qty_path", "shipped_qty_path"),
    ("line_ref_path", "line_attributes_path"),
]


def _local(time: datetime) -> str:
    return str(localize(timezone.localtime(time)))


@depends_on(OrderSource, "enable")
def _what_enabling_releases(source: OrderSource) -> Preconditions:
    start = preview.resumes_at(source)
    return of_status(source) | {"start": Precondition(_("start"), _local(start), start)}


@admin.register(OrderSource)
class OrderSourceAdmin(ConnectionAdmin):
    form = SourceForm
    compressed_fields = False
    list_display = ["code", "is_enabled", "synced", "lag", "related"]
    list_filter = ["enabled", "paging"]
    search_fields = ["code", "url", "id_prefix"]
    list_before_template = "admin/ordersync/live.html"
    change_form_before_template = "admin/ordersync/source.html"
    readonly_fields = ["standing", "lag", "related"]
    goes_with_it = _("Its slices, versions and orders set aside. The orders taken from it stay, and so do their holds.")
    operations = [
        Operation(
            "test",
            _("Test"),
            lambda source, by, **span: preview.first_page(source, Span(**span)),
            form=SpanForm,
            is_test=True,
        ),
        Operation(
            "enable",
            _("Enable"),
            lambda source, by: sources.set_enabled(source.code, True, by),
            applies=lambda source: not source.enabled,
        ),
        Operation(
            "trigger",
            _("Trigger"),
            lambda source, by: sync.trigger(source.code, by),
            applies=lambda source: source.enabled,
            hint=_("Starts the next slice, or the parts that failed."),
        ),
        Operation(
            "end-pause",
            _("End the pause"),
            lambda source, by: sources.end_pause(source.code),
            applies=lambda source: source.is_quiet(clock.now()),
            hint=_("The source is called again at once, although it asked for a pause."),
        ),
        Operation(
            "reread",
            _("Read a span again"),
            lambda source, by, **span: sync.reread(source.code, by, **span),
            applies=lambda source: source.enabled,
            hint=_("Orders already taken stay as they are. Any other in the span is released to the floor."),
            form=SpanForm,
        ),
        Operation(
            "disable",
            _("Disable"),
            lambda source, by: sources.set_enabled(source.code, False, by),
            applies=lambda source: source.enabled,
            hint=_("Reading stops. When you enable it again, it goes on from where it stands."),
        ),
    ]

    def get_queryset(self, request: HttpRequest) -> Any:
        waiting = (
            SetAsideOrder.objects.open().filter(source=OuterRef("pk")).values("source").annotate(number=Count("*"))
        )
        failing = Part.objects.failing().filter(slice__source=OuterRef("pk")).order_by("-error").values("error")[:1]
        facts = {"set_aside_now": Subquery(waiting.values("number")), "error": Subquery(failing)}
        return super().get_queryset(request).annotate(**facts)

    def changeform_view(
        self, request: Any, object_id: str | None = None, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        context = {"presets": PRESETS, "preset": PRESETS.get(request.GET.get("preset", ""))}
        ticket = secrets.carry_over(request) if request.method == "POST" else ""
        response = super().changeform_view(
            request, object_id, form_url, (extra_context or {}) | context | {"secret_ticket": ticket}
        )
        if ticket and not isinstance(response, TemplateResponse):
            secrets.forget(request)
        return response

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        secret = ["new_auth_value"] if not obj or self.has_change_permission(request) else []
        forget = ["no_auth"] if secret and obj and obj.auth_value else []
        return [
            *([(None, {"fields": ["standing", ("lag", "related")]})] if obj else []),
            (
                _("Source"),
                {
                    "fields": [
                        ("code", "id_prefix"),
                        self.address_field(request, obj),
                        ("auth_header", *secret),
                        *forget,
                    ]
                },
            ),
            (_("Slices"), {"fields": SCHEDULE}),
            (_("Request"), {"fields": REQUEST}),
            (_("Where each field is in the reply (JMESPath)"), {"fields": REPLY}),
        ]

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        initial = {"start_at": clock.now().replace(second=0, microsecond=0), "slice_s": 60, "parts": 1}
        if not (preset := PRESETS.get(request.GET.get("preset", ""))):
            return initial
        return initial | preset.settings | ({"timezone": current_site().timezone} if preset.is_in_local_time else {})

    def save_model(self, request: HttpRequest, obj: OrderSource, form: Any, change: bool) -> None:
        entry = {field.attname: getattr(obj, field.attname) for field in obj._meta.concrete_fields if field.editable}
        sources.load([entry | {"enabled": change and obj.enabled}])

    def clear_out(self, code: str) -> None:
        sources.forget_history(code)

    def delete_model(self, request: HttpRequest, obj: OrderSource) -> None:
        sources.remove(obj)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[OrderSource]) -> None:
        for source in queryset:
            sources.remove(source)

    def response_add(self, request: HttpRequest, obj: Any, post_url_continue: Any = None) -> HttpResponse:
        messages.success(request, _("The source is saved, and is disabled. Test it, then enable it."))
        return redirect("admin:ordersync_ordersource_change", quote(obj.pk))

    def get_actions(self, request: HttpRequest) -> dict[str, Any]:
        """Enabling from the list would skip the page that shows what it releases."""
        return {name: action for name, action in super().get_actions(request).items() if name != "enable"}

    def run_operation(self, request: HttpRequest, operation: Operation, row: Any, values: dict[str, Any]) -> Any:
        answer = super().run_operation(request, operation, row, values)
        if operation.name == "trigger":
            messages.info(request, f"{row}: {OUTCOMES[answer]}")
        return answer

    def operation_page(
        self, request: HttpRequest, operation: Operation, outcome: OperationResult, back: str
    ) -> TemplateResponse:
        """Two pages show what the source answers as soon as they are opened."""
        page, source, form = super().operation_page(request, operation, outcome, back), outcome.row, outcome.form
        shown: dict[str, Any]
        if form and operation.is_test:
            first = outcome.answer if form.is_bound else preview.first_page(source, Span(**form.initial))
            if first and self.address_field(request, source) != "url":
                first.address = self.address(source)
            shown = {"preview": first}
        elif form and operation.name == "enable" and request.method == "GET":
            shown = {"standing": self.standing(source), "preview": preview.backlog(source)}
        else:
            return page
        return TemplateResponse(request, f"admin/ordersync/{operation.name}.html", (page.context_data or {}) | shown)

    @admin.display(description=_("status"), ordering="enabled")
    def is_enabled(self, source: OrderSource) -> str:
        return self._trouble(source) or str(_("enabled") if source.enabled else _("disabled"))

    @admin.display(description=_("synced until"))
    def synced(self, source: OrderSource) -> str:
        return _local(source.synced_until)

    @admin.display(description=_("status"))
    def standing(self, source: OrderSource) -> str:
        if source.enabled:
            sound = _("Enabled, on its schedule.") if source.every_s else _("Enabled. It runs when triggered.")
            return format_html('<span data-live="standing">{}</span>', self._trouble(source) or sound)
        start = preview.resumes_at(source)
        told = _(
            "Disabled. Enabling it releases every order changed since %(time)s to the floor, even one that has already "
            "been shipped some other way. Slices due now: %(due)d."
        )
        values = {"time": _local(start), "due": slicing.slices_due(source.plan, start, clock.now())}
        return format_html('<span data-live="standing">{}</span>', told % values)

    def _trouble(self, source: Any) -> str:
        now = clock.now()
        if not source.enabled:
            return ""
        if source.is_quiet(now):
            text = _("Paused: the source asked not to be called before %(time)s.") % {
                "time": _local(source.quiet_until)
            }
        elif source.error is not None:
            text = _("Failing. %(error)s") % {"error": source.error or _("It is being tried again.")}
        elif slicing.is_far_behind(source.plan, source.lag(now), source.every_s, source.alarm_after_s):
            text = str(_("Enabled, but far behind."))
        else:
            return ""
        return format_html('<span class="font-semibold text-red-600" style="white-space: normal">{}</span>', text)

    @admin.display(description=_("lag"))
    def lag(self, source: OrderSource) -> str:
        return format_html('<span data-live="lag">{}</span>', source.lag(clock.now()))

    @admin.display(description=_("see also"))
    def related(self, source: Any) -> str:
        query, link = urlencode({"source__code__exact": source.code}), '<a class="text-primary-600" href="{}?{}">{}</a>'
        aside = _("Orders set aside: %(count)d") % {"count": source.set_aside_now or 0}
        return format_html(
            f"{link} · {link}",
            *(reverse("admin:ordersync_slice_changelist"), query, _("Slices")),
            *(reverse("admin:ordersync_setasideorder_changelist"), query, aside),
        )
