from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from unfold.widgets import UnfoldAdminTextInputWidget, UnfoldBooleanWidget

from warehouse.models import Location, Path
from warehouse.services.floor import layout
from wes_core import clock
from wes_core.adminkit import actor
from wes_core.errors import Refusal
from wes_core.files import parse_json
from wes_site.setup.access import WRITE, may, may_view, require
from wes_site.setup.lif.drawing import draw
from wes_site.setup.lif.exporting import LifExport
from wes_site.setup.lif.importing import LifImport, site_load_set
from wes_site.setup.views.exports import dated
from wes_site.setup.views.pages import admin_page, uploaded


class OptionsForm(forms.Form):
    load_set = forms.CharField(
        label=_("Load set"),
        help_text=_("The load set that every container of the site belongs to."),
        required=False,
        widget=UnfoldAdminTextInputWidget,
    )
    replacing = forms.BooleanField(
        label=_("The file is the whole layout: remove all paths and unused locations that it leaves out"),
        required=False,
        widget=UnfoldBooleanWidget,
    )


def layout_file(request: HttpRequest) -> HttpResponse:
    require(may_view(request.user, Location, Path))
    may_load = may(request.user, (*WRITE, "delete"), Location, Path)
    if request.method == "POST":
        require(may_load)
        return _load(request)
    floor = layout().unblocked
    form = OptionsForm(initial={"load_set": site_load_set(floor)})
    notes = LifExport(floor, clock.now()).notes
    return admin_page(
        request, "lif", _("Layout file (LIF)"), may_load=may_load, form=form, notes=notes, has_layout=bool(floor.places)
    )


def _load(request: HttpRequest) -> HttpResponse:
    form = OptionsForm(request.POST)
    options = form.cleaned_data if form.is_valid() else {}
    try:
        name, content = uploaded(request)
        plan = LifImport(parse_json(content), **options)
        if request.POST.get("digest") == plan.digest:
            plan.store(name, actor(request))
            messages.success(request, gettext("The layout is loaded."))
            return JsonResponse({"next": reverse("setup-check")})
        plan.rehearse()
        context: dict[str, Any] = {
            "plan": plan,
            "sections": [plan.locations, plan.paths],
            "drawings": draw(plan.before, plan.after),
            "outdated": "digest" in request.POST,
        }
    except Refusal as refusal:
        context = {"refusal": refusal}
    return render(request, "setup/lif_preview.html", context)


def download(request: HttpRequest) -> HttpResponse:
    require(may_view(request.user, Location, Path))
    headers = {"Content-Disposition": f'attachment; filename="{dated("layout")}.lif.json"'}
    text = LifExport(layout().unblocked, clock.now()).text()
    return HttpResponse(text, "application/json; charset=utf-8", headers=headers)
