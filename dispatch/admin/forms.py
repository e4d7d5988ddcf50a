"""The forms in which a person steers a task, or says what really happened."""

from typing import Any

from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from dispatch.models import CARRYING, Step, Task
from dispatch.tasks import settlement
from wes_core import limits
from wes_core.adminkit import OperationForm


class PriorityForm(OperationForm):
    priority = forms.IntegerField(
        label=_("Priority"),
        min_value=0,
        max_value=limits.PRIORITY,
        help_text=_("From 0 to 999. The highest goes first."),
    )

    def __init__(self, data: Any, row: Any) -> None:
        super().__init__(data, row)
        self.initial["priority"] = getattr(row, "priority", None)


def describe(step: Step) -> str:
    if step.action in CARRYING:
        what = f"{step.start_point_id or '–'} → {step.end_point_id or '–'}"
    else:
        what = f"{step.qty} × {step.sku}" if step.qty else step.sku
    values = {"seq_no": step.seq_no, "action": step.get_action_display(), "code": step.container_id, "what": what}
    return gettext("Step %(seq_no)d: %(action)s %(code)s, %(what)s") % values


def _instead_of_field() -> forms.CharField:
    return forms.CharField(
        label=_("In place of"),
        required=False,
        help_text=_("Only for a full location with several places: the container that is not there."),
    )


class LocateForm(OperationForm):
    location = forms.CharField(label=_("It stands at"))
    instead_of = _instead_of_field()


class SettleForm(OperationForm):
    outcome = forms.ChoiceField(label=_("What happened"))
    qty = forms.IntegerField(
        label=_("Quantity picked or counted"), required=False, min_value=0, max_value=limits.QUANTITY
    )
    location = forms.CharField(label=_("Other location"), required=False)
    instead_of = _instead_of_field()

    def __init__(self, data: Any, row: Task) -> None:
        super().__init__(data, row)
        if step := settlement.unsettled_step(row.id):
            outcome: Any = self.fields["outcome"]
            outcome.choices, outcome.help_text = {"": "–"} | _outcomes(step), describe(step)
            self.start_point = step.start_point_id
            if step.action in CARRYING:
                del self.fields["qty"]

    def clean(self) -> dict[str, Any]:
        typed, outcome = self.cleaned_data, self.cleaned_data.get("outcome")
        if typed.get("location") and outcome != "elsewhere":
            raise forms.ValidationError(gettext("Name a location only if the container is at another one."))
        if outcome == "elsewhere" and not typed.get("location"):
            raise forms.ValidationError(gettext("Say where the container is: name its location."))
        return {
            "done": outcome == "done",
            "qty": typed.get("qty"),
            "location": self.start_point if outcome == "untouched" else typed.get("location", ""),
            "on_device": outcome == "on_device",
            "lost": outcome == "lost",
            "instead_of": typed.get("instead_of", ""),
        }


def _outcomes(step: Step) -> dict[str, str]:
    device = step.container.device_code or step.device_id
    names = {"code": step.container_id, "device": device, "start": step.start_point_id, "end": step.end_point_id}
    if step.action in CARRYING:
        offered = {
            "done": step.end_point_id and gettext("%(code)s has arrived at %(end)s"),
            "untouched": step.start_point_id and gettext("%(code)s is still at %(start)s"),
            "on_device": device and gettext("%(code)s is on %(device)s"),
        }
    else:
        offered = {"done": gettext("It was done"), "not_done": gettext("Nothing was done: send it again")}
    offered["elsewhere"] = gettext("%(code)s is at another location")
    offered["lost"] = None if step.container.is_lost else gettext("Nobody knows where %(code)s is")
    return {outcome: text % names for outcome, text in offered.items() if text}
