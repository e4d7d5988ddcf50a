from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from warehouse.site import current_site
from wes_core.api.middleware import View
from wes_core.api.problems import is_api


def show_site_time(view: View) -> View:
    """Pages show the site's time. The API answers in UTC."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if is_api(request) or request.path in ("/healthz", "/metrics"):
            return view(request)
        with timezone.override(current_site().timezone):
            return view(request)

    return middleware
