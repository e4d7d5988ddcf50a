"""A fix as a page. The shift pages show its form in a dialog."""

from django import forms
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.text import capfirst

from wes_core.adminkit import actor
from wes_core.adminkit.operations import attempt
from wes_site.dashboard.access import shift_page
from wes_site.dashboard.waiting.fixes.remedies import REMEDIES
from wes_site.forecast import services as forecasts


@shift_page
def fix(request: HttpRequest, action: str) -> HttpResponse:
    if not (remedy := REMEDIES.get(action)):
        raise Http404
    if not request.user.has_perm(remedy.permission):
        raise PermissionDenied
    outcome = attempt(
        request,
        remedy.operation,
        find=lambda: remedy.admin.get_object(request, request.GET.get("key", "")),
        run=lambda row, values: remedy.operation.run(row, actor(request), **values),
    )
    if outcome.is_done and remedy.model == "outbound.ordergroup":
        forecasts.renew()  # The cut-off board shows what came of it.
    if outcome.form:
        _use_plain_widgets(outcome.form)
    kind = capfirst(remedy.admin.opts.verbose_name)
    return render(request, "waiting/fix.html", {"remedy": remedy, "kind": kind} | outcome._asdict())


def _use_plain_widgets(form: forms.Form) -> None:
    """The admin theme's markup needs its style sheet and icon font, which the shift pages do not load."""
    for field in form.fields.values():
        plain = next(kind for kind in type(field.widget).__mro__ if kind.__module__ == forms.Widget.__module__)
        for name in ("template_name", "option_template_name"):
            if hasattr(plain, name):
                setattr(field.widget, name, getattr(plain, name))
