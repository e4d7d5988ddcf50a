from collections.abc import Iterable
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from dispatch.models import Device
from outbound.orders.models import UNFINISHED_ORDER, Order
from warehouse.models import Kind, Location
from warehouse.site import Site
from wes_core.api.serializers import validated
from wes_core.errors import BadInput
from wes_site.forecast.serializers import MOST_VEHICLES, WhatIfInput


def _several(label: Any) -> forms.MultipleChoiceField:
    return forms.MultipleChoiceField(label=label, required=False)


class WhatIfForm(forms.Form):
    vehicles = forms.IntegerField(label=_("Vehicles"), required=False, min_value=0, max_value=MOST_VEHICLES)
    policy = forms.ChoiceField(
        label=_("Policy"), required=False, choices=[("", "–"), *((name, name) for name in Site.Policy.values)]
    )
    without_devices, with_devices = _several(_("Devices down")), _several(_("Devices back at work"))
    open_stations, close_stations = _several(_("Stations opened")), _several(_("Stations closed"))
    hold_groups, hurry_groups = _several(_("Groups held")), _several(_("Groups hurried"))

    def __init__(self, data: Any, initial: dict[str, Any]) -> None:
        super().__init__(data, initial=initial)
        orders = Order.objects.filter(status__in=UNFINISHED_ORDER)
        self._offer("devices", Device.objects.values_list("code", flat=True))
        self._offer("stations", Location.objects.filter(kind=Kind.STATION).values_list("code", flat=True))
        self._offer("groups", orders.values_list("group", flat=True).distinct())

    def _offer(self, things: str, codes: Iterable[str | None]) -> None:
        choices = [(code, code) for code in sorted(filter(None, codes))]
        for name, field in self.fields.items():
            if name.endswith(things) and isinstance(field, forms.ChoiceField):
                field.choices = choices

    def clean(self) -> dict[str, Any]:
        given = {name: value for name, value in self.cleaned_data.items() if value not in (None, "")}
        try:
            return dict(validated(WhatIfInput(), given))
        except BadInput as refusal:
            raise forms.ValidationError([fault.cause for fault in refusal.faults]) from None


def describe(what_if: dict[str, Any]) -> list[str]:
    told = {name: ", ".join(value) if isinstance(value, list) else value for name, value in what_if.items()}
    return [f"{field.label}: {told[name]}" for name, field in WhatIfForm.base_fields.items() if name in told]
