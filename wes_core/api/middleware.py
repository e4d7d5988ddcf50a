from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from wes_core.api.problems import problem

View = Callable[[HttpRequest], HttpResponse]


def refuse_unreadable_addresses(view: View) -> View:
    """PostgreSQL cannot even search for a NUL."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if "\0" in request.path or "%00" in request.META.get("QUERY_STRING", ""):
            return problem(400, "invalid", _("An address cannot hold a NUL character."))
        return view(request)

    return middleware
