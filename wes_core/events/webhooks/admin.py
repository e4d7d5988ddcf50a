from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import Count, OuterRef, Subquery
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.formats import localize
from django.utils.html import format_html
from django.utils.timezone import localtime
from django.utils.translation import gettext_lazy as _
from unfold.decorators import display
from unfold.widgets import UnfoldAdminTextInputWidget

from wes_core import clock
from wes_core.adminkit import ConnectionAdmin, HistoryAdmin, Operation, RecordsAdmin
from wes_core.errors import BadInput
from wes_core.events.webhooks.credentials import secret_form_field
from wes_core.events.webhooks.models import (
    DeliveryQuerySet,
    DeliveryStatus,
    SenderLease,
    Subscription,
    WebhookDelivery,
    validate_event_type,
)
from wes_core.events.webhooks.sender import send_test
from wes_core.events.webhooks.services import deliveries, subscriptions
from wes_core.labels import EVENT_TYPES, label_of


class TypesField(forms.CharField):
    def prepare_value(self, value: Any) -> Any:
        return " ".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        names = super().clean(value).replace(",", " ").split()
        for name in names:
            validate_event_type(name)
        return names


class SubscriptionForm(forms.ModelForm):
    types = TypesField(
        label=_("Event types"),
        required=False,
        max_length=4000,
        widget=UnfoldAdminTextInputWidget,
        help_text=_("Such as: order.completed task.*. Left empty, it gets every event."),
    )
    new_secret = secret_form_field(
        Subscription,
        "secret",
        _(
            "The whsec_ key that the receiver checks. Left empty, it stays, and a new webhook gets one generated. "
            "A replaced secret signs too for 24 hours."
        ),
    )

    def clean_types(self) -> list[str]:
        """A model form skips an empty value where the field has a default."""
        try:
            subscriptions.refuse_unknown_types(self.cleaned_data["types"], self.instance.types)
        except BadInput as refusal:
            raise forms.ValidationError(refusal.detail) from None
        self.instance.types = self.cleaned_data["types"]
        return self.instance.types


@admin.register(Subscription)
class SubscriptionAdmin(ConnectionAdmin):
    form = SubscriptionForm
    list_display = ["__str__", "wanted", "standing", "pending", "failed"]
    readonly_fields = ["standing"]
    list_filter = ["enabled"]
    search_fields = ["url", "types"]
    operations = [
        Operation(
            "test",
            _("Send a test"),
            lambda subscription, by: send_test(subscription),
            hint=_("The receiver gets one signed event of the type webhook.test. Nothing is stored."),
            is_test=True,
        ),
        Operation(
            "rotate-secret",
            _("Generate a new secret"),
            lambda subscription, by: subscriptions.rotate_secret(subscription),
            hint=_("It is shown once. For 24 hours each delivery is signed with the old secret too."),
        ),
        Operation(
            "resend",
            _("Resend what is undelivered"),
            lambda subscription, by: deliveries.resend(subscription, subscription.deliveries.undelivered()),
            applies=lambda subscription: subscription.deliveries.undelivered().exists(),
            hint=_("All that has failed or waits for a retry is sent now."),
        ),
        Operation(
            "discard",
            _("Discard what has failed"),
            lambda subscription, by: deliveries.discard(subscription, subscription.deliveries.all()),
            applies=lambda subscription: subscription.deliveries.failed().exists(),
            hint=_("The receiver will not get these events, and the alarm closes."),
        ),
    ]

    def get_queryset(self, request: HttpRequest) -> Any:
        def number(status: DeliveryStatus) -> Subquery:
            rows = WebhookDelivery.objects.filter(subscription=OuterRef("pk"), status=status)
            return Subquery(rows.values("subscription").annotate(number=Count("*")).values("number"))

        counts = {status.lower(): number(status) for status in (DeliveryStatus.PENDING, DeliveryStatus.FAILED)}
        return super().get_queryset(request).annotate(**counts)

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        if obj and not self.has_change_permission(request):
            return [self.address_field(request, obj), "wanted", "standing"]
        return [*(["standing"] if obj else []), self.address_field(request, obj), "new_secret", "types", "enabled"]

    def save_model(self, request: HttpRequest, obj: Subscription, form: Any, change: bool) -> None:
        obj.secret = form.cleaned_data["new_secret"] or obj.secret or subscriptions.new_secret()
        subscriptions.save(obj)

    def response_add(self, request: HttpRequest, obj: Any, post_url_continue: Any = None) -> HttpResponse:
        if request.POST.get("new_secret", "").strip():
            return super().response_add(request, obj, post_url_continue)
        return self._secret_page(request, obj)

    def get_actions(self, request: HttpRequest) -> dict[str, Any]:
        """A new secret has a page of its own."""
        return {name: action for name, action in super().get_actions(request).items() if name != "rotate-secret"}

    def run_operation(self, request: Any, operation: Operation, row: Any, values: dict[str, Any]) -> None:
        answer = super().run_operation(request, operation, row, values)
        request.rotated = row if operation.name == "rotate-secret" else None
        if operation.is_test and answer.error:
            messages.error(request, _("The receiver did not accept the test: %(error)s.") % {"error": answer.error})
        elif operation.is_test:
            messages.success(request, _("The receiver accepted the test."))

    def operation_view(self, request: HttpRequest, object_id: str, name: str) -> HttpResponse:
        answer = super().operation_view(request, object_id, name)
        return self._secret_page(request, rotated) if (rotated := getattr(request, "rotated", None)) else answer

    def _secret_page(self, request: HttpRequest, subscription: Subscription) -> HttpResponse:
        back = reverse("admin:events_subscription_change", args=[subscription.pk])
        page = {"title": str(subscription), "opts": self.opts, "secret": subscription.secret, "back": back}
        return TemplateResponse(request, "admin/new_webhook_secret.html", self.admin_site.each_context(request) | page)

    def goes_with_it(self, subscription: Subscription) -> str:
        told = _("Its deliveries, with %(count)d undelivered events.")
        return told % {"count": subscription.deliveries.undelivered().count()}

    def delete_model(self, request: HttpRequest, obj: Subscription) -> None:
        subscriptions.remove(obj.pk)

    def delete_queryset(self, request: HttpRequest, queryset: Any) -> None:
        for subscription in queryset:
            subscriptions.remove(subscription.pk)

    @admin.display(description=_("status"), ordering="enabled")
    def standing(self, subscription: Subscription) -> str:
        error, since, until = subscription.error, subscription.failing_since, subscription.paused_until
        if not subscription.enabled:
            return str(_("disabled after %(error)s") % {"error": error} if error else _("disabled"))
        if until and until > clock.now():
            return _("overloaded, so paused until %(time)s") % {"time": localize(localtime(until))}
        if since:
            return _("failing since %(time)s: %(error)s") % {"time": localize(localtime(since)), "error": error}
        return str(_("enabled"))

    @admin.display(description=_("event types"))
    def wanted(self, subscription: Subscription) -> str:
        return " ".join(subscription.types) or str(_("all"))

    @admin.display(description=_("pending"))
    def pending(self, subscription: Subscription) -> str:
        return _counted(subscription, DeliveryStatus.PENDING)

    @admin.display(description=_("failed"))
    def failed(self, subscription: Subscription) -> str:
        return _counted(subscription, DeliveryStatus.FAILED)


