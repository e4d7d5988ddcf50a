from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.translation import gettext as _

from wes_site.core.http.problems import is_api, problem
from wes_site.core.services import current_site

View = Callable[[HttpRequest], HttpResponse]


def refuse_unreadable_addresses(view: View) -> View:
    """PostgreSQL cannot even search for a NUL."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if "\0" in request.path or "%00" in request.META.get("QUERY_STRING", ""):
            return problem(400, "invalid", _("An address cannot hold a NUL character."))
        return view(request)

    return middleware


def show_site_time(view: View) -> View:
    """Pages show the site's time. The API answers in UTC."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if is_api(request) or request.path in ("/healthz", "/metrics"):
            return view(request)
        with timezone.override(current_site().timezone):
            return view(request)

    return middleware
