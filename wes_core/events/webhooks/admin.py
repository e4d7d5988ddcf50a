from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Count, OuterRef, Subquery
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _
from unfold.decorators import display
from unfold.widgets import UnfoldAdminTextInputWidget

from wes_core.adminkit import ConnectionAdmin, HistoryAdmin, Operation, RecordsAdmin
from wes_core.events.webhooks.credentials import secret_form_field
from wes_core.events.webhooks.models import (
    DeliveryStatus,
    SenderLease,
    Subscription,
    WebhookDelivery,
    validate_event_type,
)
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
        Subscription, "secret", _("The whsec_ key that the receiver checks. It is never shown. Left empty, it stays.")
    )

    def clean_new_secret(self) -> str:
        if not (secret := self.cleaned_data["new_secret"] or self.instance.secret):
            raise forms.ValidationError(_("A new webhook needs a secret."))
        return secret

    def clean_types(self) -> list[str]:
        """A model form skips an empty value where the field has a default."""
        self.instance.types = self.cleaned_data["types"]
        return self.instance.types


@admin.register(Subscription)
class SubscriptionAdmin(ConnectionAdmin):
    form = SubscriptionForm
    list_display = ["__str__", "wanted", "enabled", "pending", "failed"]
    list_filter = ["enabled"]
    search_fields = ["url", "types"]
    operations = [
        Operation(
            "resend",
            _("Resend what is undelivered"),
            lambda subscription, by: deliveries.resend(subscription.deliveries.undelivered()),
            applies=lambda subscription: subscription.deliveries.undelivered().exists(),
            hint=_("All that has failed or waits for a retry is sent now."),
        ),
        Operation(
            "discard",
            _("Discard what has failed"),
            lambda subscription, by: deliveries.discard(subscription.deliveries.all()),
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
            return [self.address_field(request, obj), "wanted", "enabled"]
        return [self.address_field(request, obj), "new_secret", "types", "enabled"]

    def save_model(self, request: HttpRequest, obj: Subscription, form: Any, change: bool) -> None:
        obj.secret = form.cleaned_data["new_secret"]
        subscriptions.save(obj)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Deliveries go with their webhook. There are too many to list."""
        told = _("%(url)s, with %(count)d undelivered events")
        return [told % {"url": one, "count": one.deliveries.undelivered().count()} for one in objs], {}, set(), []

    def delete_model(self, request: HttpRequest, obj: Subscription) -> None:
        subscriptions.remove(obj.pk)

    def delete_queryset(self, request: HttpRequest, queryset: Any) -> None:
        for subscription in queryset:
            subscriptions.remove(subscription.pk)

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
            lambda delivery, by: deliveries.resend(WebhookDelivery.objects.filter(pk=delivery.pk)),
            hint=_("It keeps its webhook-id, so a receiver that already has it can tell."),
        ),
        Operation(
            "discard",
            _("Discard"),
            lambda delivery, by: deliveries.discard(WebhookDelivery.objects.filter(pk=delivery.pk)),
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