def _counted(subscription: Subscription, status: DeliveryStatus) -> str:
    page, count = reverse("admin:events_webhookdelivery_changelist"), getattr(subscription, status.lower()) or 0
    link = '<a class="text-primary-600" href="{}?subscription__id__exact={}&amp;status__exact={}">{}</a>'
    return format_html(link, page, subscription.pk, status.value, count)


def _only(delivery: WebhookDelivery) -> DeliveryQuerySet:
    return WebhookDelivery.objects.filter(pk=delivery.pk)


@admin.register(WebhookDelivery)
class WebhookDeliveryAdmin(HistoryAdmin):
    list_display = ["event", "subscription", "state", "attempts", "error", "next_at", "created_at"]
    list_select_related = ["subscription"]
    list_filter = ["status", "subscription"]
    search_fields = ["body", "=message_id"]
    indexed_filters = ["status__exact", "subscription__id__exact"]
    fields = [
        ("subscription", "message_id"),
        ("status", "attempts", "error"),
        ("created_at", "next_at", "finished_at"),
        "body",
    ]
    operations = [
        Operation(
            "resend",
            _("Resend"),
            lambda delivery, by: deliveries.resend(delivery.subscription, _only(delivery)),
            hint=_("It keeps its webhook-id, so a receiver that already has it can tell."),
        ),
        Operation(
            "discard",
            _("Discard"),
            lambda delivery, by: deliveries.discard(delivery.subscription, _only(delivery)),
            applies=lambda delivery: delivery.status == DeliveryStatus.FAILED,
            hint=_("The receiver will not get this event."),
        ),
    ]

    @admin.display(description=_("event"))
    def event(self, delivery: WebhookDelivery) -> str:
        return f"{delivery.seq} {label_of(EVENT_TYPES, delivery.type)}"

    @display(
        description=_("status"),
        ordering="status",
        label=dict.fromkeys(DeliveryStatus) | {DeliveryStatus.FAILED: "danger"},
    )
    def state(self, delivery: WebhookDelivery) -> tuple[str, str]:
        return delivery.status, delivery.get_status_display()


@admin.register(SenderLease)
class SenderLeaseAdmin(RecordsAdmin):
    list_display = ["token", "until"]
    list_filter = ["until"]
    search_fields = ["token"]
