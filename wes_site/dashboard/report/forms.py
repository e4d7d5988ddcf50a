from datetime import date, datetime, time, timedelta
from typing import Any

from django import forms
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from wes_core import clock, ids

LONGEST = timedelta(days=3660)


def _day(label: Any) -> forms.DateField:
    return forms.DateField(label=label, widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"))


def _time(label: Any) -> forms.TimeField:
    return forms.TimeField(label=label, required=False, widget=forms.TimeInput({"type": "time", "step": 900}, "%H:%M"))


class SpanForm(forms.Form):
    """Without their times, both days count whole."""

    first_day, from_time = _day(_("First day")), _time(_("From"))
    last_day, until_time = _day(_("Last day")), _time(_("Until"))

    def clean(self) -> dict[str, Any]:
        values, zone = self.cleaned_data, timezone.get_current_timezone()
        if self.errors:
            return values
        first, last, until = values["first_day"], values["last_day"], values["until_time"]
        if first < ids.EPOCH.date() or last > today() + LONGEST or last - first > LONGEST:
            raise forms.ValidationError(_("Choose up to ten years, from 2020 on."))
        start = datetime.combine(first, values["from_time"] or time(), zone)
        if last < first or start >= (end := datetime.combine(last + timedelta(until is None), until or time(), zone)):
            raise forms.ValidationError(_("The span must end after it begins."))
        return {"start": start, "end": end}


def today() -> date:
    return timezone.localdate(clock.now())


def presets() -> list[tuple[Any, dict[str, str]]]:
    day = today()
    last_month = day.replace(day=1) - timedelta(1)
    spans = [
        (_("Today"), day, day),
        (_("Yesterday"), day - timedelta(1), day - timedelta(1)),
        (_("Last 7 days"), day - timedelta(6), day),
        (_("This month"), day.replace(day=1), day),
        (_("Last month"), last_month.replace(day=1), last_month),
    ]
    return [(label, {"first_day": str(first), "last_day": str(last)}) for label, first, last in spans]
