import json
from typing import Any

from django import forms
from django.utils import timezone
from django.utils.formats import localize
from django.utils.translation import gettext_lazy as _
from unfold.widgets import UnfoldAdminTextareaWidget, UnfoldBooleanWidget

from ordersync.models import OrderSource, SetAsideOrder
from ordersync.services import preview, sources
from wes_core.adminkit import OperationForm
from wes_core.api.serializers import Instant, validated
from wes_core.errors import Refusal
from wes_core.events.webhooks.credentials import secret_form_field
from wes_core.redaction import is_same_host


def _in_range(time: Any) -> None:
    try:
        validated(Instant(), time)
    except Refusal as refusal:
        raise forms.ValidationError(refusal.detail) from None


class SourceForm(forms.ModelForm):
    new_auth_value = secret_form_field(
        OrderSource, "auth_value", _("Such as: Bearer abc123. It is never shown. Left empty, it stays as it is.")
    )
    no_auth = forms.BooleanField(label=_("Forget the auth value"), required=False, widget=UnfoldBooleanWidget)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.data.get("new_auth_value"):
            self.fields["new_auth_value"].help_text = _("What you typed is kept. Leave this empty to save it.")
        if (until := self.instance.finished_until) and "start_at" in self.fields:
            told = _("Reading goes on from %(time)s, whatever this says. For earlier orders, use Read a span again.")
            self.fields["start_at"].help_text = told % {"time": localize(timezone.localtime(until))}

    def clean_start_at(self) -> Any:
        _in_range(self.cleaned_data["start_at"])
        return self.cleaned_data["start_at"]

    def clean(self) -> None:
        super().clean()
        typed, source = self.cleaned_data, self.instance
        kept = "" if typed.get("no_auth") or typed.get("new_auth_value") else source.auth_value
        # Or whoever may edit a source could read its secret by having it sent to them.
        if kept and not is_same_host(typed.get("url", source.url), source.url):
            self.add_error("new_auth_value", _("The address has another host now. Enter the auth value again."))
        elif kept and sources.moves_secret(source, typed.get("request_template", "")):
            self.add_error("new_auth_value", _("The template that holds it has changed. Enter the auth value again."))
        source.auth_value = typed.get("new_auth_value") or kept


class SpanForm(OperationForm):
    start = forms.DateTimeField(
        label=_("From"), widget=forms.TextInput, validators=[_in_range], help_text=_("In the site's time zone.")
    )
    end = forms.DateTimeField(label=_("To"), widget=forms.TextInput, validators=[_in_range])

    def __init__(self, data: Any, row: OrderSource) -> None:
        super().__init__(data, row)
        self.initial = preview.next_span(row)._asdict()


class CorrectionForm(OperationForm):
    corrected = forms.CharField(label=_("The order"), widget=UnfoldAdminTextareaWidget(attrs={"rows": 18}))

    def __init__(self, data: Any, row: SetAsideOrder) -> None:
        super().__init__(data, row)
        self.initial = {"corrected": readable(row)}


def readable(order: SetAsideOrder) -> str:
    return json.dumps(json.loads(order.row), indent=2, ensure_ascii=False).encode(errors="backslashreplace").decode()
