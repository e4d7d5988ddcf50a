"""A fix as a page. The shift pages show its form in a dialog."""

from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.text import capfirst

from wes_core.adminkit import actor
from wes_core.audit import log
from wes_core.audit.changes import entered_in
from wes_core.db.locks import writing
from wes_core.errors import Refusal
from wes_site.dashboard.access import shift_page
from wes_site.dashboard.waiting.fixes.remedies import REMEDIES, Remedy


@shift_page
def fix(request: HttpRequest, action: str) -> HttpResponse:
    if not (remedy := REMEDIES.get(action)):
        raise Http404
    if not request.user.has_perm(remedy.permission):
        raise PermissionDenied
    if request.method == "POST":
        with writing():  # Of two people who press at once, the second learns that it is done.
            state = _attempt(request, remedy, request.POST)
    else:
        state = _attempt(request, remedy, None)
    return render(request, "waiting/fix.html", {"remedy": remedy} | state)


def _attempt(request: HttpRequest, remedy: Remedy, data: Any) -> dict[str, Any]:
    operation, row = remedy.operation, remedy.admin.get_object(request, request.GET.get("key", ""))
    if row is None or not operation.applies(row):
        return {}
    form, is_done = operation.form(data, row), False
    if form.is_valid():
        try:
            with log.action(actor(request), operation.label, row, entered_in(form)):
                operation.run(row, actor(request), **form.cleaned_data)
            is_done = True
        except Refusal as refusal:
            form.add_error(None, refusal.detail)
    return {"form": form, "row": row, "kind": capfirst(row._meta.verbose_name), "is_done": is_done}
