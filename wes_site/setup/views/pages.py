"""The first steps and the site check, and what all set-up pages share."""

from typing import Any

from django.contrib import admin
from django.contrib.admin.utils import quote
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _

from dispatch.models import Device
from warehouse.models import Location
from wes_core import limits
from wes_core.errors import BadInput
from wes_site.setup.access import may_view, require
from wes_site.setup.check.findings import Finding, check_site
from wes_site.setup.steps import list_address

SHOWN_NAMES = 30
FILE_BYTES = limits.BODY_BYTES - 2**16  # The form's other fields travel with the file.


def admin_page(request: HttpRequest, template: str, title: Any, **context: Any) -> HttpResponse:
    common = admin.site.each_context(request) | {"title": title, "file_bytes": FILE_BYTES}
    return render(request, f"setup/{template}.html", common | context)


def uploaded(request: HttpRequest) -> tuple[str, bytes]:
    file: Any = request.FILES.get("file")
    if file is None:
        raise BadInput("no_file", _("Choose a file."))
    if not file.size:
        raise BadInput("empty_file", _("The file is empty."))
    return file.name, file.read()


def start(request: HttpRequest) -> HttpResponse:
    """It shows each person only the steps whose lists they may see."""
    return admin_page(request, "start", _("Set up the site"))


def check(request: HttpRequest) -> HttpResponse:
    require(may_view(request.user, Location, Device))
    findings = [_shown(request, finding) for finding in check_site()]
    stops = [finding for finding in findings if finding["stops_work"]]
    return admin_page(request, "check", _("Site check"), stops=stops, warnings=findings[len(stops) :])


def _shown(request: HttpRequest, finding: Finding) -> dict[str, Any]:
    meta, is_visible = finding.model._meta, may_view(request.user, finding.model)
    page = f"admin:{meta.app_label}_{meta.model_name}_change"
    names = finding.names[: None if request.GET.get("all") == finding.code else SHOWN_NAMES]
    return finding._asdict() | {
        "names": [(name, reverse(page, args=[quote(key)])) for key, name in names if is_visible],
        "more": len(finding.names) - len(names) if is_visible else 0,
        "list": list_address(finding.model) if is_visible else "",
        "list_title": meta.verbose_name_plural,
    }
