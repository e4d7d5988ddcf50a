import json
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _

from warehouse.models import Location
from warehouse.site import current_site
from wes_core import idempotency
from wes_core.adminkit import actor, preconditions
from wes_core.audit.models import AuditEntry
from wes_core.db.locks import snapshot
from wes_core.errors import BadInput, Refusal
from wes_core.events.models import Event
from wes_core.files import parse_json
from wes_site.setup import services
from wes_site.setup.access import WRITE, may, may_view, require
from wes_site.setup.site.export import PARTS, export_site
from wes_site.setup.site.loading import read_site
from wes_site.setup.views.exports import dated
from wes_site.setup.views.pages import admin_page, uploaded

# These have one row, which nobody adds. A section that replaces a list also deletes from it.
ONLY_CHANGED = ("site", "automaticoutbound", "deliverysettings", "pollingsettings")
REPLACED = ("path", "exitrule")
LOADS = ("site.loaded", "table.imported")
WITH_NOTES = ("controllers", "handcarts", "lines", "order_sources", "webhooks")


def _visible(user: Any) -> list[str]:
    return [name for name, part in PARTS.items() if may_view(user, *part.models)]


def _may_load(user: Any, section: str) -> bool:
    needs = dict.fromkeys(ONLY_CHANGED, ("change",)) | dict.fromkeys(REPLACED, (*WRITE, "delete"))
    return all(may(user, needs.get(str(one._meta.model_name), WRITE), one) for one in PARTS[section].models)


def site_file(request: HttpRequest) -> HttpResponse:
    require(may_view(request.user, Location))
    may_load = any(_may_load(request.user, section) for section in PARTS)
    if request.method == "POST":
        require(may_load)
        return _load(request)
    visible = _visible(request.user)
    notes = export_site([name for name in WITH_NOTES if name in visible], _is_administrator(request)).notes
    hidden = [part.title for name, part in PARTS.items() if name not in visible]
    return admin_page(request, "site_file", _("Site file"), may_load=may_load, notes=notes, hidden=hidden)


def _load(request: HttpRequest) -> HttpResponse:
    try:
        name, content = uploaded(request)
        sections = list(read_site(document := parse_json(content)))
        if denied := [section for section in sections if not _may_load(request.user, section)]:
            message = _("You may not change these sections: %(names)s. Take them out, or ask an administrator.")
            raise BadInput("forbidden", message % {"names": ", ".join(denied)})
        document = {section: document[section] for section in sections}
        logged = preconditions.newest_action()
        version = _configuration_version(sections, after=logged)
        differences = services.preview_site(document)
        digest = idempotency.fingerprint([content.hex(), [(one.new, one.overwritten) for one in differences]])
        if request.POST.get("digest") == digest and services.import_site(
            document, name, actor(request), lambda: _configuration_version(sections, after=logged) == version
        ):
            messages.success(request, _("The site file is loaded."))
            return JsonResponse({"next": reverse("setup-check")})
        context: dict[str, Any] = {"differences": differences, "digest": digest, "outdated": "digest" in request.POST}
    except Refusal as refusal:
        context = {"refusal": refusal}
    return render(request, "setup/site_preview.html", context)


def _configuration_version(sections: list[str], after: int) -> tuple[Any, ...]:
    """Cheap to read under the write lock, and different after any edit that falls between a comparison and its load."""
    models = {model._meta.label_lower for name in sections if name != "containers" for model in PARTS[name].models}
    edit = AuditEntry.objects.filter(id__gt=after, model__in=models).order_by("-id").values_list("id", flat=True)
    loads = (Event.objects.filter(type=kind).order_by("-seq").values_list("seq", flat=True) for kind in LOADS)
    return current_site().layout_stamp, edit.first(), *(load.first() for load in loads)


def download(request: HttpRequest) -> HttpResponse:
    """The sections that this person may see."""
    require(may_view(request.user, Location))
    visible = _visible(request.user)
    with snapshot():
        sections = export_site(visible, _is_administrator(request)).sections
    headers = {"Content-Disposition": f'attachment; filename="{dated("site")}.json"'}
    return HttpResponse(_a_line_per_entry(sections), "application/json; charset=utf-8", headers=headers)


def _a_line_per_entry(sections: dict[str, Any]) -> str:
    """Small enough to upload again, and easy to compare with an older one."""

    def written(content: Any) -> str:
        if not (isinstance(content, list) and content):
            return json.dumps(content, ensure_ascii=False)
        return "[\n" + ",\n".join(f"    {json.dumps(entry, ensure_ascii=False)}" for entry in content) + "\n  ]"

    return "{\n" + ",\n".join(f'  "{name}": {written(content)}' for name, content in sections.items()) + "\n}\n"


def _is_administrator(request: Any) -> bool:
    return bool(request.user.has_perm("core.add_token"))
